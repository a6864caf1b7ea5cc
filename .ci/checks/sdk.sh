#!/usr/bin/env bash
# Tests our assumptions about the MCP SDK, and the mounting that rests on them,
# with the newest release of the SDK that can be had.
set -euo pipefail

sdk=github.com/modelcontextprotocol/go-sdk
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
cp go.mod go.sum "$tmp"

pinned=$(go list -m -f '{{.Version}}' "$sdk")
newest=$pinned
for version in $(go list -m -f '{{join .Versions "\n"}}' -versions "$sdk" | grep -v -- - | sort -rV); do
	[ "$(printf '%s\n' "$pinned" "$version" | sort -V | tail -1)" != "$pinned" ] || break
	if go get -modfile "$tmp/go.mod" "$sdk@$version"; then
		newest=$version
		break
	fi
	echo "sdk: $version cannot be had with this Go; trying the one before"
done

echo "sdk: testing with $newest; go.mod has $pinned"
go test -modfile "$tmp/go.mod" -mod=mod -count=1 -run 'TestSDK|Host|Middleware|Mux|Acknowledgement' ./resources
