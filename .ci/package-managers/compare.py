"""Makes a workspace with each package manager, and compares our answers with its own.

.ci/checks/package-managers.sh runs it. A package is written "name@version", and a
requirement "name > name@version".
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import registry

WORK = Path(os.environ["WORK"]).resolve()
TOOLS = Path(os.environ["TOOLS"])
URL = registry.start()

# The tools get none of this machine's settings, and ask no server but ours.
ENV = {
    "PATH": os.environ["PATH"],
    "HOME": str(WORK / "home"),
    "NO_UPDATE_NOTIFIER": "1",
    "npm_config_update_notifier": "false",
    "npm_config_audit": "false",
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_PYTHON": sys.executable,
    "POETRY_KEYRING_ENABLED": "false",
}


def run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, env=ENV, capture_output=True, text=True, timeout=120, stdin=subprocess.DEVNULL)
    if done.returncode != 0:
        sys.exit(f"{folder}: {' '.join(command)}:\n{done.stdout}{done.stderr}")
    return done.stdout


def make(name: str, files: dict[str, str]) -> Path:
    folder = WORK / name
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
    run(folder, "git", "init", "-q")
    return folder


class Ours:
    """What the command says, with no flags, when it is started in a folder."""

    def __init__(self, folder: Path, group: str) -> None:
        self.folder, self.group = folder, group
        self.listed = [p for p in self.read("packages/installed") if not p.get("workspace")]
        self.packages = {id: self.read("packages/" + id) for id in self.ids()}

    def read(self, path: str) -> Any:
        return json.loads(run(self.folder, "mcpres", "read", f"{self.group}://{path}"))

    def ids(self, keep: Callable[[dict[str, Any]], object] = lambda _: True) -> set[str]:
        return {f"{p['name']}@{p['version']}" for p in self.listed if keep(p)}

    def production(self) -> set[str]:
        return self.ids(lambda p: not p.get("dev"))

    def edges(self) -> set[str]:
        return {f"{by['name']} > {id}" for id, p in self.packages.items() for by in p.get("required_by", [])}

    def same(self, what: str, ours: set[str], theirs: set[str]) -> None:
        where = os.path.relpath(self.folder, WORK)
        if not theirs or ours != theirs:
            sys.exit(f"FAIL {where}: {what}\n only ours: {sorted(ours - theirs)}\n only theirs: {sorted(theirs - ours)}")
        print(f"ok   {where}: {what} ({len(ours)})", flush=True)

    def check_code(self, file: str) -> None:
        """Each package's one source file has its name and version."""
        ours, theirs = set[str](), set[str]()
        for id, p in self.packages.items():
            name, version = p.get("replaced_by", id).replace("-", "_").rsplit("@", 1)
            ours.add(f"{id} {run(self.folder, 'mcpres', 'read', p['code'] + file.format(name)).split(' ', 1)[1].strip()}")
            theirs.add(f"{id} {name} {version}")
        self.same("code is of the locked version", ours, theirs)

    def check_registry(self, theirs: str) -> None:
        ours = {r["url"].rstrip("/") for r in self.read("registries") if r["is_default"]}
        self.same("the registry is the tool's", ours, {theirs.strip().rstrip("/")})


# Node


def node_workspace(name: str, files: dict[str, str], member: str = "libs/*") -> Path:
    root = {
        "name": "app", "private": True, "workspaces": [member],
        "dependencies": {"top": "^1.0.0", "leaf": "^2.0.0", "old": "npm:leaf@^1.0.0", "@acme/plugin": "^1.0.0"},
        "devDependencies": {"tester": "^1.0.0"},
        "optionalDependencies": {"spare": "^1.0.0"},
    }
    one = {"name": "one", "version": "0.1.0", "dependencies": {"mid_dle": "^1.0.0", "leaf": "^1.0.0"}}
    return make(name, {"package.json": json.dumps(root), "libs/one/package.json": json.dumps(one), ".npmrc": f"registry={URL}/npm/\n"} | files)


