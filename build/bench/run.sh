#!/usr/bin/env bash
# Takes the figures of docs/performance.md, on Linux. `make bench SECTIONS='hosts search'` builds first.
#
# Usage: run.sh [SECTION...]
#   By default:      hosts search count pages find scale internal window
#   Only when named: endurance (ten minutes)
#
#   RUNS          how many runs each median is taken over, in the sections from hosts to scale
#   TOKENY        the program to measure, in place of build/bin/tokeny
#   WCXB          a folder with html/ID.html.gz and ground-truth/ID.json: pages then gives word F1
#   LIVEMCPBENCH  a folder with tools.json and tasks.json: find gives recall, and needs it
# shellcheck disable=SC2329 # sections are called by name
set -euo pipefail
for name in TOKENY WCXB LIVEMCPBENCH; do
	[ -z "${!name:-}" ] || export "$name=$(realpath -e "${!name}")"
done
cd "$(dirname "$0")/../.."
[ "$(uname)" = Linux ] || { echo "The benchmarks need Linux, for its network namespaces." >&2; exit 1; }

# offline COMMAND... runs it with loopback as its only network, so that no peer reaches anything else.
offline() {
	local as_self=()
	[ "$(id -u)" = 0 ] || as_self=(--map-current-user --keep-caps)
	PATH=$PATH:/usr/sbin:/sbin unshare --net "${as_self[@]}" sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# measure PATTERN BENCHTIME PACKAGE...
measure() {
	CGO_ENABLED=0 offline go test -p 1 -run '^$' -bench "$1" -benchtime "$2" -timeout 30m "${@:3}" | sed -u '/^\(goos\|goarch\|PASS\)/d'
}
outside() { measure "^Benchmark$1" "${RUNS:-$2}x" ./build/bench; }

section_hosts() { outside Hosts 3; }
section_search() { outside Search 7; }
section_count() { outside Count 5; }
section_pages() { outside Pages 1; }
section_scale() { outside Scale 5; }
section_find() {
	[ -n "${LIVEMCPBENCH:-}" ] || { echo "Set LIVEMCPBENCH to a copy of that data set to measure recall."; return; }
	outside Find 1
}
section_internal() {
	local packages
	mapfile -t packages < <(grep -rl --include='*_test.go' '^func Benchmark' ./internal | sed 's|/[^/]*$||' | grep -v /endurance | sort -u)
	measure . 1s "${packages[@]}"
}
section_window() { measure . 1x ./build/webkit; }
section_endurance() { measure . 10m ./internal/endurance; }

[ $# -gt 0 ] || set -- hosts search count pages find scale internal window
for section; do
	declare -F "section_$section" >/dev/null || { echo "There is no section \"$section\". The top of $0 lists them." >&2; exit 2; }
done

. build/node22.sh
make --silent build/bench/node_modules/.package-lock.json
go mod download

status=0
for section; do
	echo "== $section"
	SECONDS=0
	"section_$section" || status=1
	echo "== $section took $SECONDS s"
done
exit $status
