#!/usr/bin/env bash
# Runs AIR's git tests with a git that is new enough to run the hooks that a config names.
set -euo pipefail
source .ci/lib.sh

if ! "$CACHE/git/bin/git" --version >/dev/null 2>&1; then
	rm -rf "$CACHE/git"
	micromamba create -q -y -p "$CACHE/git" -c conda-forge 'git>=2.54'
fi
export PATH=$CACHE/git/bin:$PATH
git --version
GIT_HAS_CONFIG_HOOKS=1 go test -count=1 ./providers/internal/git
