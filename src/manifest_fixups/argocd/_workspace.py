"""The folders that a render writes to. A sidecar may have only a temporary one."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.argocd._options import Options
from manifest_fixups.argocd._request import Request, expand
from manifest_fixups.render._process import deadline_for
from manifest_fixups.render._scratch import memory_file, scratch_folder

_HOMES = ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME")
# Helm writes the passwords that it is given into these two, which are below its config folder.
_LOGIN_FILES = {
    "HELM_REPOSITORY_CONFIG": "repositories.yaml",
    "HELM_REGISTRY_CONFIG": "registry/config.json",
}


@contextmanager
def render_environment(request: Request, keep_logins: bool = False) -> Iterator[dict[str, str]]:
    """Variables for the renderer. The app's home lasts from init to generate, and is locked.

    What Helm logs in to is forgotten afterwards, unless `keep_logins` is set.
    """
    with ExitStack() as stack:
        home = stack.enter_context(_locked_home(request))
        scratch = Path(stack.enter_context(scratch_folder()))
        folders = {name: _operators(name) or str(home / name.lower()) for name in _HOMES}
        # helmfile never looks again at what it has cached, so a branch would stay as it once was.
        folders["HELMFILE_CACHE_HOME"] = _operators("HELMFILE_CACHE_HOME") or str(scratch / "cache")
        for name, file in () if keep_logins else _LOGIN_FILES.items():
            stored = Path(os.environ.get(name) or Path(folders["HELM_CONFIG_HOME"], file))
            empty = b"{}" if stored.suffix == ".json" else b""
            copy = stack.enter_context(
                memory_file(stored.read_bytes() if stored.is_file() else empty)
            )
            # Helm needs a folder around the file, for its lock.
            folders[name] = str(scratch / os.path.basename(file))
            os.symlink(copy, folders[name])
        seen = request.variables if request.renderer == "helmfile" else {}
        yield {**seen, **folders, "HOME": str(home)}


def _operators(name: str) -> str:
    return expand(os.environ.get(name, ""), os.environ)


@contextmanager
def _locked_home(request: Request) -> Iterator[Path]:
    name = hashlib.sha256(os.fsencode(request.app.instance_name or "")).hexdigest()[:32]
    home = Path(tempfile.gettempdir(), f"manifest-fixups-{os.getuid()}", name)
    try:
        for folder in (home.parent, home):
            folder.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(home, os.O_RDONLY)
    except OSError as error:
        raise RenderError(f"cannot be created: {error.strerror}", file=str(home)) from None
    try:
        _wait_for(lock, request.sidecar.timeout)
        yield home
    finally:
        os.close(lock)


def _wait_for(lock: int, timeout: float) -> None:
    deadline, limit = deadline_for(timeout)
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise RenderError(
                    f"another render of this app did not end within {limit}"
                ) from None
            time.sleep(0.02)


@contextmanager
def inline_helmfile(options: Options) -> Iterator[list[str]]:
    """Flags that name it. As in argo-cd-helmfile, it lies one folder below the app's."""
    if not (text := options.helmfile_helmfile):
        yield []
        return
    own = HELMFILES if options.helmfile_helmfile_strategy == "INCLUDE" else ()
    # A template is rendered before there is a .Release, so text that names one is meant as it is.
    is_plain = re.search(r"(?<!`)\{\{[^`}]*\.Release\.", text)
    try:
        with tempfile.TemporaryDirectory(prefix=".helmfile-", dir=".") as folder:
            for name in filter(os.path.exists, own):
                if os.path.isdir(name):
                    shutil.copytree(name, folder, dirs_exist_ok=True, symlinks=True)
                else:
                    shutil.copy(name, folder)
            # The "~" makes it the last file that helmfile reads.
            name = "~inline.yaml" if is_plain else "~inline.yaml.gotmpl"
            Path(folder, name).write_bytes(os.fsencode(text))
            yield [f"--file={folder}"]
    except OSError as error:
        raise RenderError(f"the inline helmfile cannot be written: {error.strerror}") from None
