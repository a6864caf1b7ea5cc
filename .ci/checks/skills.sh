#!/usr/bin/env bash
# Holds the Skills extension to clients that share no code with ours: the MCP
# conformance suite, and the MCP Inspector's check of digests.
#
# Given a folder, it runs only the Inspector, on that folder's skills.
set -euo pipefail
source .ci/lib.sh

apt_install jq
node_clients

make_tmp
go build -o "$tmp/" ./examples/mcpres
folder=${1:+$(realpath "$1")}
cd "$tmp"

# verify SKILLS ARGUMENT... has the Inspector read every file of every skill, and
# check its digest, size and front matter. SKILLS is how many there must be.
verify() {
	local want=$1 got
	shift
	jq -n --arg command "$tmp/mcpres" '{mcpServers: {skills: {command: $command, args: $ARGS.positional}}}' --args -- serve "$@" >servers.json
	if ! inspector --config servers.json --server skills --protocol-era modern --method skills/list --verify >reports 2>log; then
		cat log
		jq -c 'select(.ok | not) | .files |= map(select(.status != "verified"))' reports
		return 1
	fi
	got=$(jq -s 'map(select(.ok)) | length' reports)
	if [ "$got" != "$want" ]; then
		echo "FAIL inspector verified $got skills, not $want"
		cat log
		return 1
	fi
	echo "ok   inspector verifies $got skills: $*"
}

if [ -n "$folder" ]; then
	verify "$(find "$folder" -name SKILL.md | wc -l)" -groups skills -skills "$folder"
	exit
fi

verify 3 -demo

# Files that must be served exactly, although they are large, oddly saved or not text.
mkdir -p skills/{marked,windows/more}
printf '\xef\xbb\xbf---\nname: marked\ndescription: Has a byte order mark\n---\nText\n' >skills/marked/SKILL.md
printf -- '---\r\nname: windows\r\ndescription: >\r\n  Has CRLF\r\nmetadata: {on: yes, since: 2026-01-02, id: 010, v: 1.0}\r\n---\r\nText\r\n' >skills/windows/SKILL.md
printf '\xef\xbb\xbfa,b\r\n' >'skills/windows/more/é #1.csv'
printf 'caf\xe9' >skills/windows/latin1.txt
: >skills/windows/empty.py
seq 20000 >skills/windows/over-the-budget.txt
verify 2 -assistant

mkfifo address
./mcpres serve -demo -groups skills -http 127.0.0.1:0 2>address &
server=$!
exec 3<address
read -r -t 30 line <&3
url=$(grep -o 'http://[^ "]*' <<<"$line")

# The suite exits 0 when it skips a check, so the checks are counted. It would
# skip them all if it were given --spec-version.
for scenario in enumeration:32 manifest:6 directory:7; do
	name=sep-2640-skills-${scenario%:*} want=${scenario#*:}
	rm -rf results
	if ! conformance server --url "$url" --scenario "$name" -o results >log 2>&1 ||
		! jq -e --argjson want "$want" 'length == $want and all(.status == "SUCCESS")' results/*/checks.json >/dev/null; then
		echo "FAIL conformance $name: want $want checks, all passed"
		cat log
		exit 1
	fi
	echo "ok   conformance $name: $want checks"
done
