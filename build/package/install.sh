#!/usr/bin/env bash
# Installs what `make build` made. Usage: install.sh DESTDIR PREFIX
set -euo pipefail
cd "$(dirname "$0")/../.."
. build/package/common.sh
destdir=$1 prefix=$2

# Not every shell expands the ~ in `make install PREFIX=~/.local`.
case $prefix in
\~ | \~/*) prefix=$HOME${prefix#\~} ;;
'' | /*) ;;
*) prefix=$PWD/$prefix ;;
esac
prefix=${prefix%/}

# The menu entry holds the whole path, since a desktop's PATH often lacks ~/.local/bin.
lay_out "$destdir$prefix" "$prefix/bin/tokeny-desktop"
echo "Installed Tokeny $version in $destdir$prefix"
[ -n "$destdir" ] || [[ :$PATH: == *":$prefix/bin:"* ]] || echo "To use the tokeny command, add $prefix/bin to your PATH."
