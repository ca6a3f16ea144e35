"""Writes a folder with one file for each object, whole or not at all."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from manifest_fixups._errors import OutputError
from manifest_fixups._model.dumping import dumps
from manifest_fixups._model.folder_names import FILE_NAME, file_names
from manifest_fixups._model.resource import Resource

RECORD = ".manifest-fixups-files"
_HEADING = (
    "# These files are written by manifest-fixups, which removes them when their objects go.\n"
)


def dump_folder(resources: Iterable[Resource], folder: str | os.PathLike[str]) -> None:
    """Write each of `resources` to a file of its own in `folder`.

    The files of an earlier call that are no longer needed are removed, and no others. An unchanged
    file is not touched, and after a failure the folder is as it was.
    """
    files = {name: dumps([each]).encode() for name, each in file_names(resources)}
    files[RECORD] = (_HEADING + "".join(f"{name}\n" for name in sorted(files))).encode()
    try:
        _replace_files(Path(folder), files)
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror}", file=os.fspath(folder)) from None


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    record = folder / RECORD
    listed = record.read_text("utf-8-sig", "replace").split() if record.exists() else []
    ours = {RECORD, *filter(FILE_NAME.fullmatch, listed)}
    changed = [name for name, text in files.items() if not _holds(folder / name, text)]
    for path in (folder / name for name in changed if name not in ours):
        if os.path.lexists(path):
            problem = "was not written by manifest-fixups, and is in the way; move it"
            raise OutputError(problem, file=str(path))
    leaving = [n for n in sorted(ours - files.keys()) + changed if os.path.lexists(folder / n)]
    for path in (folder / name for name in leaving if (folder / name).is_dir()):
        raise OutputError("is a folder, where a file should be; move it", file=str(path))
    if changed or leaving:
        with ExitStack() as undo_folders:
            for each in reversed([p for p in (folder, *folder.parents) if not p.exists()]):
                each.mkdir()
                undo_folders.callback(each.rmdir)
            _swap(folder, leaving, {name: files[name] for name in changed})
            undo_folders.pop_all()


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _swap(folder: Path, leaving: list[str], coming: dict[str, bytes]) -> None:
    """Everything is written aside first. Then come only renames, each of which can be undone."""
    with (
        tempfile.TemporaryDirectory(prefix=".manifest-fixups-", dir=folder) as aside,
        ExitStack() as undo,
    ):
        for name, content in coming.items():
            Path(aside, f"new-{name}").write_bytes(content)
        moves = [(folder / name, Path(aside, f"old-{name}")) for name in leaving]
        for source, target in moves + [
            (Path(aside, f"new-{name}"), folder / name) for name in coming
        ]:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
