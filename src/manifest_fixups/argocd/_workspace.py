"""The folders that a render writes to. A sidecar may have only a temporary one."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups.argocd._credentials import read_credentials
from manifest_fixups.argocd._discovery import HELMFILES
from manifest_fixups.argocd._options import Options
from manifest_fixups.argocd._request import Request
from manifest_fixups.render._run.context import Context, Deadline
from manifest_fixups.render._run.credentials import serving_secrets
from manifest_fixups.render._run.scratch import memory_file, scratch_folder, temporary_root
from manifest_fixups.render._source import ENVSUBST_VARIABLE, expand_variables

_HOMES = ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME")
# Helm writes the passwords that it is given into these two, which are below its config folder.
_LOGIN_FILES = {
    "HELM_REPOSITORY_CONFIG": "repositories.yaml",
    "HELM_REGISTRY_CONFIG": "registry/config.json",
}


@contextmanager
def init_context(request: Request) -> Iterator[Context]:
    """Yield a context with the app's own home, which lasts from init to generate and is locked."""
    context = request.context
    with _locked_home(request) as home, scratch_folder() as scratch:
        folders = {name: _operators(name, context) or str(home / name.lower()) for name in _HOMES}
        # helmfile never looks again at what it has cached, so a branch would stay as it once was.
        cache = _operators("HELMFILE_CACHE_HOME", context)
        folders["HELMFILE_CACHE_HOME"] = cache or f"{scratch}/cache"
        seen = request.variables if request.renderer == "helmfile" else {}
        yield context.with_env({**seen, **folders, "HOME": str(home), "TMPDIR": scratch})


@contextmanager
def render_context(request: Request) -> Iterator[Context]:
    """Yield the context of the app's renderer. Helm's logins are forgotten after it."""
    with ExitStack() as stack:
        context = stack.enter_context(init_context(request))
        context = _with_logins_in_memory(context, stack)
        yield _with_own_folders(context, request, stack)


def _with_logins_in_memory(context: Context, stack: ExitStack) -> Context:
    for name, file in _LOGIN_FILES.items():
        stored = Path(context.env.get(name) or Path(context.env["HELM_CONFIG_HOME"], file))
        empty = b"{}" if stored.suffix == ".json" else b""
        copy = stack.enter_context(memory_file(stored.read_bytes() if stored.is_file() else empty))
        if copy.startswith("/proc/"):
            # A confined program cannot open this process's files by path, so it inherits them.
            descriptor = int(os.path.basename(copy))
            context = context.replace(descriptors=(*context.descriptors, descriptor))
            copy = f"/proc/self/fd/{descriptor}"
        # Helm needs a folder around the file, for its lock.
        link = os.path.join(context.env["TMPDIR"], os.path.basename(file))
        os.symlink(copy, link)
        context = context.with_env({name: link})
    return context


def _with_own_folders(context: Context, request: Request, stack: ExitStack) -> Context:
    """Return the `context` with a sandbox that has the app's repository and temporary folders."""
    if context.sandbox.is_open:
        return context
    folders = [context.env[name] for name in ("HOME", "TMPDIR", "HELMFILE_CACHE_HOME", *_HOMES)]
    for folder in folders:
        with suppress(OSError):  # Only what exists can be made readable.
            os.makedirs(folder, exist_ok=True)
    if secrets := read_credentials(request.context.env):
        context = context.with_env(stack.enter_context(serving_secrets(secrets)))
    sandbox = context.sandbox.also_writing(str(context.root), *folders)
    context = context.replace(sandbox=sandbox)
    # Helm fails on a kubeconfig that it cannot open, although it needs none to render.
    if not sandbox.may_read(os.path.realpath(context.env.get("KUBECONFIG", "/"))):
        context = context.with_env({"KUBECONFIG": None})
    return context


def _operators(name: str, context: Context) -> str:
    return expand_variables(context.env.get(name, ""), context.env, ENVSUBST_VARIABLE)


@contextmanager
def _locked_home(request: Request) -> Iterator[Path]:
    name = hashlib.sha256(os.fsencode(request.app.instance_name or "")).hexdigest()[:32]
    home = Path(temporary_root(), f"manifest-fixups-{os.getuid()}", name)
    try:
        for folder in (home.parent, home):
            folder.mkdir(mode=0o700, exist_ok=True)
        lock = os.open(home, os.O_RDONLY)
    except OSError as error:
        raise RenderError(f"cannot be created: {error.strerror}", file=str(home)) from None
    try:
        _wait_for(lock, request.context.next_deadline())
        yield home
    finally:
        os.close(lock)


def _wait_for(lock: int, deadline: Deadline) -> None:
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if deadline.has_passed:
                raise RenderError(
                    f"another render of this app did not end within {deadline.name}"
                ) from None
            time.sleep(0.02)


@contextmanager
def inline_helmfile(options: Options, context: Context) -> Iterator[list[str]]:
    """Write the inline helmfile into a subfolder, and yield the flags that name it."""
    if not (text := options.helmfile_helmfile):
        yield []
        return
    own = HELMFILES if options.helmfile_helmfile_strategy == "INCLUDE" else ()
    # A template is rendered before there is a .Release, so text that names one is meant as it is.
    is_plain = re.search(r"(?<!`)\{\{[^`}]*\.Release\.", text)
    # The name is among helmfile's arguments, by which the cache tells environments apart.
    folder_name = ".helmfile-" + hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
    folder = context.path(folder_name)
    try:
        with ExitStack() as stack:
            os.mkdir(folder)
            stack.callback(shutil.rmtree, folder)
            for path in filter(os.path.exists, map(context.confined, own)):
                if os.path.isdir(path):
                    shutil.copytree(path, folder, dirs_exist_ok=True, symlinks=True)
                else:
                    shutil.copy(path, folder)
            # The "~" makes it the last file that helmfile reads.
            name = "~inline.yaml" if is_plain else "~inline.yaml.gotmpl"
            Path(folder, name).write_bytes(os.fsencode(text))
            yield [f"--file={folder_name}"]
    except OSError as error:
        raise RenderError(f"the inline helmfile cannot be written: {error.strerror}") from None
