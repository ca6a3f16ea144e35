"""Writes a folder with one file for each object, whole or not at all."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from manifest_fixups._errors import OutputError
from manifest_fixups._model.output import dumps
from manifest_fixups._model.resource import Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube import CRD, is_built_in
from manifest_fixups.kube._api.secrets import plain_secret_values

FILE_NAME = re.compile(r"[a-z0-9_][-a-z0-9._]*\.yaml")
_LONGEST = 120
# A value that sops has encrypted, or that argocd-vault-plugin fills in, is meant to be committed.
_STAND_IN = re.compile(r"ENC\[.*\]|(?:<[^<>\s]+(?: \|[^<>]+)?>)*", re.DOTALL)
# Most workloads have the word too, but only as a key or as part of a name.
_SECRET_AS_A_KIND = re.compile(r"(?i)secret(?<![-_./]secret)(?![-\w:])")
RECORD = ".manifest-fixups-files"
_HEADING = (
    "# These files are written by manifest-fixups, which removes them when their objects go.\n"
)
_OWNER_ONLY = 0o600
_ASIDE = ".manifest-fixups-"


def file_names(resources: Iterable[Resource]) -> Iterator[tuple[str, Resource]]:
    """Yield each resource with its file's name, NAMESPACE_KIND_NAME.yaml, which is unique."""
    seen: Counter[str] = Counter()
    for resource in resources:
        kind = resource.kind.lower()
        # Events are the one kind that two built-in groups both serve.
        if resource.group and (kind == "event" or not is_built_in(*resource.group_kind)):
            kind += f".{resource.group}"
        name = resource.name or str(resource.get("metadata", "generateName") or "")
        parts = [resource.namespace or "", kind, name]
        safe = [re.sub(r"[^-a-z0-9.]|^[-.]|\.(?=\.)", "0", part.lower()) for part in parts]
        stem = "_".join(safe)
        if safe != parts or len(stem) > _LONGEST:
            stem = f"{stem[:_LONGEST]}_{hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]}"
        seen[stem] += 1
        number = f"__{seen[stem]}" if seen[stem] > 1 else ""
        yield f"{stem}{number}.yaml", resource


def holds_secret_values(resource: Resource) -> bool:
    """Say whether an object is or contains a Secret that has a real value."""
    may_have_one = _SECRET_AS_A_KIND.search(resource.text) or may_mention(
        resource.text, ["stringData"]
    )
    if resource.group_kind == CRD or not may_have_one:
        return False
    return not all(
        _STAND_IN.fullmatch(value.strip()) for value in plain_secret_values(resource.read())
    )


def _checkout_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def refuse_tracked(paths: Sequence[Path]) -> None:
    """Fail unless git ignores each of these files, or they are in no checkout."""
    for path in (Path(os.path.realpath(path)) for path in paths):
        if (checkout := _checkout_of(path)) and not _is_ignored(path, checkout):
            raise OutputError(
                "would put a Secret's values where git tracks them; drop the Secret with a step,"
                " list the file in .gitignore, or pass --with-secrets"
                " (in Python, with_secrets=True)",
                file=os.path.relpath(path),
            )


def _is_ignored(path: Path, checkout: Path) -> bool:
    with suppress(OSError):  # Without git, nothing is known to be ignored.
        argv = ["git", "-C", str(checkout), "check-ignore", "-q", "--", str(path)]
        return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    return False


def dump_folder(
    resources: Iterable[Resource], folder: str | os.PathLike[str], *, with_secrets: bool = False
) -> None:
    """Write each of `resources` to a file of its own in `folder`.

    The files of an earlier call that are no longer needed are removed, and no others. An unchanged
    file is not touched, and after a failure the folder is as it was. Only its owner can read the
    file of a Secret with values, which is an error where git would track it, unless `with_secrets`.
    """
    named = dict(file_names(resources))
    private = [name for name, resource in named.items() if holds_secret_values(resource)]
    if not with_secrets:
        refuse_tracked([Path(folder, name) for name in private])
    files = {name: dumps([resource]).encode() for name, resource in named.items()}
    try:
        _replace_files(Path(folder), files, private)
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror}", file=os.fspath(folder)) from None


def refuse_secrets_in_git(resources: Iterable[Resource], folder: str) -> None:
    """Fail where `dump_folder` would, so that a caller can check several folders first."""
    if not _checkout_of(Path(os.path.realpath(folder))):
        return
    named = file_names(resources)
    refuse_tracked(
        [Path(folder, name) for name, resource in named if holds_secret_values(resource)]
    )


def _replace_files(folder: Path, files: dict[str, bytes], private: Collection[str]) -> None:
    record = folder / RECORD
    listed = record.read_text("utf-8-sig", "replace").split() if record.exists() else []
    written = set(filter(FILE_NAME.fullmatch, listed))
    changed = [name for name, text in files.items() if not _holds(folder / name, text)]
    leaving = [name for name in sorted(written - files.keys()) if os.path.lexists(folder / name)]
    for path in (folder / name for name in (*changed, *leaving)):
        if path.name not in written and os.path.lexists(path):
            problem = "was not written by manifest-fixups, and is in the way; move it"
            raise OutputError(problem, file=str(path))
        if path.is_dir():
            raise OutputError("is a folder, where a file should be; move it", file=str(path))
    _remove_what_a_kill_left(folder)
    for name in set(private).difference(changed):
        (folder / name).chmod(_OWNER_ONLY)
    if not (changed or leaving) and _holds(record, _record_of(files)):
        return
    # The record lists the old and the new files until all is done, so a kill makes it forget none.
    steps = [
        (RECORD, _record_of(written | files.keys())),
        *((name, files[name]) for name in changed),
        *((name, None) for name in leaving),
        (RECORD, _record_of(files)),
    ]
    with ExitStack() as undo_folders:
        for missing in reversed([p for p in (folder, *folder.parents) if not p.exists()]):
            missing.mkdir()
            undo_folders.callback(missing.rmdir)
        _carry_out(folder, steps, set(private))
        undo_folders.pop_all()


def _record_of(names: Iterable[str]) -> bytes:
    return (_HEADING + "".join(f"{name}\n" for name in sorted(names))).encode()


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _remove_what_a_kill_left(folder: Path) -> None:
    for aside in folder.glob(f"{_ASIDE}*"):
        if re.fullmatch(r"\w{8}", aside.name.removeprefix(_ASIDE)) and aside.is_dir():
            shutil.rmtree(aside)


def _carry_out(folder: Path, steps: list[tuple[str, bytes | None]], private: set[str]) -> None:
    """Give each file its content, or with None remove it.

    Everything is written aside first. Then come only renames, each of which can be undone, and
    none of which leaves a file that stays missing for a moment.
    """
    with tempfile.TemporaryDirectory(prefix=_ASIDE, dir=folder) as aside, ExitStack() as undo:
        for number, (name, content) in enumerate(steps):
            if content is not None:
                Path(aside, f"new-{number}").write_bytes(content)
                if name in private:
                    Path(aside, f"new-{number}").chmod(_OWNER_ONLY)
                elif (folder / name).exists():
                    shutil.copymode(folder / name, Path(aside, f"new-{number}"))
        for number, (name, content) in enumerate(steps):
            path, backup = folder / name, Path(aside, f"old-{number}")
            if os.path.lexists(path):
                shutil.copy2(path, backup, follow_symlinks=False)
                undo.callback(backup.replace, path)
            else:
                undo.callback(path.unlink, missing_ok=True)
            if content is None:
                path.unlink()
            else:
                Path(aside, f"new-{number}").replace(path)
        undo.pop_all()
