# Puts Node.js 22 or later on PATH, installing it in build/tools if need be. Source it from the top of the checkout.
# shellcheck shell=bash
if ! node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
	if [ ! -x build/tools/node22/bin/node ]; then
		command -v micromamba >/dev/null || { echo "This needs Node.js 22 or later. Install that, or micromamba." >&2; exit 1; }
		micromamba create -q -y -p "$PWD/build/tools/node22" -c conda-forge nodejs=22
	fi
	PATH=$PWD/build/tools/node22/bin:$PATH
fi
