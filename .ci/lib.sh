# Shared by the CI scripts. Source it from the repository root.

# Downloads are kept here between runs; it may be empty.
CACHE=${MCPRES_CI_CACHE:-${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/mcpres-ci}
mkdir -p "$CACHE"

apt_get() {
	local sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

# apt_install installs the Debian packages that are missing.
apt_install() {
	local pkg missing=()
	for pkg; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$pkg" 2>/dev/null)" = installed ] || missing+=("$pkg")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	apt_get update
	apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# node_clients installs Node 22 and the npm packages of .ci/clients, and puts
# their programs on PATH. A script that imports one must be in $NODE_CLIENTS.
node_clients() {
	NODE_CLIENTS=$CACHE/clients
	PATH=$CACHE/node22/bin:$NODE_CLIENTS/node_modules/.bin:$PATH
	export NODE_CLIENTS PATH
	{
		flock 9 # checks may run side by side
		if ! "$CACHE/node22/bin/node" --version >/dev/null 2>&1; then
			if ! command -v micromamba >/dev/null; then
				echo "micromamba is needed, to install Node 22 from conda-forge" >&2
				return 1
			fi
			rm -rf "$CACHE/node22"
			micromamba create -q -y -p "$CACHE/node22" -c conda-forge nodejs=22
		fi
		if ! cmp -s .ci/clients/package-lock.json "$NODE_CLIENTS/installed"; then
			mkdir -p "$NODE_CLIENTS"
			cp .ci/clients/package*.json "$NODE_CLIENTS"
			npm ci --prefix "$NODE_CLIENTS" --ignore-scripts --no-audit --no-fund
			cp .ci/clients/package-lock.json "$NODE_CLIENTS/installed"
		fi
	} 9>"$CACHE/node.lock"
}
