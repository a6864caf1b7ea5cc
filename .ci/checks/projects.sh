#!/usr/bin/env bash
# Compares the go and npm groups with the tools whose files they read.
#
# It checks this project's own modules, a workspace of them, and .ci/clients.
# Given folders, it checks those instead.
set -euo pipefail
source .ci/lib.sh

apt_install jq
node_clients

make_tmp
go build -o "$tmp/" ./examples/mcpres

read_resource() { "$tmp/mcpres" read -groups go,npm -dir "$dir" "$1"; }

# same WHAT compares the files theirs and ours, which must not be empty.
same() {
	[ -s "$tmp/theirs" ]
	diff "$tmp/theirs" "$tmp/ours"
	echo "ok   $dir: $1 ($(wc -l <"$tmp/ours") lines)"
}

check_go_manifest() {
	# The go command capitalizes its keys, and nests a few values one level deeper.
	go -C "$dir" mod edit -json | jq -S '
		walk(if type == "object" then with_entries(select(.value != null) | .key |= ascii_downcase) else . end)
		| .deprecated = .module.deprecated | .module = .module.path
		| (.tool, .ignore) |= (if . then map(.path) else . end) | .godebug |= (if . then from_entries else . end)
		| with_entries(select(.value != null))' >"$tmp/theirs"
	read_resource go://manifest | jq -S . >"$tmp/ours"
	same "manifest agrees with go mod edit -json"
}

check_go_packages() {
	local required
	# go list also has modules that only a dependency's tests need, so it is asked
	# for those that the go.mod files name, and for a workspace's own.
	required=$(go -C "$dir" list -m -f '{{.GoMod}}' | while read -r file; do go mod edit -json "$file"; done | jq -r '.Require[]?.Path')
	[ ! -f "$dir/go.work" ] || required+=" $(go -C "$dir" list -m)"
	# shellcheck disable=SC2086
	go -C "$dir" list -m -json $required | jq -c '[.Path, .Version, .Indirect, .Main,
		(.Replace | if . then [.Path, .Version | values] | join("@") else . end), (.Replace // .).Sum]' | sort -u >"$tmp/theirs"
	read_resource go://packages/installed | jq -c '.[] | [.name, .version, .indirect, .workspace, .replaced_by, .checksum]' | sort >"$tmp/ours"
	same "packages agree with go list -m"
}

check_npm() {
	npm ls --prefix "$dir" --package-lock-only --all --json --long >"$tmp/tree.json"
	read_resource npm://packages/installed >"$tmp/installed.json"

	# Each edge of npm's tree is a parent, and a child that is installed. The
	# project's own are its root, and the workspaces, to which npm makes links.
	jq -c 'def is_own: (.path | contains("/node_modules/") | not) or (.resolved // "" | startswith("file:"));
		[recurse(.dependencies[]?) | . as $parent | .dependencies // {} | to_entries[] | select(.value.version)
		| {parent: ($parent | {name, own: is_own}), name: .key} + (.value | {version, path, integrity, dev, optional, own: is_own})]' \
		"$tmp/tree.json" >"$tmp/edges.json"

	jq -c 'group_by(.path)[] | [.[0].name, .[0].version, .[0].integrity, (.[0].dev // false), (.[0].optional // false)]' "$tmp/edges.json" | sort >"$tmp/theirs"
	jq -c '.[] | [.name, .version, .checksum, (.dev // false), (.optional // false)]' "$tmp/installed.json" | sort >"$tmp/ours"
	same "packages agree with npm ls"

	jq -r '.[] | select(.parent.own and (.own | not)) | "\(.name)@\(.version)"' \
		"$tmp/edges.json" | sort -u >"$tmp/theirs"
	jq -r '.[] | select(.direct and (.workspace | not)) | "\(.name)@\(.version)"' "$tmp/installed.json" | sort -u >"$tmp/ours"
	same "direct dependencies agree with npm ls"

	jq -r '.[] | "\(.name)@\(.version) \(.parent.name)"' "$tmp/edges.json" | sort -u >"$tmp/theirs"
	jq -r '.[] | "\(.name)@\(.version)"' "$tmp/installed.json" | sort -u | while read -r name; do
		read_resource "npm://packages/$name"
	done | jq -r '"\(.name)@\(.version) \(.required_by[]?.name)"' | sort -u >"$tmp/ours"
	same "required_by agrees with npm ls"
}

if [ $# = 0 ]; then
	mkdir "$tmp/workspace"
	mapfile -t modules < <(git ls-files go.mod '*/go.mod' | grep -v testdata | xargs dirname)
	git ls-files go.mod go.sum '*/go.mod' '*/go.sum' | xargs cp --parents -t "$tmp/workspace"
	go -C "$tmp/workspace" work init "${modules[@]}"
	set -- "${modules[@]}" "$tmp/workspace" .ci/clients
fi
for dir; do
	if [ -f "$dir/go.work" ]; then
		check_go_packages
	elif [ -f "$dir/go.mod" ]; then
		check_go_manifest
		check_go_packages
	else
		check_npm
	fi
done
