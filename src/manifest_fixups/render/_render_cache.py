"""Keeps each release's render under a hash of all that it depends on."""

import hashlib
import io
import json
import os
import re
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._template_call import TemplateCall

MOST_BYTES = 256 << 20
_ENTRY = re.compile(r"[0-9a-f]{16}-[0-9a-f]{64}\.render|\.render-\w+")
_FIXED_VERSION = r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?"


def key_of(call: TemplateCall, ask_helm: Callable[..., bytes]) -> str | None:
    """None if what the chart is cannot be known without fetching it."""
    if call.files:
        chart = ascii(sorted(_without_times(call.files.files)))
    elif re.fullmatch(_FIXED_VERSION, call.flag("--version")):
        listed = json.loads(ask_helm("repo", "list", "--output=json"))
        urls = [each["url"] for each in listed if each["name"] == call.chart.partition("/")[0]]
        chart = f"{urls} {call.chart}"
    else:
        return None
    variables = [call.env.get(name) for name in ("HELM_NAMESPACE", "HELM_KUBECONTEXT", "TZ")]
    # Without a namespace, Helm takes that of the kubeconfig's context.
    context = [] if call.flag("--namespace", "-n") or variables[0] else _kubeconfigs(call)
    values = [content for _, content in call.values]
    inputs = (ask_helm("version"), call.release, chart, call.flags, values, variables, context)
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def _without_times(files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """helmfile packs a local subchart anew at each run, and both it and the lock have the time."""
    for name, content in files.items():
        if _ENTRY.fullmatch(os.path.basename(name)):
            continue  # The cache's folder lies inside the chart, as it may with `chart: .`.
        if name == "./Chart.lock":
            content = re.sub(rb"(?m)^generated: .*", b"", content)
        elif name.startswith("charts/") and name.endswith(".tgz"):
            with suppress(tarfile.TarError, OSError, EOFError, zlib.error):
                content = _digest_of_members(content)
        yield name, hashlib.sha256(content).digest()


def _digest_of_members(archive: bytes) -> bytes:
    digest, room = hashlib.sha256(), MOST_BYTES
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        for member in opened:
            if (room := room - member.size) < 0:
                return archive
            file = opened.extractfile(member) if member.isfile() else None
            digest.update(
                ascii((member.name, member.size)).encode() + (file.read() if file else b"")
            )
    return digest.digest()


def _kubeconfigs(call: TemplateCall) -> list[bytes]:
    home = os.path.join(call.env.get("HOME", ""), ".kube", "config")
    names = (call.flag("--kubeconfig") or call.env.get("KUBECONFIG") or home).split(os.pathsep)
    paths = (Path(call.folder, name) for name in names)
    return [path.read_bytes() for path in paths if path.is_file() and os.access(path, os.R_OK)]


class RenderCache:
    """An entry is a checksum and the render. It is replaced whole, so runs need no lock."""

    def __init__(self, folder: str | os.PathLike[str], owner: str) -> None:
        self._folder = Path(folder).absolute()
        self._owner = hashlib.sha256(os.fsencode(owner)).hexdigest()[:16]
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()
        except OSError as error:
            raise ConfigError(f"cannot be the cache: {error.strerror}", file=str(folder)) from None

    def get(self, key: str) -> bytes | None:
        with suppress(OSError), open(self._path(key), "rb") as file:
            # In a folder that others can write to, an entry of theirs must not be believed.
            if os.fstat(file.fileno()).st_uid == os.geteuid():
                checksum, render = file.read(32), file.read()
                if checksum == self._checksum(key, render):
                    os.utime(file.fileno())
                    return render
        return None

    def put(self, key: str, render: bytes) -> None:
        """A full disk costs only the next run its speed, so it is no error."""
        with suppress(OSError):
            descriptor, temporary = tempfile.mkstemp(prefix=".render-", dir=self._folder)
            with open(descriptor, "wb") as file:
                file.write(self._checksum(key, render) + render)
            os.replace(temporary, self._path(key))

    def trim(self) -> None:
        """The entries that were used longest ago go first. Other files are never touched."""
        entries, room = [], MOST_BYTES
        for each in (path for path in self._folder.glob("*") if _ENTRY.fullmatch(path.name)):
            with suppress(OSError):
                entries.append((each.stat().st_mtime, each.stat().st_size, each))
        for _, size, each in sorted(entries, reverse=True):
            if (room := room - size) < 0:
                with suppress(OSError):
                    each.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._owner}-{key}.render"

    def _checksum(self, key: str, render: bytes) -> bytes:
        return hashlib.sha256(f"{self._owner}{key}".encode() + render).digest()
