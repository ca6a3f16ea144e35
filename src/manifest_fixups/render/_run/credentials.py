"""Repository credentials, as Argo CD's Secrets look when they are mounted as folders."""

from __future__ import annotations

import hmac
import json
import posixpath
import re
import secrets
import socket
import socketserver
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

FOLDER = "MANIFEST_FIXUPS_GIT_CREDENTIALS"
SERVER = "MANIFEST_FIXUPS_INTERNAL_SECRETS"
# git's helper is told these through git's environment. None of them is secret.
APP_REPOSITORY = "ARGOCD_APP_SOURCE_REPO_URL"
ARGOCD_ASKPASS = "MANIFEST_FIXUPS_INTERNAL_ASKPASS"
INHERITED_SSH = "MANIFEST_FIXUPS_INTERNAL_SSH"

ARGOCD_KNOWN_HOSTS = Path("/app/config/ssh/ssh_known_hosts")
DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")

_KEYS = ("type", "url", "name", "username", "password", "sshPrivateKey", "sshKnownHosts", "ca.crt")
_DEFAULT_PORTS = {"http": "80", "https": "443", "oci": "443", "ssh": "22"}
ARGOCD_CERTIFICATES = Path("/app/config/tls")  # It holds a file for each host.


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: str
    path: tuple[str, ...]

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"

    def covers(self, other: Address) -> bool:
        """Say whether this is a prefix of the `other` by whole segments, unlike /a of /a-b."""
        return self.origin == other.origin and other.path[: len(self.path)] == self.path


@dataclass(frozen=True)
class Secret:
    folder: str
    files: Mapping[str, str] = field(repr=False)

    @classmethod
    def from_folder(cls, folder: Path) -> Secret:
        present = (key for key in _KEYS if (folder / key).is_file())
        files = {key: (folder / key).read_text("utf-8-sig", "replace") for key in present}
        return cls(str(folder), files)

    def read(self, key: str) -> str:
        """Return the value of a key, or nothing if the Secret lacks it."""
        return self.files.get(key, "").strip("\r\n")

    @property
    def authority(self) -> str | None:
        """The path of its certificate authority."""
        return f"{self.folder}/ca.crt" if self.read("ca.crt") else None

    @property
    def is_for_helm(self) -> bool:
        return self.read("type").strip() in ("helm", "oci")

    @property
    def address(self) -> Address | None:
        url = self.read("url").strip()
        if self.is_for_helm and "://" not in url:  # Argo CD names a registry without a scheme.
            url = f"oci://{url}"
        return parse_address(url)

    def lacks(self, key: str) -> str | None:
        """Return why this Secret cannot be used where `key` is needed, if it cannot."""
        if not self.read(key):
            supported = "only password and sshPrivateKey credentials are supported"
            return f"manifest-fixups: {self.folder} has no {key}; {supported}"
        if "\n" in self.read("username") + self.read("password"):
            return (
                f"manifest-fixups: {self.folder} needs a username and a password of one line each"
            )
        return None


def parse_address(url: str) -> Address | None:
    """Parse a URL or scp's `git@host:path`, or return None."""
    host = r"(?:[^/]*@)?(?P<host>\[[^]]+\]|[^/:@]+)"
    with_scheme = rf"(?P<scheme>https?|oci|ssh)://{host}(?::(?P<port>\d+))?(?P<path>/.*)?"
    found = re.fullmatch(with_scheme, url, re.I)
    if not found and "://" not in url and re.search("[@:]", url):
        found = re.fullmatch(rf"{host}(?::(?P<path>.*))?", url)
    if not found:
        return None
    parts = found.groupdict()
    scheme = parts.get("scheme", "ssh").lower()
    path = posixpath.normpath("/" + unquote(parts["path"] or "")).lower().removesuffix(".git")
    port = parts.get("port") or _DEFAULT_PORTS[scheme]
    name = parts["host"].lower()
    name = DOCKER_HUB[0] if scheme == "oci" and name in DOCKER_HUB else name
    return Address(scheme, name, port, tuple(filter(None, path.split("/"))))


def mounted_secrets(env: Mapping[str, str]) -> list[Secret]:
    """Return the mounted credentials, each of which is a folder of files."""
    if SERVER in env:
        return _served_secrets(*env[SERVER].split())
    if not env.get(FOLDER):
        return []
    root = Path(env[FOLDER]).absolute()
    folders = [root, *sorted(path for path in root.iterdir() if not path.name.startswith("."))]
    return [Secret.from_folder(folder) for folder in folders if folder.is_dir()]


def _served_secrets(name: str, token: str) -> list[Secret]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(f"\0{name}")
        connection.sendall(token.encode())
        with connection.makefile("rb") as answer:
            return [Secret(*pair) for pair in json.load(answer).items()]


def secret_for(mounted: list[Secret], wanted: Address | None, *, helm: bool) -> Secret | None:
    """Return the credential whose URL is the longest prefix of the `wanted` address."""
    matches = [
        (len(prefix.path), secret.folder, secret)
        for secret in mounted
        if secret.is_for_helm == helm and wanted and (prefix := secret.address)
        if prefix.covers(wanted)
    ]
    return max(matches)[2] if matches else None


def argocd_certificates() -> list[Path]:
    return sorted(file for file in ARGOCD_CERTIFICATES.glob("[!.]*") if file.is_file())


def authority_for(address: Address | None, secret: Secret | None) -> str | None:
    """Return the certificate authority's file for an address: its credential's or Argo CD's."""
    if secret and secret.authority:
        return secret.authority
    files = (file for file in argocd_certificates() if address and file.name == address.host)
    return next(map(str, files), None)


@contextmanager
def serving_secrets(mounted: list[Secret]) -> Iterator[dict[str, str]]:
    """Serve the credentials to confined helpers, and yield the variable that finds the socket."""
    name, token = secrets.token_hex(16), secrets.token_hex(16)
    answer = json.dumps({secret.folder: secret.files for secret in mounted}).encode()

    class Handler(socketserver.StreamRequestHandler):
        timeout = 5

        def handle(self) -> None:
            # Every container of the pod can see the socket's name.
            if hmac.compare_digest(self.rfile.read(len(token)), token.encode()):
                self.wfile.write(answer)

    with socketserver.ThreadingUnixStreamServer(f"\0{name}", Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {SERVER: f"{name} {token}"}
        finally:
            server.shutdown()
