#!/usr/bin/env bash
# Compares the go group with the go command.
#
# It checks this project's own modules, a workspace of them, a vendored copy, and
# a module from before Go 1.17. Given folders, it checks those instead, but
# not their documentation.
set -euo pipefail
source .ci/lib.sh

apt_install jq

make_tmp
go build -trimpath -o "$tmp/" ./examples/mcpres

read_resource() { "$tmp/mcpres" read -groups go -dir "$dir" "$1"; }

# same WHAT compares the files theirs and ours, which must not be empty.
same() {
	[ -s "$tmp/theirs" ]
	diff "$tmp/theirs" "$tmp/ours"
	echo "ok   $dir: $1 ($(wc -l <"$tmp/ours") lines)"
}

check_manifest() {
	# The go command capitalizes its keys, and nests a few values one level deeper.
	go -C "$dir" mod edit -json | jq -S '
		walk(if type == "object" then with_entries(select(.value != null) | .key |= ascii_downcase) else . end)
		| .deprecated = .module.deprecated | .module = .module.path
		| (.tool, .ignore) |= (if . then map(.path) else . end) | .godebug |= (if . then from_entries else . end)
		| with_entries(select(.value != null))' >"$tmp/theirs"
	read_resource go://manifest | jq -S . >"$tmp/ours"
	same "manifest agrees with go mod edit -json"
}

check_settings() {
	read_resource go://config | jq -S 'del(.GOWORK, .GOAUTH)' >"$tmp/ours"
	go -C "$dir" env -json GOFLAGS GOINSECURE GOMODCACHE GONOPROXY GONOSUMDB GOPATH GOPRIVATE GOPROXY GOSUMDB GOTOOLCHAIN GOVCS |
		jq -S 'with_entries(select(.value != "")) | .GOPROXY |= gsub("://[^/@]*@"; "://***@")' >"$tmp/theirs"
	same "config agrees with go env"
}

