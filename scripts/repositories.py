"""A password-protected server of git repositories, Helm repositories and an OCI registry.

Run as `repositories.py FOLDER PORT`, or use `serving` within a test. It listens on loopback only.
With a certificate as a third argument, it speaks TLS and asks for no password.
"""

import base64
import hashlib
import json
import os
import re
import ssl
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

USERNAME, PASSWORD = "robot", 'p@ss $(word) / "x"'
_BASIC = "Basic " + base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode()
_TOKEN = "Bearer granted"
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        self.server.seen.append((path, self.headers["Authorization"]))
        request = self.rfile.read(int(self.headers["Content-Length"] or 0))
        file = self.server.root / path.lstrip("/")
        is_public = self.server.public and path.startswith(self.server.public)
        wants_a_token = self.server.gives_tokens and path != "/token"
        if self.server.failures:
            self.answer(self.server.failures.pop(), b"Content-Type: text/plain", b"")
        elif (
            self.headers["Authorization"] != (_TOKEN if wants_a_token else _BASIC) and not is_public
        ):
            bearer = f'Bearer realm="{self.server.url}/token",service="test"'
            challenge = bearer if wants_a_token else 'Basic realm="test"'
            self.answer(401, f"WWW-Authenticate: {challenge}".encode(), b"")
        elif path == "/token" and query == "service=test":
            self.answer(200, b"Content-Type: application/json", b'{"token": "granted"}')
        elif path.startswith("/v2/"):
            self.registry(path)
        elif ".git/" in path:
            self.git(path, query, request)
        elif file.is_file():
            self.answer(200, b"Content-Type: application/octet-stream", file.read_bytes())
        else:
            self.answer(404, b"Content-Type: text/plain", b"")

    do_POST = do_HEAD = do_GET

    def answer(self, status: int, head: bytes, body: bytes) -> None:
        head = b"HTTP/1.0 %d -\r\nContent-Length: %d\r\n%s\r\n\r\n" % (status, len(body), head)
        self.wfile.write(head + (b"" if self.command == "HEAD" else body))

    def git(self, path: str, query: str, request: bytes) -> None:
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        argv, env = ["git", "http-backend"], {**os.environ, **variables}
        done = subprocess.run(argv, input=request, env=env, capture_output=True)
        self.answer(200, *done.stdout.partition(b"\r\n\r\n")[::2])

    def registry(self, path: str) -> None:
        """Serves each NAME-1.0.0.tgz as a chart, and each NAME-1.0.0.tar.gz as an artifact."""
        if not (asked := re.fullmatch(r"/v2/(.+)/(manifests|blobs|tags)/(.+)", path)):
            return self.answer(200, b"Content-Type: application/json", b"{}")
        name = asked[1]
        config = json.dumps({"name": Path(name).name, "version": "1.0.0", "apiVersion": "v2"})
        kinds = ("cncf.helm.config.v1+json", "cncf.helm.chart.content.v1.tar+gzip")
        if not (file := self.server.root / f"{name}-1.0.0.tgz").exists():
            kinds = ("oci.image.config.v1+json", "oci.image.layer.v1.tar+gzip")
            file = self.server.root / f"{name}-1.0.0.tar.gz"
        if not (file.exists() and re.fullmatch(r"1\.0\.0|list|sha256:.*", asked[3])):
            return self.answer(404, b"Content-Type: application/json", b"{}")
        contents = (config.encode(), file.read_bytes())
        blobs = {f"application/vnd.{k}": blob for k, blob in zip(kinds, contents, strict=True)}
        first, *layers = [
            {"mediaType": kind, "digest": _digest(blob), "size": len(blob)}
            for kind, blob in blobs.items()
        ]
        manifest = {"schemaVersion": 2, "mediaType": _MANIFEST, "config": first, "layers": layers}
        answers = {_digest(blob): blob for blob in blobs.values()}
        answers["list"] = json.dumps({"name": name, "tags": ["1.0.0"]}).encode()
        body = answers.get(asked[3]) or json.dumps(manifest).encode()
        head = f"Content-Type: {_MANIFEST}\r\nDocker-Content-Digest: {_digest(body)}"
        return self.answer(200, head.encode(), body)


def _digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def make_certificate(folder: Path, name: str = "IP:127.0.0.1") -> Path:
    """A certificate that is its own authority, with its key in tls.key beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    argv = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    argv += ["-addext", f"subjectAltName={name}", "-keyout", "tls.key", "-out", "tls.crt"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    return folder / "tls.crt"


def with_tls(server: ThreadingHTTPServer, certificate: Path) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("tls.key"))
    server.socket = context.wrap_socket(server.socket, server_side=True)


@contextmanager
def serving(
    root: Path, port: int = 0, certificate: Path | None = None
) -> Iterator[ThreadingHTTPServer]:
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if certificate:
            with_tls(server, certificate)
        server.root, server.seen, server.public = root, [], ""
        server.failures, server.gives_tokens = [], False  # The first holds statuses to answer with.
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serving(Path(sys.argv[1]), int(sys.argv[2]), *map(Path, sys.argv[3:])) as running:
        running.public = "/" if sys.argv[3:] else ""
        threading.Event().wait()
