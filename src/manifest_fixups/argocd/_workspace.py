"""The folders that a render writes to. A sidecar may have only a temporary one."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.argocd._request import Request, expand
from manifest_fixups.render._git import git_environment

_HOMES = ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELMFILE_CACHE_HOME")


@contextmanager
def render_environment(request: Request) -> Iterator[dict[str, str | None]]:
    """Variables for the renderer. The app's home lasts from init to generate, and is locked."""
    name = hashlib.sha256(os.fsencode(request.app.instance_name or "")).hexdigest()[:32]
    home = Path(tempfile.gettempdir(), f"manifest-fixups-{os.getuid()}", name)
    try:
        for folder in (home.parent, home):
            folder.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(home, os.O_RDONLY)
    except OSError as error:
        raise RenderError(f"cannot be created: {error.strerror}", file=str(home)) from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        homes = {
            n: expand(os.environ.get(n, ""), os.environ) or str(home / n.lower()) for n in _HOMES
        }
        seen = request.variables if request.renderer == "helmfile" else {}
        yield {**seen, **homes, "HOME": str(home), **git_environment(os.environ)}
    finally:
        os.close(lock)


@contextmanager
def inline_helmfile(text: str, include_own: bool) -> Iterator[list[str]]:
    """Flags that name it. As in argo-cd-helmfile, it lies one folder below the app's."""
    if not text:
        yield []
        return
    try:
        with tempfile.TemporaryDirectory(prefix=".helmfile-", dir=".") as folder:
            for name in filter(os.path.exists, HELMFILES if include_own else ()):
                if os.path.isdir(name):
                    shutil.copytree(name, folder, dirs_exist_ok=True, symlinks=True)
                else:
                    shutil.copy(name, folder)
            Path(folder, "~inline.yaml").write_bytes(os.fsencode(text))  # sorts last
            yield [f"--file={folder}"]
    except OSError as error:
        raise RenderError(f"the inline helmfile cannot be written: {error.strerror}") from None