def loaded_by_node(folder: Path, with_dev: bool) -> set[str]:
    """Asks Node itself what each import gives in the installed tree."""
    edges = set[str]()
    queue = [folder / "package.json", folder / "libs/one/package.json"]
    for i, file in enumerate(queue):
        manifest = json.loads(file.read_text())
        kinds = ["dependencies", "optionalDependencies", "peerDependencies"] + ["devDependencies"] * (with_dev and i < 2)
        names = [name for kind in kinds for name in manifest.get(kind, {})]
        paths = run(file.parent, "node", "-p", f"{names}.map(n => require.resolve(n + '/package.json')).join(' ')") if names else ""
        for name, path in zip(names, map(Path, paths.split()), strict=True):
            edges.add(f"{manifest['name']} > {name}@{json.loads(path.read_text())['version']}")
            if path not in queue:
                queue.append(path)
    return edges


def check_node(folder: Path, theirs: set[str], url: str, has_peers: bool = True) -> None:
    """theirs are the tool's packages, by their real names. Not every lock file says what meets a peer."""
    ours = Ours(folder / "libs/one", "npm")
    ours.same("packages are the tool's", {p.get("replaced_by", id) for id, p in ours.packages.items()}, theirs)
    edges = {edge for edge in loaded_by_node(folder, True) if has_peers or not edge.startswith("@acme/plugin")}
    ours.same("required_by is what Node loads", ours.edges(), edges)
    ours.same("dev", ours.production(), {edge.split()[-1] for edge in loaded_by_node(folder, False)})
    ours.same("optional", ours.ids(lambda p: p.get("optional")), {"spare@1.5.0"})
    ours.same("a member gets its own version", {ours.read("packages/leaf")["version"]}, {"1.0.0"})
    ours.same("why", {" ".join(chain) for chain in ours.packages["helper@1.3.0"]["why"]}, {"tester@1.4.0 helper@1.3.0"})
    ours.check_code("index.js")
    ours.check_registry(url)


def npm(version: int) -> None:
    folder = node_workspace(f"npm{version}", {}, member="/libs/one")
    run(folder, "npm", "install", f"--lockfile-version={version}")
    theirs = {f"{p['name']}@{p['version']}" for p in json.loads(run(folder, "npm", "query", "*")) if "node_modules" in p["location"]}
    check_node(folder, theirs, run(folder, "npm", "config", "get", "registry"), has_peers=version > 1)
    if version == 3:
        (folder / "package-lock.json").unlink()
        check_node(folder, theirs, URL + "/npm/")


def npm_clients() -> None:
    """A real lock file, with nested copies, peers and optional packages."""
    folder = make("clients", {name: Path(".ci/clients", name).read_text() for name in ["package.json", "package-lock.json"]})
    ours = Ours(folder, "npm")
    nodes = {p["location"]: p for p in json.loads(run(folder, "npm", "query", "--package-lock-only", "*"))}
    ids = {at: f"{at.split('node_modules/')[-1]}@{p.get('version')}" for at, p in nodes.items() if at}
    ours.same(
        "packages are npm's",
        {f"{p['name']}@{p['version']} {p.get('checksum')} {p.get('dev', False)}" for p in ours.listed},
        {f"{id} {nodes[at].get('integrity')} {nodes[at]['dev']}" for at, id in ids.items()},
    )
    ours.same("direct", ours.ids(lambda p: p.get("direct")), {ids[at] for at in nodes[""]["to"]})
    ours.same("required_by", ours.edges(), {f"{at.split('node_modules/')[-1] or p['name']} > {ids[to]}" for at, p in nodes.items() for to in p["to"]})


def pnpm(package: str) -> None:
    folder = node_workspace(package, {"pnpm-workspace.yaml": "packages:\n  - libs/*\n"})
    tool = partial(run, folder, "node", str(TOOLS / package / "bin/pnpm.cjs"))
    tool("install")
    theirs = set[str]()
    queue = json.loads(tool("list", "--recursive", "--depth=Infinity", "--json"))
    for parent in queue:
        for kind in ["dependencies", "devDependencies", "optionalDependencies"]:
            queue += parent.get(kind, {}).values()
            theirs |= {f"{p['from']}@{p['version']}" for p in parent.get(kind, {}).values()}
    url = tool("config", "get", "registry")
    check_node(folder, theirs, url)
    (folder / "pnpm-lock.yaml").unlink()
    check_node(folder, theirs, url)


