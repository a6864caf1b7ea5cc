#!/bin/bash
# Fetches the real Jinja templates in four Debian packages into the cache, and
# prints their folder:
#
#	export MCPRES_JINJA_CORPUS=$(bash .ci/jinja-corpus.sh)
#
# The folder holds templates only, in one subfolder for each package.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

templates() { echo '.*(\.(j2|jinja2?|html|xml|tpl)|\.[a-z]+_t)'; }
debian_files jinja-corpus templates ansible sphinx-common mkdocs python3-nbconvert
