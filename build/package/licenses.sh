#!/usr/bin/env bash
# Prints the licence texts of everything inside the programs for one system. Usage: licenses.sh GOOS
set -euo pipefail
shopt -s nullglob nocaseglob
cd "$(dirname "$0")/../.."

heading() { printf '\n\n%s\n%s\n\n' "$1" "${1//?/=}"; }

# section TITLE DIR prints the licence files in DIR, and fails if there are none.
section() {
	local file found=1
	for file in "$2"/{licen[cs]e,copying,notice,patents}*; do
		[[ -f $file && $file != *.go ]] || continue
		heading "$1: ${file##*/}"
		cat "$file"
		found=0
	done
	return $found
}
required() { section "$@" || { echo "$1 has no licence file in $2" >&2; exit 1; }; }

echo "Tokeny contains the works below, each under its own licence."

# Some systems' Go packages move GOROOT/LICENSE; x/sys has the same text.
required "The Go runtime and standard library" "$(go list -m -f '{{.Dir}}' golang.org/x/sys)"

# Each linked package and the folders above it, since a module may carry others' code under their licences.
CGO_ENABLED=1 GOOS=$1 go list -deps -tags desktop,production,webkit2_41 \
	-f '{{if and .Module (not .Module.Main)}}{{.Module.Path}}|{{.Module.Version}}|{{.Module.Dir}}|{{.ImportPath}}{{end}}' ./app/... |
	awk -F'|' '{
		for (below = substr($4, length($1) + 1); below != ""; sub(/\/[^\/]*$/, "", below)) print $1 "|" $2 "|" $3 "|" below
		print $1 "|" $2 "|" $3 "|"
	}' | LC_ALL=C sort -u |
	while IFS='|' read -r module release dir below; do
		if [ -z "$below" ]; then required "$module $release" "$dir"; else section "$module$below" "$dir$below" || true; fi
	done

npm ls --prefix frontend --omit=dev --all --parseable | grep /node_modules/ | grep -v /@types/ | LC_ALL=C sort -u |
	while read -r dir; do required "${dir##*/node_modules/} (npm)" "$dir"; done

heading "KaTeX's fonts"
cat <<'NOTICE'
Copyright (c) 2009-2010, Design Science, Inc. Copyright (c) 2014-2018 Khan Academy.
Each font's name is a Reserved Font Name. They are under the SIL Open Font License, Version 1.1,
whose text is above, under @fontsource-variable/inter.
NOTICE

heading "Prices, limits and vocabularies"
cat internal/models/NOTICE.md