def yarn() -> None:
    # Both files name a registry. The lock file shows which one was asked.
    folder = node_workspace("yarn", {".yarnrc": f'disable-self-update-check true\nregistry "{URL}/unused/"\n'})
    tool = partial(run, folder, "node", str(TOOLS / "yarn/bin/yarn.js"))
    tool("install")
    trees = json.loads(tool("list", "--json").splitlines()[-1])["data"]["trees"]
    names = {tree["name"] for top in trees for tree in [top, *top["children"]] if not tree.get("shadow")}
    asked = re.findall(r'resolved "(.*)/top/-/', (folder / "yarn.lock").read_text())[0]
    check_node(folder, {name.replace("old@", "leaf@") for name in names} - {"one@0.1.0"}, asked, has_peers=False)


def berry(linker: str) -> None:
    settings = f"npmRegistryServer: {URL}/npm\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\nnodeLinker: {linker}\n"
    folder = node_workspace("berry-" + linker, {".yarnrc.yml": settings, "yarn.lock": "", ".npmrc": f"registry={URL}/unused/\n"})
    tool = partial(run, folder, "node", str(TOOLS / "@yarnpkg/cli-dist/bin/yarn.js"))
    tool("install")
    locators = [json.loads(line) for line in tool("info", "--all", "--recursive", "--name-only", "--json").splitlines()]
    theirs = {locator.replace("@npm:", "@") for locator in locators if "@npm:" in locator}
    check_node(folder, theirs, tool("config", "get", "npmRegistryServer"), has_peers=False)


# Python

PYPROJECT = """
[project]
name = "app"
version = "1.0.0"
requires-python = ">=3.10"
dependencies = ["Top>=1"]

[dependency-groups]
dev = ["tester", "top[more]"]
"""


