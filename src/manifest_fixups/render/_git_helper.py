"""What git runs, as its credential helper and its ssh, to get the credential for one URL.

It is started by path in isolated mode, so it imports only the standard library.
"""

from __future__ import annotations

import os
import posixpath
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

# What the helper is told, through git's environment. None of it is secret.
FOLDER = "MANIFEST_FIXUPS_GIT_CREDENTIALS"
APP_REPOSITORY = "ARGOCD_APP_SOURCE_REPO_URL"
ARGOCD_ASKPASS = "MANIFEST_FIXUPS_INTERNAL_ASKPASS"
INHERITED_SSH = "MANIFEST_FIXUPS_INTERNAL_SSH"

_ARGOCD_KNOWN_HOSTS = Path("/app/config/ssh/ssh_known_hosts")
_DEFAULT_PORTS = {"http": "80", "https": "443", "ssh": "22"}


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
        """By whole path segments, so that a credential for /team never goes to /team-b."""
        return self.origin == other.origin and other.path[: len(self.path)] == self.path


def parse_address(url: str) -> Address | None:
    """A URL, or scp's `git@host:path`."""
    host = r"(?:[^/]*@)?(?P<host>\[[^]]+\]|[^/:@]+)"
    found = re.fullmatch(
        rf"(?P<scheme>https?|ssh)://{host}(?::(?P<port>\d+))?(?P<path>/.*)?", url, re.I
    )
    if not found and "://" not in url and re.search("[@:]", url):
        found = re.fullmatch(rf"{host}(?::(?P<path>.*))?", url)
    if not found:
        return None
    parts = found.groupdict()
    scheme = parts.get("scheme", "ssh").lower()
    path = posixpath.normpath("/" + unquote(parts["path"] or "")).lower().removesuffix(".git")
    port = parts.get("port") or _DEFAULT_PORTS[scheme]
    return Address(scheme, parts["host"].lower(), port, tuple(filter(None, path.split("/"))))


def read_key(secret: Path, key: str) -> str:
    file = secret / key
    return file.read_text("utf-8-sig").strip("\r\n") if file.is_file() else ""


def git_secrets(folder: str) -> list[Path]:
    """Each mounted Secret is a folder of files. Kubernetes keeps its own in hidden ones."""
    root = Path(folder)
    folders = [root, *sorted(p for p in root.iterdir() if not p.name.startswith("."))]
    return [p for p in folders if (p / "url").is_file() and read_key(p, "type") in ("", "git")]


def _secret_for(wanted: Address) -> Path | None:
    """The one with the longest prefix."""
    matches = [
        (len(prefix.path), secret)
        for secret in (git_secrets(os.environ[FOLDER]) if os.environ.get(FOLDER) else ())
        if (prefix := parse_address(read_key(secret, "url").strip())) and prefix.covers(wanted)
    ]
    return max(matches)[1] if matches else None


def _answer_credential(request: dict[str, str]) -> None:
    wanted = parse_address(
        f"{request.get('protocol')}://{request.get('host')}/{request.get('path', '')}"
    )
    own = parse_address(os.environ.get(APP_REPOSITORY, ""))
    askpass = os.environ.get(ARGOCD_ASKPASS)
    if not wanted:
        return
    if secret := _secret_for(wanted):
        answers = [read_key(secret, "username") or "x-access-token", read_key(secret, "password")]
    elif askpass and own and own.origin == wanted.origin:
        # Argo CD's askpass would answer for any host, so it is asked only about the app's own.
        prompts = (f"{what} for '{wanted.origin}': " for what in ("Username", "Password"))
        runs = [subprocess.run([askpass, p], stdout=subprocess.PIPE, text=True) for p in prompts]
        answers = [done.stdout.partition("\n")[0] for done in runs if done.returncode == 0]
    else:
        return
    if len(answers) == 2:
        sys.stdout.buffer.write(f"username={answers[0]}\npassword={answers[1]}\n".encode())


def _ssh_command(arguments: list[str]) -> list[str]:
    """git passes `[options] [-p PORT] HOST "git-upload-pack 'PATH'"`."""
    port = arguments[arguments.index("-p") + 1] if "-p" in arguments else "22"
    path = shlex.split(arguments[-1])[-1].lstrip("/")
    wanted = parse_address(f"ssh://{arguments[-2]}:{port}/{path}")
    if wanted and (secret := _secret_for(wanted)):
        # ssh refuses a key that others may read. TMPDIR is removed when the renderer ends.
        with tempfile.NamedTemporaryFile("w", delete=False) as key:
            key.write(read_key(secret, "sshPrivateKey").replace("\r\n", "\n") + "\n")
        options = ["IdentitiesOnly=yes", "BatchMode=yes", "StrictHostKeyChecking=yes"]
        known = [p for p in (secret / "sshKnownHosts", _ARGOCD_KNOWN_HOSTS) if p.is_file()]
        options += [f'UserKnownHostsFile="{file}"' for file in known[:1]]
        return ["ssh", "-i", key.name, *(f"-o{option}" for option in options), *arguments]
    # Where the app's own repository is an SSH one, the inherited command holds its key.
    own = parse_address(os.environ.get(APP_REPOSITORY, ""))
    elsewhere = own and own.scheme == "ssh" and (not wanted or own.origin != wanted.origin)
    if (inherited := os.environ.get(INHERITED_SSH)) and not elsewhere:
        return ["sh", "-c", f'{inherited} "$@"', "ssh", *arguments]  # as git itself runs it
    return ["ssh", "-oBatchMode=yes", *arguments]


if __name__ == "__main__":
    if sys.argv[1] == "ssh":
        command = _ssh_command(sys.argv[2:])
        os.execvp(command[0], command)
    elif sys.argv[2] == "get":
        _answer_credential(dict(line.rstrip("\n").partition("=")[::2] for line in sys.stdin))
