#!/bin/bash
# Fetches Debian packages that have Jinja templates into the cache, and prints
# their folder:
#
#	export MCPRES_JINJA_PROJECTS=$(bash .ci/jinja-projects.sh)
#
# Unlike jinja-corpus.sh, it keeps each package as a project: with its Python,
# its YAML, and the files that give its dialect away.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

projects=$CACHE/jinja-projects
if [ ! -d "$projects" ]; then
	work=$(mktemp -d "$CACHE/jinja-projects.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	chmod 755 "$work"
	cd "$work"
	packages=(ansible sphinx-common mkdocs mkdocs-material python3-nbconvert python3-flask-security)
	download() { apt-get -qq -o APT::Sandbox::User=root download "${packages[@]}"; }
	{ download 2>/dev/null || { apt_get update && download; }; } >&2
	for package in "${packages[@]}"; do
		dpkg-deb -x "$package"_*.deb "$package"
		mkdir -p "projects/$package"
		wanted='.*'
		# Most of Ansible is modules, which have no templates.
		[ "$package" != ansible ] || wanted='.*/(roles|playbooks|plugins/(filter|test))/.*|.*/meta/runtime.yml'
		(cd "$package" && find . -type f -regextype posix-extended -regex "$wanted" -not -path '*/.*' \
			-exec cp --parents -t "../projects/$package" {} +)
	done
	mv -T projects "$projects" || [ -d "$projects" ] # another run may have been quicker
fi
echo "$projects"
