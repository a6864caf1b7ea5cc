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

# make_tmp makes the folder $tmp. When the script ends, it removes that, and
# stops the process whose id is in $server, if there is one.
make_tmp() {
	tmp=$(mktemp -d)
	server=
	trap '[ -z "$server" ] || { kill "$server" && wait "$server"; }; rm -rf "$tmp"' EXIT
}

# debian_files NAME PICK PACKAGE... prints the path of the cache's folder NAME,
# which it fills if it is missing: with a subfolder for each Debian package, of
# the files that are not hidden and match the regular expression that the
# command "PICK PACKAGE" prints. It installs nothing.
debian_files() (
	folder=$CACHE/$1 pick=$2
	shift 2
	if [ ! -d "$folder" ]; then
		work=$(mktemp -d "$folder.XXXXXX")
		trap 'rm -rf "$work"' EXIT
		chmod 755 "$work"
		cd "$work"
		download() { apt-get -qq -o APT::Sandbox::User=root download "$@"; }
		{ download "$@" 2>/dev/null || { apt_get update && download "$@"; }; } >&2
		for package; do
			dpkg-deb -x "$package"_*.deb "$package"
			mkdir -p "picked/$package"
			(cd "$package" && find . -type f -regextype posix-extended -regex "$("$pick" "$package")" \
				-not -path '*/.*' -exec cp --parents -t "../picked/$package" {} +)
		done
		mv -T picked "$folder" || [ -d "$folder" ] # another run may have been quicker
	fi
	echo "$folder"
)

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

# inspector ARGUMENT... runs the MCP Inspector of node_clients. Its settings stay
# in $tmp, and it does not look for the system's keychain.
inspector() {
	HOME=$tmp MCP_INSPECTOR_SECRET_STORE=memory timeout 120 mcp-inspector --cli "$@" </dev/null
}