# check_packages leaves the go command's answer in modules.json.
check_packages() {
	local asked
	# From Go 1.17 on, "all" also has modules that only a dependency's tests need. So
	# the go command is asked for those that the go.mod files name, and for a workspace's own.
	asked=$(go -C "$dir" list -m -f '{{.GoMod}}' | while read -r file; do go mod edit -json "$file"; done |
		jq -r 'if (.Go // "1.16") | split(".")[1] | tonumber < 17 then "all" else .Require[]?.Path end')
	[ -z "$work" ] || asked+=" $(go -C "$dir" list -m)"
	# shellcheck disable=SC2086
	go -C "$dir" list -m -json $asked | jq -c --arg work "$work" 'select($work != "" or (.Main | not))' | sort -u >"$tmp/modules.json"
	# With vendor, the go command knows no checksums.
	local sum='.'
	[ ! -d "$dir/vendor" ] || sum='.[:-1]'
	jq -c '[.Path, .Version, .Indirect, .Main, (.Replace | if . then [.Path, .Version | values] | join("@") else . end),
		(.Replace // .).Sum] | '"$sum" "$tmp/modules.json" | sort >"$tmp/theirs"
	read_resource go://packages/installed | jq -c '.[] | [.name, .version, .indirect, .workspace, .replaced_by, .checksum] | '"$sum" | sort >"$tmp/ours"
	same "packages agree with go list -m"
}

# check_edges compares who requires whom, among the listed modules.
check_edges() {
	jq -r '[.Path, .Version | values] | join("@")' "$tmp/modules.json" >"$tmp/listed"
	while read -r name; do read_resource "go://packages/$name"; done <"$tmp/listed" >"$tmp/packages.json"
	go -C "$dir" mod graph | awk 'NR == FNR { listed[$1]; sub(/@.*/, ""); path[$1]; next }
		{ to = $2; sub(/@.*/, "", to); from = $1; sub(/@.*/, "", from) }
		$1 ~ /@/ && $1 in listed && to in path && to != from' "$tmp/listed" - | sort -u >"$tmp/theirs"
	jq -r '.name as $name | .required_by[]? | select(.version) | "\(.name)@\(.version) \($name)@\(.requires)"' "$tmp/packages.json" | sort -u >"$tmp/ours"
	same "required_by agrees with go mod graph"

	# Each step of a chain is an edge, whatever version it asks for.
	sed 's/@[^@]*$//' "$tmp/theirs" | sort -u >"$tmp/edges"
	jq -r '.why[]? | . as $chain | range(1; length) | "\($chain[. - 1]) \($chain[.] | sub("@.*"; ""))"' "$tmp/packages.json" | sort -u >"$tmp/theirs"
	comm -12 "$tmp/theirs" "$tmp/edges" >"$tmp/ours"
	same "each step of why is in go mod graph"
}

# check_docs looks for every name that go doc -all declares, in each package of each dependency.
check_docs() {
	local packages package folder
	# By folder, since a path would also match the modules below it that go.mod does not name.
	packages=$(jq -r 'select(.Main | not) | (.Dir // .Path) + "/..."' "$tmp/modules.json" |
		xargs go -C "$dir" list -e -find -f '{{if or .GoFiles .CgoFiles}}{{if ne .Name "main"}}{{.ImportPath}} {{.Dir}}{{end}}{{end}}' net/http)
	while read -r package folder; do
		go -C "$dir" doc -all "$folder" | go_doc_names | sed "s|^|$package |" >>"$tmp/declared"
		read_resource "go://docs/$package" | sed '1,/^For a declaration.s comment/d' | grep -v '^//' | { grep -oE '\w+' || true; } | sed "s|^|$package |" >>"$tmp/shown"
	done <<<"$packages"
	sort -u "$tmp/declared" >"$tmp/theirs"
	sort -u "$tmp/shown" | comm -12 "$tmp/theirs" - >"$tmp/ours"
	rm "$tmp/declared" "$tmp/shown"
	same "docs has the names of go doc -all, in $(wc -l <<<"$packages") packages"
}

# go_doc_names prints the names of functions, methods, types, fields, constants and
# variables. The keys in a variable's value, which the index leaves out, end in ":".
go_doc_names() {
	sed -nE '/^(CONSTANTS|VARIABLES|FUNCTIONS|TYPES)$/,$ {
		s/^(func (\([^)]*\) )?|type |const |var )([A-Z]\w*).*/\3/p
		/^(const \(|var \(|type .*\{)$/,/^[)}]/ s/^\t([A-Z]\w*)([ (,].*|$)/\1/p
	}'
}

own_projects() {
	local modules
	mapfile -t modules < <(git ls-files go.mod '*/go.mod' | grep -v testdata | xargs dirname)
	mkdir "$tmp/workspace" "$tmp/vendored" "$tmp/old"
	git ls-files go.mod go.sum '*/go.mod' '*/go.sum' | xargs cp --parents -t "$tmp/workspace"
	go -C "$tmp/workspace" work init "${modules[@]}"

	printf 'package main\n\nimport _ "github.com/stretchr/testify/assert"\n' >"$tmp/old/main.go"
	printf 'module example.test/app\n\ngo 1.16\n\nrequire github.com/stretchr/testify v1.8.4\n' >"$tmp/old/go.mod"
	go -C "$tmp/old" mod tidy
	cp "$tmp/old"/* "$tmp/vendored"
	go -C "$tmp/vendored" mod tidy -go=1.25.0
	go -C "$tmp/vendored" mod vendor

	projects=("${modules[@]}" "$tmp/workspace" "$tmp/workspace/examples/sql" "$tmp/vendored" "$tmp/old")
	documented=(. "$tmp/vendored")
}

projects=("$@") documented=()
[ $# != 0 ] || own_projects
for dir in "${projects[@]}"; do
	work=$(go -C "$dir" env GOWORK)
	[ -f "$dir/go.work" ] || check_manifest
	check_settings
	[ -d "$dir/vendor" ] || go -C "$dir" mod download
	check_packages
	[ -d "$dir/vendor" ] || check_edges
	[[ " ${documented[*]} " != *" $dir "* ]] || check_docs
done
