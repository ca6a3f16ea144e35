"""The scripts that stand in for Helm."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from manifest_fixups.render._credentials import HELM_HELPER
from manifest_fixups.render._helm_helper import REAL_HELM
from manifest_fixups.render._process import Environment
from manifest_fixups.render._scratch import scratch_folder


@contextmanager
def runnable(name: str) -> Iterator[str]:
    """The installed script if it may run, since a temporary folder may be mounted noexec."""
    script = os.path.join(os.path.dirname(__file__), name)
    if os.access(script, os.X_OK):
        yield script
        return
    with scratch_folder() as scratch:
        os.chmod(copy := shutil.copy(script, scratch), 0o700)
        yield copy


@contextmanager
def helm_with_logins(helm: str, env: Environment | None) -> Iterator[tuple[str, Environment]]:
    """What to run for Helm, and in what environment, so that it gets the mounted credentials."""
    if HELM_HELPER not in os.environ:
        yield helm, env or {}
        return
    with runnable("helm-login") as script:
        yield script, {**(env or {}), REAL_HELM: helm}
