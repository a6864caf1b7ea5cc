"""A registry on loopback with the same few packages for npm, Python and Cargo."""

import base64
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Package(NamedTuple):
    name: str
    version: str
    requires: list[str]  # each in its first major version


PACKAGES = [
    Package("leaf", "1.0.0", []),
    Package("leaf", "2.0.0", []),
    Package("mid_dle", "1.1.0", ["leaf"]),
    Package("top", "1.2.0", ["mid_dle"]),
    Package("helper", "1.3.0", ["leaf"]),
    Package("tester", "1.4.0", ["helper"]),
    Package("spare", "1.5.0", []),
]


def tarball(folder: str, files: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as tar:
        for name, text in files.items():
            info = tarfile.TarInfo(f"{folder}/{name}")
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
    return out.getvalue()


def npm_files(url: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    versions: dict[str, dict[str, object]] = {}
    for p in [*PACKAGES, Package("@acme/plugin", "1.6.0", [])]:
        manifest: dict[str, object] = {"name": p.name, "version": p.version, "dependencies": {name: "^1.0.0" for name in p.requires}}
        if p.name == "@acme/plugin":
            manifest["peerDependencies"] = {"leaf": "*"}
        path = f"/npm/{p.name}/-/{p.name.split('/')[-1]}-{p.version}.tgz"
        files[path] = tarball("package", {"package.json": json.dumps(manifest), "index.js": f"// {p.name} {p.version}\n"})
        dist = {
            "tarball": url + path,
            "shasum": hashlib.sha1(files[path]).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(files[path]).digest()).decode(),
        }
        known = versions.setdefault(p.name, {})
        known[p.version] = manifest | {"dist": dist}
        times = {version: "2020-01-01T00:00:00.000Z" for version in known}
        files[f"/npm/{p.name}"] = json.dumps({"name": p.name, "dist-tags": {"latest": p.version}, "versions": known, "time": times}).encode()
    return files


def python_files(url: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for p in PACKAGES:
        info = f"{p.name}-{p.version}.dist-info"
        headers = ["Metadata-Version: 2.1", f"Name: {p.name.title()}", f"Version: {p.version}"]
        headers += [f"Requires-Dist: {name}>=1,<2" for name in p.requires]
        if p.name == "top":
            headers += ["Provides-Extra: more", 'Requires-Dist: spare; extra == "more"']
        content = {
            f"{p.name}/__init__.py": f"# {p.name} {p.version}\n",
            f"{info}/METADATA": "\n".join(headers) + "\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        content[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*content, f"{info}/RECORD"])
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w") as wheel:
            for name, text in content.items():
                wheel.writestr(name, text)
        name = f"{p.name}-{p.version}-py3-none-any.whl"
        files[f"/wheels/{name}"] = out.getvalue()
        page = f"/simple/{p.name.replace('_', '-')}/"
        link = f'<a href="{url}/wheels/{name}#sha256={hashlib.sha256(out.getvalue()).hexdigest()}">{name}</a>\n'
        files[page] = files.get(page, b"<!DOCTYPE html>\n") + link.encode()
    return files


def cargo_files(url: str) -> dict[str, bytes]:
    files = {"/cargo/config.json": json.dumps({"dl": url + "/crates"}).encode()}
    for p in PACKAGES:
        manifest = f'[package]\nname = "{p.name}"\nversion = "{p.version}"\n[dependencies]\n' + "".join(f'{name} = "1"\n' for name in p.requires)
        crate = tarball(f"{p.name}-{p.version}", {"Cargo.toml": manifest, "src/lib.rs": f"// {p.name} {p.version}\n"})
        files[f"/crates/{p.name}/{p.version}/download"] = crate
        requires = [{"name": name, "req": "^1", "features": [], "optional": False, "default_features": True, "kind": "normal"} for name in p.requires]
        line = {"name": p.name, "vers": p.version, "deps": requires, "cksum": hashlib.sha256(crate).hexdigest(), "features": {}, "yanked": False}
        page = f"/cargo/3/{p.name[0]}/{p.name}" if len(p.name) == 3 else f"/cargo/{p.name[:2]}/{p.name[2:4]}/{p.name}"
        files[page] = files.get(page, b"") + json.dumps(line).encode() + b"\n"
    return files


def start() -> str:
    """Serves until the program ends, and returns the URL."""
    files: dict[str, bytes] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = files.get(self.path.replace("%2f", "/").replace("%2F", "/"))
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Type", "text/html" if self.path.startswith("/simple/") else "application/json")
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body or b"")

        do_HEAD = do_GET

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    files.update(npm_files(url) | python_files(url) | cargo_files(url))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return url
