#!/usr/bin/env bash
# Holds the compatibility promises against the last release: its Go API, its
# binary's answers, and the files that its binary wrote.
set -euo pipefail
source .ci/lib.sh

release=992f445
module=$(go list -m)

apt_install git
apidiff_version=v0.0.0-20261121134650-e1094eeca1b5
apidiff=$CACHE/apidiff-$apidiff_version/apidiff
[ -x "$apidiff" ] || GOBIN=$(dirname "$apidiff") go install "golang.org/x/exp/cmd/apidiff@$apidiff_version"

make_tmp
mkdir "$tmp/old"
git archive "$release" | tar -x -C "$tmp/old"

# incompatible OLD NEW prints what breaks. apidiff exits 0 whatever it finds.
incompatible() {
	"$apidiff" -m -incompatible "$tmp/$1.api" "$tmp/$2.api" 2>"$tmp/log" || {
		cat "$tmp/log" >&2
		return 1
	}
}
(cd "$tmp/old" && "$apidiff" -m -w "$tmp/old.api" "$module")
"$apidiff" -m -w "$tmp/new.api" "$module"
status=0
broken=$(incompatible old new)
if [ -n "$broken" ]; then
	echo "FAIL the API has changed since $release:"
	echo "$broken"
	status=1
else
	echo "ok   apidiff finds no incompatible change since $release"
fi
# Going back loses what was added, which shows that the check can fail.
if [ -z "$(incompatible new old)" ]; then
	echo "FAIL apidiff does not notice a package that is removed"
	status=1
fi

(cd "$tmp/old" && go build -trimpath -o "$tmp/mcpres-old" ./examples/mcpres)
go build -o "$tmp/mcpres-new" ./examples/mcpres
go run ./internal/harness/release -old "$tmp/mcpres-old" -new "$tmp/mcpres-new" \
	-demo "$tmp/old/examples/mcpres/demo" -testdata "${MCPRES_TESTDATA:-../shared/testdata}" || status=1
exit $status
