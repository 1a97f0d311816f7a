#!/usr/bin/env bash
# Builds the conformance client and runs the official MCP conformance suite with it.
set -euo pipefail
cd "$(dirname "$0")/../.."
suite_version=0.2.0-alpha.12
suite=$PWD/build/tools/conformance-$suite_version

. build/node22.sh
[ -x "$suite/node_modules/.bin/conformance" ] ||
	npm install --prefix "$suite" --ignore-scripts --no-audit --no-fund --loglevel=error "@modelcontextprotocol/conformance@$suite_version"

go build -o build/bin/conformance-client ./build/conformance

status=0
run() { "$suite/node_modules/.bin/conformance" client --command build/bin/conformance-client "$@" || status=1; }
run --requirements 2025-11-25
run --requirements 2026-07-28
# The runs above report extensions without scoring them.
run --scenario auth/client-credentials-basic
run --scenario auth/client-credentials-jwt
exit $status
