#!/usr/bin/env bash
# Runs clients that share no code with ours: the MCP conformance suite against
# internal/harness/conformance, and the MCP Inspector and the TypeScript SDK's
# clients against `mcpres serve`.
set -euo pipefail
source .ci/lib.sh

apt_install jq
node_clients

make_tmp
go build -o "$tmp/" ./internal/harness/conformance ./examples/mcpres
mv "$tmp/conformance" "$tmp/fixture"
cp .ci/clients/*.mjs "$tmp"
ln -s "$NODE_CLIENTS/node_modules" "$tmp"
cd "$tmp"

failures=0
fail() {
	echo "FAIL $*"
	cat log
	failures=$((failures + 1))
}

both=(resources-list resources-read-text resources-read-binary resources-templates-read
	completion-complete dns-rebinding-protection)
stateful=("${both[@]}" resources-subscribe resources-unsubscribe)
stateless=("${both[@]}" sep-2164-resource-not-found caching)

# scenarios VERSION SCENARIO... The suite also exits 0 when it skips a scenario
# or only warns, so its results are read too.
scenarios() {
	local version=$1 scenario
	local -A runs
	shift
	rm -rf results
	mkdir results
	for scenario; do
		conformance server --url "$url" --scenario "$scenario" --spec-version "$version" -o "results/$scenario" >"results/$scenario.log" 2>&1 &
		runs[$scenario]=$!
	done
	for scenario; do
		if wait "${runs[$scenario]}" &&
			jq -e 'any(.status == "SUCCESS") and all(.status != "FAILURE" and .status != "WARNING")' \
				"results/$scenario"/*/checks.json >/dev/null; then
			echo "ok   conformance $mode $version $scenario"
		else
			cp "results/$scenario.log" log
			fail "conformance $mode $version $scenario"
		fi
	done
}

mkfifo address
for mode in -mount=false -mount -stateless; do
	./fixture "$mode" >address &
	server=$!
	read -r -t 30 url <address
	[ "$mode" = -stateless ] || scenarios 2025-11-25 "${stateful[@]}"
	scenarios 2026-07-28 "${stateless[@]}"
	kill "$server"
	wait "$server"
	server=
done

# inspect ERA ARGUMENT... starts the server over stdio, as an editor would.
mkdir scratch
jq -n --arg dir "$tmp" '{mcpServers: {demo: {command: "\($dir)/mcpres", args: ["serve", "-demo"], env: {TMPDIR: "\($dir)/scratch"}}}}' >servers.json
inspect() { inspector --config servers.json --server demo --protocol-era "$@" 2>log; }

./mcpres list -demo -json | jq -r '.resources[].uri' >want
grep -qx aam://packages/installed want
for era in legacy modern; do
	# The game's objects come and go, but its fixed resources and worlds do not.
	if inspect "$era" --method resources/list | jq -r '.resources[].uri' | diff want - >>log; then
		echo "ok   inspector $era lists $(wc -l <want) resources"
	else
		fail "inspector $era resources/list"
	fi
done

# The Inspector is slow to start, so it reads one resource of each kind.
for uri in aam://packages/installed air://context libregnum://screenshot/current; do
	if inspect legacy --method resources/read --uri "$uri" >result.json &&
		jq -e --arg uri "$uri" '.contents[0] | .uri == $uri and (.text // .blob | type == "string")' result.json >/dev/null; then
		echo "ok   inspector reads $uri"
	else
		fail "inspector reads $uri"
	fi
done

mkdir large
: >log
timeout 120 node read-all.mjs "$tmp/mcpres" || fail "reading the demo"
timeout 300 node large-message.mjs "$tmp/mcpres" "$tmp/large" || fail "large messages"

ls -A scratch >log
[ ! -s log ] || fail "the demo left temporary files"
[ "$failures" = 0 ]
