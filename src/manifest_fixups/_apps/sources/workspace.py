"""Where a renderer runs that writes to its files, or that the files can steer."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from manifest_fixups._apps.repos import copy_files
from manifest_fixups._apps.sources.job import Job
from manifest_fixups._errors import ConfigError
from manifest_fixups.argocd._sidecar import Sidecar, readable_paths
from manifest_fixups.render._run import Context, landlock_version, scratch_folder

# A helmfile can print any variable, and a CI job keeps its secrets in them.
_HARMLESS = re.compile(
    r"PATH|LANG|LC_.*|TZ|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)|(HELM|HELMFILE|KUSTOMIZE)_BINARY"
    r"|HELMFILE_(ENVIRONMENT|FILE_PATH|RENDER_YAML|UPGRADE_NOTICE_DISABLED)"
    r"|MANIFEST_FIXUPS_(TIMEOUT|JOBS)"
)
# The loader of programs and git's helpers are in these.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/libexec")


@contextmanager
def private_copy(job: Job, files: Iterable[str]) -> Iterator[Context]:
    """The context of the source's folder in a copy of these files, which no other render sees."""
    # Beside the other copies, its name is taken out of messages as theirs are.
    with tempfile.TemporaryDirectory(dir=os.path.dirname(job.tree.folder)) as root:
        copy_files(job.tree.folder, files, root)
        yield Context.current().replace(folder=os.path.normpath(f"{root}/{job.path}"), root=root)


def distrusted(context: Context, job: Job) -> Context:
    """Programs get no secret, and can start only the renderers and what our Helm shim needs."""
    _require_landlock()
    env = {name: value for name, value in context.env.items() if _HARMLESS.fullmatch(name)}
    given = job.setup.programs
    names = (given.helm, given.helmfile, given.kustomize, "/bin/sh", "grep", "git")
    found = filter(None, (shutil.which(name, path=env.get("PATH")) for name in names))
    return context.replace(env=env, programs=(*found, *_LIBRARIES))


@contextmanager
def confined_to_repository(context: Context, is_needed: bool) -> Iterator[Context]:
    if not is_needed:
        yield context
        return
    _require_landlock()
    shared = readable_paths(Sidecar.from_environ(context.env), context.env, [])
    with scratch_folder() as home:
        own = {name: None for name in context.env if re.match("XDG_|HELM_.*_HOME|KUBECONFIG", name)}
        context = context.with_env({**own, "HOME": home, "TMPDIR": home})
        yield context.replace(readable=shared and (str(context.root), home, *shared))


def _require_landlock() -> None:
    if sys.platform != "linux" or not landlock_version():
        raise ConfigError(
            "only Linux with Landlock can keep this app's files from reading others and running"
            " programs; if you trust their author, pass --trust"
        )
