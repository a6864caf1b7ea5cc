# Runs every benchmark once, to keep them working. The figures mean nothing.
set -euo pipefail
source .ci/lib.sh

apt_install python3-jinja2 ripgrep
go test -run '^$' -bench . -benchtime 1x ./... >/dev/null
cd internal/harness/bench
go run . -once
