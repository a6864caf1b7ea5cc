#!/usr/bin/env bash
# Mounts npm's @modelcontextprotocol/server-everything, with providers/remote and
# with the binary. Then does the same with a release of April 2025, over stdio
# and SSE, and checks that no launcher leaves a process behind.
set -euo pipefail
source .ci/lib.sh

apt_install jq procps
node_clients

old=$CACHE/old-server
if ! cmp -s .ci/old-server/package-lock.json "$old/installed"; then
	mkdir -p "$old"
	cp .ci/old-server/package*.json "$old"
	npm ci --prefix "$old" --ignore-scripts --no-audit --no-fund
	cp .ci/old-server/package-lock.json "$old/installed"
fi
old_server=$old/node_modules/@modelcontextprotocol/server-everything/dist
root=$PWD

go test -count=1 -tags everything -run TestEverything ./providers/remote
go test -run '^$' -bench ManyResources -benchtime 1x ./providers/remote

make_tmp
go build -o "$tmp/" ./examples/mcpres
cd "$tmp"
upstream=(-exec mcp-server-everything stdio)
page=demo://resource/static/document/features.md
original=$NODE_CLIENTS/node_modules/@modelcontextprotocol/server-everything/dist/docs/features.md

echo "list"
./mcpres list -json "${upstream[@]}" >list.json
jq -e --arg page "$page" '[.. | .uri? // .uriTemplate? // empty] | index($page) and all(startswith("demo://"))' list.json >/dev/null

echo "read, whole and in part"
./mcpres read "$page" -o whole "${upstream[@]}"
cmp whole "$original"
./mcpres read -prefix up+ "up+$page?lines=3-5" -o part "${upstream[@]}"
sed -n 3,5p "$original" | cmp - part

echo "search, as another client sees it"
cat >client.json <<END
{"mcpServers": {"gateway": {"command": "$tmp/mcpres", "args": ["serve", "-assistant", "-exec", "mcp-server-everything", "stdio"]}}}
END
inspector --config client.json --server gateway --method tools/call --tool-name search_resources --tool-arg query=features >found.json
jq -e --arg page "$page" '.structuredContent.matches[0].uri == $page' found.json >/dev/null

# try_old COMMAND lists and reads the old release, which has ten resources to a page.
try_old() {
	"$1" list -json >list.json
	jq -e '[.. | .uri? // empty] | unique | length == 100' list.json >/dev/null
	"$1" read test://static/resource/99 -o text
	grep -q '^Resource 99: This is a plaintext resource' text
	"$1" read test://static/resource/100 -o blob
	grep -q '^Resource 100: This is a base64 blob' blob
}

# none_left fails if a process has $marker among its arguments.
marker=$tmp/marker
none_left() {
	if pgrep -af "$marker" >&2; then
		echo "these processes were left running" >&2
		exit 1
	fi
}

# This release runs on when its input ends, so only a signal stops it.
echo "an old release, over stdio"
over_stdio() { ./mcpres "$@" -exec node "$old_server/index.js" "$marker"; }
try_old over_stdio
none_left
echo "through sh -c"
./mcpres list -exec sh -c 'echo Starting; node "$@"; true' sh "$old_server/index.js" "$marker" >list.txt
grep -q test://static/resource list.txt
none_left
echo "through npx"
(cd "$old" && "$tmp/mcpres" list -exec npx --offline mcp-server-everything "$marker") >list.txt
grep -q test://static/resource list.txt
none_left
echo "through go run"
cat >launch.go <<'END'
package main

import (
	"os"
	"os/exec"
)

func main() {
	cmd := exec.Command("node", os.Args[1:]...)
	cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
	cmd.Run()
}
END
./mcpres list -exec go run launch.go "$old_server/index.js" "$marker" >list.txt
grep -q test://static/resource list.txt
none_left

echo "an old release, over SSE"
mkfifo port
# It serves one client at a time, so each command gets a server of its own.
over_sse() {
	PORT_FILE=port timeout 120 node --require "$root/.ci/old-server/loopback.cjs" "$old_server/sse.js" >/dev/null &
	server=$!
	local port
	port=$(timeout 60 cat port)
	./mcpres "$@" -connect "http://127.0.0.1:$port/sse"
	kill "$server" 2>/dev/null || true # it may have exited with its client
	wait "$server" || true
	server=
}
try_old over_sse
echo "remote: ok"
