#!/bin/bash
# Compares the Jinja parser, linter and docs with Jinja itself and with Ansible,
# and holds the linter to its figures on real projects.
set -euo pipefail
source .ci/lib.sh

apt_install python3-jinja2 ansible
MCPRES_JINJA_CORPUS=$(bash .ci/jinja-corpus.sh)
MCPRES_JINJA_PROJECTS=$(bash .ci/jinja-projects.sh)
# With these set, the tests fail where they would otherwise skip.
export MCPRES_JINJA_CORPUS MCPRES_JINJA_PROJECTS MCPRES_JINJA_PYTHON=/usr/bin/python3 CI=true

parser=./providers/jinja/internal/parser
go test -count=1 -v -run 'Oracle|Reference|RealProjects' $parser ./providers/jinja
for target in FuzzParse FuzzHeader FuzzDelimiters; do
	go test -run '^$' -fuzz "^$target\$" -fuzztime 30000x -fuzzminimizetime 100x $parser
done
go test -run '^$' -bench . -benchtime 1x $parser ./providers/jinja
