"""Reads the files of a chart as Helm finds them."""

import os
import stat
from collections.abc import Iterator

from manifest_fixups.render._run.context import Context

# A chart this large is probably a whole repository, most of which Helm ignores.
_MOST_FILES, MOST_BYTES = 5000, 64 << 20


def chart_files(chart: str, context: Context) -> Iterator[tuple[str, bytes]]:
    """Each file's relative path and content, in order. Raises OSError for too large a chart."""
    count = size = 0
    # Helm follows links too. A loop of them ends at the limit.
    for folder, folders, names in os.walk(chart, followlinks=True, onerror=_raise):
        folders.sort()
        count += 1 + len(names)
        if count > _MOST_FILES:
            raise OSError("the chart has too many files")
        for path in (os.path.join(folder, name) for name in sorted(names)):
            content = regular_file(path, context)
            size += len(content)
            if size > MOST_BYTES:
                raise OSError("the chart is too large")
            yield os.path.relpath(path, chart), content


def regular_file(path: str, context: Context) -> bytes:
    """Raises OSError for a pipe, a huge file, and one that the context's programs cannot read."""
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode) or found.st_size > MOST_BYTES:
        raise OSError("a pipe can be read only once, and a huge file is better left where it is")
    with open(path, "rb") as file:
        # The open file is asked where it is, because a link on its path could change meanwhile.
        sandbox = context.sandbox
        if sandbox.is_enforced and not sandbox.may_read(
            os.readlink(f"/proc/self/fd/{file.fileno()}")
        ):
            raise PermissionError(path)
        return file.read()


def _raise(error: OSError) -> None:
    raise error
