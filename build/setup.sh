#!/usr/bin/env bash
# Installs the system packages that a job lacks, and says which. Usage: setup.sh build|test|bench|package
set -euo pipefail
job=$1
missing=()

has() { command -v "$1" >/dev/null; }
has_library() { has pkg-config && pkg-config --exists "$1"; }
has_chromium() { has chromium || has chromium-browser || has google-chrome; }
has_postgres() { has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; }

for tool in go node npm; do
	has $tool || { echo "Tokeny is built with Go and Node.js, and $tool is missing. Install it, then try again." >&2; exit 1; }
done

if has apt-get; then column=1; elif has dnf; then column=2; elif has pacman; then column=3; elif has brew; then column=4; else column=1; fi

# need CHECK APT DNF PACMAN BREW, where - means that nothing is needed there.
need() {
	local package=${*:column+1:1}
	[ "$package" = - ] || $1 || missing+=("$package")
}

case $(uname) in
Linux)
	need "has gcc" gcc gcc gcc gcc
	need "has pkg-config" pkg-config pkgconf-pkg-config pkgconf pkgconf
	need "has_library gtk+-3.0" libgtk-3-dev gtk3-devel gtk3 gtk+3
	need "has_library webkit2gtk-4.1" libwebkit2gtk-4.1-dev webkit2gtk4.1-devel webkit2gtk-4.1 webkitgtk
	need "has xdg-open" xdg-utils xdg-utils xdg-utils -
	;;
Darwin)
	xcode-select -p >/dev/null 2>&1 || { echo "Run xcode-select --install, then try again." >&2; exit 1; }
	;;
esac
if [ "$job" = test ] || [ "$job" = bench ]; then
	need "has git" git git git git
	need "has rg" ripgrep ripgrep ripgrep ripgrep
	need "has ps" procps procps-ng procps-ng -
	need "has python3" python3 python3 python python
	need "has Xvfb" xvfb xorg-x11-server-Xvfb xorg-server-xvfb -
	need "has dbus-daemon" dbus dbus-daemon dbus -
	need has_chromium chromium chromium chromium chromium
	need has_postgres postgresql postgresql-server postgresql postgresql
fi
if [ "$job" = bench ]; then
	need "has ip" iproute2 iproute iproute2 -
	need "has unshare" util-linux util-linux util-linux -
fi
if [ "$job" = package ]; then
	need "has zip" zip zip zip -
	need "has dpkg-shlibdeps" dpkg-dev - - -
fi

[ ${#missing[@]} -gt 0 ] || exit 0
echo "Installing: ${missing[*]}"
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
if has apt-get; then
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
elif has dnf; then
	as_root dnf install -y "${missing[@]}"
elif has pacman; then
	as_root pacman -S --needed --noconfirm "${missing[@]}"
elif has brew; then
	brew install "${missing[@]}"
else
	echo "No known package manager was found. Install your system's equivalents of those, then try again." >&2
	exit 1
fi
