#!/bin/bash
# Compares the Jinja parser, linter and docs with Jinja itself, Ansible and
# cookiecutter, and holds the linter to its figures on real projects.
set -euo pipefail
source .ci/lib.sh

apt_install python3-jinja2 ansible
MCPRES_JINJA_CORPUS=$(bash .ci/jinja-corpus.sh)
MCPRES_JINJA_PROJECTS=$(bash .ci/jinja-projects.sh)
MCPRES_COOKIECUTTER_PYTHON=$CACHE/cookiecutter/bin/python
if ! "$MCPRES_COOKIECUTTER_PYTHON" -c 'import cookiecutter' 2>/dev/null; then
	rm -rf "$CACHE/cookiecutter"
	micromamba create -q -y -p "$CACHE/cookiecutter" -c conda-forge cookiecutter
fi
every_file() { echo '.*'; }
MCPRES_JINJA_FOREIGN=$(debian_files jinja-foreign every_file python3-django python3-djangorestframework jekyll-theme-minima \
	golang-golang-x-tools-dev python3-tornado)
# With these set, the tests fail where they would otherwise skip.
export MCPRES_JINJA_CORPUS MCPRES_JINJA_PROJECTS MCPRES_JINJA_FOREIGN MCPRES_COOKIECUTTER_PYTHON
export MCPRES_JINJA_PYTHON=/usr/bin/python3 CI=true

parser=./providers/jinja/internal/parser
go test -count=1 -v -run 'Oracle|Reference|RealProjects' $parser ./providers/jinja
for target in FuzzParse FuzzHeader FuzzDelimiters; do
	go test -run '^$' -fuzz "^$target\$" -fuzztime 30000x -fuzzminimizetime 100x $parser
done
go test -run '^$' -bench . -benchtime 1x $parser ./providers/jinja
