#!/usr/bin/env bash
# Packs what `make build` made into build/dist: on Linux a tarball, a .deb and a Windows zip; on a Mac, Tokeny.app.
set -euo pipefail
cd "$(dirname "$0")/../.."
. build/package/common.sh
winres_version=v0.3.3
dist=$PWD/build/dist
arch=$(go env GOARCH)
stage=$(mktemp -d)
syso=app/rsrc_windows_amd64.syso
trap 'rm -rf "$stage" "$syso"' EXIT

linux_tarball() {
	local name=tokeny-$version-linux-$arch
	lay_out "$stage/$name" tokeny-desktop
	tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$dist/$name.tar.gz" "$name"
}

debian_package() {
	command -v dpkg-shlibdeps >/dev/null || { echo "No .deb: it is built on Debian, Ubuntu and their kin." >&2; return; }
	local root=$stage/deb libraries machine
	lay_out "$root/usr" /usr/bin/tokeny-desktop
	mv "$root"/usr/share/doc/tokeny/{LICENSE,copyright}
	# dpkg-shlibdeps runs only where there is a debian/control.
	mkdir "$stage/debian" "$root/DEBIAN"
	touch "$stage/debian/control"
	libraries=$(cd "$stage" && dpkg-shlibdeps --warnings=0 -O "$root/usr/bin/tokeny-desktop")
	machine=$(dpkg --print-architecture)
	# Debian sorts 1.0~rc1 before 1.0, and 1.0-rc1 after it.
	cat >"$root/DEBIAN/control" <<-CONTROL
		Package: tokeny
		Version: $(echo "$version" | tr - '~')
		Architecture: $machine
		Maintainer: The Tokeny authors
		Installed-Size: $(du -sk "$root/usr" | cut -f1)
		Depends: ${libraries#shlibs:Depends=}, ca-certificates, xdg-utils
		Suggests: gnome-keyring, git, nodejs, npm
		Section: utils
		Priority: optional
		Description: desktop AI assistant and MCP host
		 Pick a model and a folder, add MCP services, and chat. This package holds
		 the window (tokeny-desktop) and the command line (tokeny).
	CONTROL
	(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
	dpkg-deb --root-owner-group -Zxz --build "$root" "$dist/tokeny_${version}_$machine.deb" >/dev/null
}

windows_zip() {
	local name=tokeny-$version-windows-amd64 winres=build/tools/go-winres
	[ -x $winres ] || CGO_ENABLED=0 GOBIN=$PWD/build/tools go install github.com/tc-hib/go-winres@$winres_version
	# In winres.json the icon is resource 3, where Wails looks for the window's icon.
	$winres make --in build/package/winres.json --arch amd64 --out app/rsrc --product-version "$version" --file-version "$version"
	(
		export CGO_ENABLED=0 GOOS=windows GOARCH=amd64
		go build -tags grpcnotrace -ldflags '-s -w' -o "$stage/$name/tokeny.exe" ./app/tokeny
		go build -tags desktop,production -ldflags '-s -w -H windowsgui' -o "$stage/$name/tokeny-desktop.exe" ./app
	)
	put_notices "$stage/$name" windows
	(cd "$stage" && zip -qr "$dist/$name.zip" "$name")
}

mac_app() {
	local app=$dist/Tokeny.app icons=$stage/tokeny.iconset size
	put_programs "$app/Contents/MacOS"
	put_notices "$app/Contents/Resources" darwin
	sed "s/@VERSION@/${version%%-*}/" build/package/Info.plist >"$app/Contents/Info.plist"
	mkdir "$icons"
	scale() { sips -z "$1" "$1" build/icons/tokeny.png --out "$icons/icon_$2.png" >/dev/null; }
	for size in 16 32 128 256 512; do
		scale $size ${size}x$size
		[ $size = 512 ] || scale $((size * 2)) ${size}x$size@2x
	done
	iconutil --convert icns --output "$app/Contents/Resources/tokeny.icns" "$icons"
	# An ad hoc signature: without any, macOS calls a downloaded app damaged.
	codesign --force --deep --sign - "$app"
	ditto -c -k --keepParent "$app" "$dist/tokeny-$version-macos-$arch.zip"
}

rm -rf "$dist"
mkdir -p "$dist"
case $(uname) in
Linux)
	linux_tarball
	debian_package
	windows_zip
	;;
Darwin) mac_app ;;
*) echo "Packages are built on Linux (for Windows too) and on macOS." >&2 && exit 1 ;;
esac
du -sh build/dist/*
