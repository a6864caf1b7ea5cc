#!/usr/bin/env bash
# Compares the npm, python and cargo groups with the tools whose files they read.
#
# Each tool installs a small workspace from a registry on loopback. The arguments
# choose some of the checks in .ci/package-managers/compare.py.
set -euo pipefail
source .ci/lib.sh

conda=$CACHE/package-managers-conda-1
if [ ! -e "$conda/ready" ]; then
	rm -rf "$conda"
	micromamba create -q -y -p "$conda" -c conda-forge nodejs=22 python=3.12 uv poetry rust
	touch "$conda/ready"
fi
node=$CACHE/package-managers-node-1
if [ ! -e "$node/ready" ]; then
	npm install --prefix "$node" --ignore-scripts --no-audit --no-fund \
		pnpm10@npm:pnpm@10 pnpm8@npm:pnpm@8 yarn@1 @yarnpkg/cli-dist@4
	touch "$node/ready"
fi

make_tmp
go build -o "$tmp/" ./examples/mcpres
PATH=$tmp:$conda/bin:$PATH TOOLS=$node/node_modules WORK=$tmp python -B .ci/package-managers/compare.py "$@"
