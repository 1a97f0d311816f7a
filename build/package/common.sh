# Shared by package.sh and install.sh, which source it from the top of the checkout.
# shellcheck shell=bash
umask 022
version=$(sed -n 's/^const Version = "\(.*\)"$/\1/p' internal/host/host.go)
[ -n "$version" ] || { echo "internal/host/host.go declares no Version." >&2; exit 1; }

# put MODE FILE DIR
put() { mkdir -p "$3" && install -m "$1" "$2" "$3"; }

# put_programs DIR
put_programs() {
	put 755 build/bin/tokeny "$1"
	put 755 build/bin/tokeny-desktop "$1"
}

# put_notices DIR GOOS
put_notices() {
	put 644 LICENSE "$1"
	put 644 docs/third-party-notices.md "$1"
	build/package/licenses.sh "$2" >"$1/third-party-licenses.txt"
}

# lay_out DIR PROGRAM fills a Unix prefix. PROGRAM is what the menu entry starts.
lay_out() {
	local dir=$1 program=$2 system
	system=$(go env GOOS)
	put_programs "$dir/bin"
	put_notices "$dir/share/doc/tokeny" "$system"
	[ "$system" != darwin ] || return 0
	put 644 build/icons/tokeny.png "$dir/share/icons/hicolor/512x512/apps"
	put 644 build/icons/tokeny.svg "$dir/share/icons/hicolor/scalable/apps"
	put 644 build/package/tokeny.desktop "$dir/share/applications"
	# A desktop entry is unescaped twice: as a string, then as a quoted argument.
	case $program in *[!A-Za-z0-9/._-]*)
		program=\"$(printf %s "$program" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')\" ;;
	esac
	printf 'Exec=%s\n' "$program" >>"$dir/share/applications/tokeny.desktop"
}
