#!/usr/bin/env bash
# Compares the YAML reader with PyYAML, which is what AAM reads its files with.
set -euo pipefail
source .ci/lib.sh

apt_install python3-yaml
PYYAML_PYTHON=/usr/bin/python3 go test -count=1 -run TestAgreesWithPyYAML ./providers/internal/yamljson
