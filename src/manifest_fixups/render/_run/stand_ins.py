"""The scripts that stand in for Helm."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.scratch import scratch_folder

INSTALLED_IN = str(Path(__file__).parents[3])
PYTHON = "MANIFEST_FIXUPS_INTERNAL_PYTHON"
HELM_HELPER = "MANIFEST_FIXUPS_INTERNAL_HELM_HELPER"
REAL_HELM = "MANIFEST_FIXUPS_INTERNAL_REAL_HELM"


def python_program(module: str) -> str:
    """Runs a module's `main` under `python -I -c`, which imports nothing from an app's folder."""
    return (
        f"import sys; sys.path.insert(0, {INSTALLED_IN!r});"
        f" from {module} import main; sys.exit(main(sys.argv[1:]))"
    )


@contextmanager
def runnable(name: str, context: Context) -> Iterator[str]:
    """The installed script if it may run, since a temporary folder may be mounted noexec."""
    script = os.path.join(os.path.dirname(__file__), name)
    if os.access(script, os.X_OK):
        yield script
        return
    with scratch_folder(context) as scratch:
        os.chmod(copy := shutil.copy(script, scratch), 0o700)
        yield copy


@contextmanager
def helm_with_logins(helm: str, context: Context) -> Iterator[tuple[str, Context]]:
    """What to run for Helm, and in what context, so that it gets the mounted credentials."""
    if HELM_HELPER not in context.env:
        yield helm, context
        return
    with runnable("helm-login", context) as script:
        yield script, context.with_env({REAL_HELM: helm})
