"""Keeps each release's render in a folder, under the digest of its inputs."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from manifest_fixups._errors import ConfigError

MOST_BYTES = 256 << 20
_ENTRY = re.compile(r"[0-9a-f]{16}-[0-9a-f]{64}\.render|\.render-\w+")


class RenderCache:
    """A folder of renders, each with a checksum. Entries are replaced whole, so need no lock.

    No two owners share an entry, since it may hold a generated password.
    """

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
        """Store a render. A full disk is no error, since it only slows the next run."""
        with suppress(OSError):
            descriptor, temporary = tempfile.mkstemp(prefix=".render-", dir=self._folder)
            with open(descriptor, "wb") as file:
                file.write(self._checksum(key, render) + render)
            os.replace(temporary, self._path(key))

    def trim(self, most_bytes: int | None = None) -> None:
        """Delete the least recently used entries that exceed the size limit, and no other file."""
        entries, room = [], most_bytes or MOST_BYTES
        for entry in (path for path in self._folder.glob("*") if _ENTRY.fullmatch(path.name)):
            with suppress(OSError):
                entries.append((entry.stat().st_mtime, entry.stat().st_size, entry))
        for _, size, entry in sorted(entries, reverse=True):
            if (room := room - size) < 0:
                with suppress(OSError):
                    entry.unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._owner}-{key}.render"

    def _checksum(self, key: str, render: bytes) -> bytes:
        return hashlib.sha256(f"{self._owner}{key}".encode() + render).digest()
