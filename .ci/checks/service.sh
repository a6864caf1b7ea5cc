#!/usr/bin/env bash
# Runs examples/service between real parts, all on loopback: oidc-provider as the
# issuer, Gitea as the backend, and the TypeScript SDK's client.
set -euo pipefail
source .ci/lib.sh

apt_install git
node_clients
gitea=$CACHE/gitea/bin/gitea
if ! "$gitea" --version >/dev/null 2>&1; then
	rm -rf "$CACHE/gitea"
	micromamba create -q -y -p "$CACHE/gitea" -c conda-forge gitea=1.25
fi

make_tmp
(cd examples/service && go build -o "$tmp/service" .)
cp -r .ci/clients/service "$tmp/check"
ln -s "$NODE_CLIENTS/node_modules" "$tmp"

# Gitea will not run as root, so root runs it as nobody, who cannot reach the cache.
mkdir "$tmp/gitea"
cp "$gitea" "$tmp/gitea"
chmod 755 "$tmp"
[ "$(id -u)" != 0 ] || chown -R nobody "$tmp/gitea"

timeout 300 node "$tmp/check/main.mjs" "$tmp/service" "$tmp/gitea"