def uv_tree(folder: Path, *flags: str) -> tuple[set[str], set[str]]:
    """Returns the packages and the requirements that uv draws."""
    edges, parents = set[str](), list[str]()
    for indent, name, version in re.findall(r"^(\W*)([\w-]+)\S* v(\S+)", run(folder, "uv", "tree", "--no-dedupe", *flags), re.MULTILINE):
        parents[len(indent) // 4 :] = [name]
        if indent:
            edges.add(f"{parents[-2]} > {name}@{version}")
    return {edge.split()[-1] for edge in edges}, edges


def check_python(folder: Path, ids: set[str], production: set[str], edges: set[str]) -> None:
    ours = Ours(folder, "python")
    ours.same("packages are the tool's", ours.ids(), ids)
    ours.same("dev", ours.production(), production)
    ours.same("required_by", ours.edges(), edges)
    ours.same("names match in any spelling", {ours.read("packages/MID.dle")["version"]}, {"1.1.0"})
    ours.check_code("{}/__init__.py")
    ours.check_registry(URL + "/simple")


def uv() -> None:
    settings = f'[tool.uv.workspace]\nmembers = ["libs/*"]\n[[tool.uv.index]]\nurl = "{URL}/simple"\ndefault = true\n'
    member = '[project]\nname = "one"\nversion = "0.1.0"\nrequires-python = ">=3.10"\ndependencies = ["mid.dle"]\n'
    folder = make("uv", {"pyproject.toml": PYPROJECT + settings, "libs/one/pyproject.toml": member})
    run(folder, "uv", "sync", "--all-packages")
    ids, edges = uv_tree(folder)
    production, _ = uv_tree(folder, "--no-dev")
    check_python(folder / "libs/one", ids, production, edges)

    # The same packages from the standard lock file, and then from the environment alone.
    _, edges = uv_tree(folder, "--package=app")
    run(folder, "uv", "export", "--format=pylock.toml", "--output-file=pylock.toml")
    for lock in ["uv.lock", "pylock.toml"]:
        (folder / lock).unlink()
        check_python(folder, ids, production, edges)


def poetry() -> None:
    settings = f'[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "local"\nurl = "{URL}/simple"\n'
    folder = make("poetry", {"pyproject.toml": PYPROJECT + settings})
    run(folder, "poetry", "install")  # into Poetry's own folder

    def show(*flags: str) -> set[str]:
        return {f"{p['name']}@{p['version']}" for p in json.loads(run(folder, "poetry", "show", "--format=json", *flags))}

    edges = {f"app > {id}" for id in show("--top-level")}
    for id in show():
        edges |= {f"{by} > {id}" for by in json.loads(run(folder, "poetry", "show", "--format=json", id.split("@")[0])).get("required_by", {})}
    check_python(folder, show(), show("--only=main"), edges)


# Cargo


def cargo() -> None:
    def crate(name: str, rest: str = "") -> str:
        return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{rest}'

    upstream = make("forked", {"Cargo.toml": '[workspace]\nmembers = ["in/*"]\n', "in/side/Cargo.toml": crate("side"), "in/side/src/lib.rs": "// side 0.1.0\n"})
    run(upstream, "git", "add", ".")
    run(upstream, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "Start")
    root = f"""
[workspace]
members = ["libs/*"]
dependencies = {{ leaf = "1" }}
[dependencies]
top = "1"
leaf = "2"
side = {{ git = "file://{upstream}" }}
spare = {{ version = "1", optional = true }}
[dev-dependencies]
tester = "1"
old = {{ package = "leaf", version = "1" }}
"""
    folder = make("cargo", {
        "Cargo.toml": crate("app", root), "src/lib.rs": "",
        "libs/one/Cargo.toml": crate("one", '[dependencies]\nleaf.workspace = true\nmid_dle = "1"\n'), "libs/one/src/lib.rs": "",
        ".cargo/config.toml": f'[source.crates-io]\nreplace-with = "local"\n[source.local]\nregistry = "sparse+{URL}/cargo/"\n',
    })
    metadata = json.loads(run(folder, "cargo", "metadata", "--format-version=1", "--all-features"))
    names = {p["id"]: p["name"] for p in metadata["packages"]}
    ids = {p["id"]: f"{p['name']}@{p['version']}" for p in metadata["packages"] if p["source"]}

    def tree(*flags: str) -> set[str]:
        lines = run(folder, "cargo", "tree", "--workspace", "--prefix=none", *flags)
        return {f"{name}@{version}" for name, version in re.findall(r"^(\S+) v(\S+)", lines, re.MULTILINE)} & set(ids.values())

    ours = Ours(folder / "libs/one", "cargo")
    ours.same("packages are Cargo's", ours.ids(), set(ids.values()))
    ours.same("required_by", ours.edges(), {f"{names[n['id']]} > {ids[to]}" for n in metadata["resolve"]["nodes"] for to in n["dependencies"]})
    ours.same("dev", ours.production(), tree("--all-features", "--edges=no-dev"))
    ours.same("optional", ours.ids(lambda p: not p.get("optional")), tree())
    ours.same("a member gets its own version", {ours.read("packages/leaf")["version"]}, {"1.0.0"})
    ours.check_code("src/lib.rs")
    ours.check_registry(f"sparse+{URL}/cargo/")

    (folder / ".cargo/config.toml").write_text(run(folder, "cargo", "vendor", "--respect-source-config", "third_party"))
    shutil.rmtree(WORK / "home/.cargo")
    Ours(folder, "cargo").check_code("src/lib.rs")


CHECKS: dict[str, Callable[[], None]] = {
    "npm1": partial(npm, 1), "npm2": partial(npm, 2), "npm3": partial(npm, 3), "clients": npm_clients,
    "pnpm8": partial(pnpm, "pnpm8"), "pnpm10": partial(pnpm, "pnpm10"),
    "yarn": yarn, "berry": partial(berry, "node-modules"), "berry-pnpm": partial(berry, "pnpm"),
    "uv": uv, "poetry": poetry, "cargo": cargo,
}

(WORK / "home").mkdir()
for check in sys.argv[1:] or CHECKS:
    CHECKS[check]()
