#!/usr/bin/env bash
# Holds the compatibility promises against the last release.
set -euo pipefail
source .ci/lib.sh

release=992f445
module=$(go list -m)

apidiff_version=v0.0.0-20261121134650-e1094eeca1b5
apidiff=$CACHE/apidiff-$apidiff_version/apidiff
[ -x "$apidiff" ] || GOBIN=$(dirname "$apidiff") go install "golang.org/x/exp/cmd/apidiff@$apidiff_version"

tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
mkdir "$tmp/old"
git archive "$release" | tar -x -C "$tmp/old"

(cd "$tmp/old" && "$apidiff" -m -w "$tmp/old.api" "$module" 2>/dev/null)
"$apidiff" -m -incompatible "$tmp/old.api" "$module" 2>/dev/null >"$tmp/incompatible"
if [ -s "$tmp/incompatible" ]; then
	cat "$tmp/incompatible"
	exit 1
fi
echo "ok   apidiff finds no incompatible change since $release"
