#!/usr/bin/env bash
# Uses the committed module as others would: installed from a git URL, from
# outside the checkout, with no C compiler, and on other systems.
set -euo pipefail
source .ci/lib.sh

apt_install jq
export CGO_ENABLED=0 GOWORK=off
module=$(go list -m)

echo "no replace directive"
go mod edit -json | jq -e '.Replace == null' >/dev/null

echo "no cgo"
cgo=$(CGO_ENABLED=1 go list -deps -f '{{if and .CgoFiles (not .Standard)}}{{.ImportPath}}{{end}}' ./...)
[ -z "$cgo" ] || { echo "these need cgo: $cgo" >&2; exit 1; }

for target in linux/amd64 darwin/arm64 windows/amd64; do
	echo "build and vet for $target"
	GOOS=${target%/*} GOARCH=${target#*/} go build ./...
	GOOS=${target%/*} GOARCH=${target#*/} go vet ./...
done

tmp=$(mktemp -d)
trap 'chmod -R u+w "$tmp"; rm -rf "$tmp"' EXIT
mkdir "$tmp"/{repo,host,elsewhere,scratch}
git archive HEAD | tar -x -C "$tmp/repo"
git -C "$tmp/repo" init -q -b main
git -C "$tmp/repo" add -Af
git -C "$tmp/repo" -c user.name=ci -c user.email=ci@example.invalid commit -qm snapshot
git -C "$tmp/repo" tag v0.0.1

# The module's URL leads to the snapshot. A module cache of its own keeps the
# made-up version out of the real one, which still supplies the dependencies.
GOPROXY=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
GONOSUMDB=$module,$(go env GONOSUMDB)
GOFLAGS="$(go env GOFLAGS) -trimpath"
PATH=$(go env GOROOT)/bin:$PATH
export GOPROXY GONOSUMDB GOFLAGS GONOPROXY=$module GOMODCACHE=$tmp/modcache GOBIN=$tmp/bin
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=url.file://$tmp/repo.insteadOf GIT_CONFIG_VALUE_0=https://$module
export GIT_ALLOW_PROTOCOL=file

echo "go install"
cd "$tmp/elsewhere"
go install "$module/examples/mcpres@v0.0.1"
"$GOBIN/mcpres" -version | grep '^mcpres v0\.0\.1 '
for uri in aam://packages/installed air://tasks/recent libregnum://ecs/worlds file:///; do
	TMPDIR=$tmp/scratch "$GOBIN/mcpres" read -demo "$uri" | jq -e '[.. | objects] | length > 1' >/dev/null
done
left=$(find . "$tmp/scratch" -mindepth 1)
[ -z "$left" ] || { echo "the demo left files: $left" >&2; exit 1; }

echo "go get"
cd "$tmp/host"
cp "$tmp/repo/examples/hello/main.go" .
go mod init example.com/host
go get "$module/resources@v0.0.1" "$module/resources/serve@v0.0.1"
go build -o host .
heavy=$(go list -deps . | grep -E 'yaml|fsnotify|jsonpath|^image' || true)
[ -z "$heavy" ] || { echo "a host of package resources alone links: $heavy" >&2; exit 1; }

echo "a dependency's documentation, in another project"
docs=$("$GOBIN/mcpres" read 'go://docs/github.com/modelcontextprotocol/go-sdk/mcp?symbol=NewServer')
grep '^func NewServer(' <<<"$docs"
echo "install: ok"
