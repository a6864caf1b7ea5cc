#!/usr/bin/env bash
# Holds that 64 of the worst allowed AAM or AIR reads at once peak under 768 MiB.
# Name cases to run others: aam-aliases, aam-items, air-config, air-resources.
set -euo pipefail

[ $# -gt 0 ] || set -- aam-aliases air-resources
for name; do
	LOAD_CASE=$name go test -count=1 -v -run TestPeakMemory ./providers/internal/parsed
done
