#!/usr/bin/env bash
# Holds that each name which the last release's manual shows, and which has been
# broken since, has an upgrade step in CHANGELOG.md.
set -euo pipefail
source .ci/lib.sh

release=ee2c00e
module=$(go list -m)

apt_install git
apidiff_version=v0.0.0-20261121134650-e1094eeca1b5
apidiff=$CACHE/apidiff-$apidiff_version/apidiff
[ -x "$apidiff" ] || GOBIN=$(dirname "$apidiff") go install "golang.org/x/exp/cmd/apidiff@$apidiff_version"

make_tmp
mkdir "$tmp/old"
git archive "$release" | tar -x -C "$tmp/old"
(cd "$tmp/old" && "$apidiff" -m -w "$tmp/old.api" "$module")
"$apidiff" -m -w "$tmp/new.api" "$module"
# apidiff exits 0 whatever it finds, and lists the internal packages that it skips.
"$apidiff" -m -incompatible "$tmp/old.api" "$tmp/new.api" >"$tmp/broken" 2>"$tmp/log" || {
	cat "$tmp/log" >&2
	exit 1
}

# A name counts as shown if it is in the manual's code: in a block, or in backticks.
awk '/^ *```/ { block = !block; next } block { print; next }
	{ n = split($0, parts, "`"); for (i = 2; i <= n; i += 2) print parts[i] }' \
	"$tmp/old/README.md" "$tmp"/old/docs/*.md >"$tmp/manual"

# unexplained CHANGELOG prints the breaks of shown names that it does not name.
unexplained() {
	local line subject name wanted
	while IFS= read -r line; do
		# As in "- ./providers/kit.Mask: removed" and "- ./resources.(*Request).ViewKey: removed".
		subject=${line#- }
		subject=${subject%%[:,]*}
		subject=${subject##*/}
		name=${subject##*.}
		case $subject in
		*.*.*) wanted=$name ;; # a field or a method
		*) wanted=$subject ;;
		esac
		if grep -qwF -- "$name" "$tmp/manual" && ! grep -qwF -- "$wanted" "$1"; then
			echo "$line"
		fi
	done < <(grep '^- ' "$tmp/broken" | grep -v 'old is comparable') # a struct may gain any field
}

missing=$(unexplained CHANGELOG.md)
if [ -n "$missing" ]; then
	echo "FAIL the manual of $release shows these, and CHANGELOG.md has no step for them:"
	echo "$missing"
	exit 1
fi
if grep -q '^- ' CHANGELOG.md && [ -z "$(unexplained /dev/null)" ]; then
	echo "FAIL an empty CHANGELOG.md would pass too, so this check sees no break"
	exit 1
fi
echo "ok   CHANGELOG.md names each break of a name that the manual of $release shows"
