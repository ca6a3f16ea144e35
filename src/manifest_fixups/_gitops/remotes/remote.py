"""What can be fetched, and the archives that it arrives in."""

import io
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from manifest_fixups._errors import RenderError
from manifest_fixups._gitops.urls import shown_url

MOST_BYTES = 1 << 30
# These are the words of git, Helm and Python for a host that cannot be reached at all.
UNREACHABLE = re.compile(
    r"(?i)could not resolve|no such host|name resolution|name or service not|nodename nor servname"
    r"|network is unreachable|no route to host"
)
_PASSING = re.compile(
    r"(?i)(error|status|code|http|:)\s+(429|50[0234])\b|timed? ?out|reset by peer|\bEOF\b|hung up"
    r"|closed connection|empty reply|incomplete ?read|connection refused|failed to connect"
    r"|server misbehaving"
)


class Remote(NamedTuple):
    """A git repository, a chart, an OCI artifact or a single file.

    `name` is that of a chart. For git it is the prefix of the tags that a range sees.
    """

    sort: Literal["git", "chart", "artifact", "file"]
    url: str
    revision: str = ""
    name: str = ""

    def __str__(self) -> str:
        chart = f"the chart {self.name} of " if self.sort == "chart" else ""
        return chart + shown_url(self.url) + (f" at {self.revision}" if self.revision else "")


class Offered(NamedTuple):
    """What a server has for a Remote.

    Args:
        stamp: A text that changes whenever the content does, or nothing if the server has none.
        download: Returns the commit or the version, and a tar archive of the files.
    """

    stamp: str
    download: Callable[[], tuple[str, bytes]]


def may_pass(failure: str) -> bool:
    """Say whether a fetch that has failed with these words may succeed a moment later."""
    return bool(_PASSING.search(failure)) and not UNREACHABLE.search(failure)


def packed(folder: str, names: Iterable[str], top: str = "") -> bytes:
    """Return an archive of these files of a `folder`, in which they are below `top`."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name in names:
            archive.add(os.path.join(folder, name), os.path.join(top, name), recursive=False)
    return buffer.getvalue()


def unpack(content: bytes, folder: str, *, without_top: bool = False) -> None:
    """Write the files and links of an archive into an empty `folder`, which nothing can leave."""
    links, room = {}, MOST_BYTES
    try:
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            for member in archive:
                steps = PurePosixPath(member.name.lstrip("/")).parts[without_top:]
                if ".." in steps or (room := room - member.size) < 0:
                    raise tarfile.TarError("it has a path with .., or more than 1 GiB")
                path = Path(folder, *steps)
                if member.issym():
                    links[path] = member.linkname
                elif steps and (file := archive.extractfile(member)):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(file.read())
                    path.chmod(0o755 if member.mode & 0o100 else 0o644)
        # Links come last, and after all folders, so that nothing is written through one.
        for path in links:
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, target in links.items():
            path.symlink_to(target)
    except (tarfile.TarError, OSError, EOFError, KeyError, zlib.error) as error:
        raise RenderError(f"its archive cannot be unpacked: {error}") from None
