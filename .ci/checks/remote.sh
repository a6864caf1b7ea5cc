#!/usr/bin/env bash
# Mounts npm's @modelcontextprotocol/server-everything, with providers/remote and
# with the binary. It runs on stdio: its HTTP modes listen on every interface.
set -euo pipefail
source .ci/lib.sh

apt_install jq
node_clients

go test -count=1 -tags everything -run TestEverything ./providers/remote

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
echo "remote: ok"
