#!/bin/bash
# Compares the Jinja parser, linter and docs with Jinja itself, on real templates.
set -euo pipefail
source .ci/lib.sh

apt_install python3-jinja2
MCPRES_JINJA_CORPUS=$(bash .ci/jinja-corpus.sh)
# With these set, the tests fail where they would otherwise skip.
export MCPRES_JINJA_CORPUS MCPRES_JINJA_PYTHON=/usr/bin/python3 CI=true

go test -count=1 -v -run 'Oracle|Reference' ./providers/jinja/internal/parser ./providers/jinja
go test -run '^$' -fuzz FuzzParse -fuzztime 100000x -fuzzminimizetime 100x ./providers/jinja/internal/parser
go test -run '^$' -bench . -benchtime 1x ./providers/jinja/internal/parser ./providers/jinja
