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

project_files() {
	case $1 in
	# Most of Ansible is modules, which have no templates.
	ansible) echo '.*/(roles|playbooks|plugins/(filter|test))/.*|.*/meta/runtime.yml' ;;
	*) echo '.*' ;;
	esac
}
debian_files jinja-projects project_files ansible sphinx-common mkdocs mkdocs-material python3-nbconvert python3-flask-security
