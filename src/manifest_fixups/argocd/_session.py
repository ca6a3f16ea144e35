"""What every plugin's programs get from the sidecar: its credentials, and a deadline."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from manifest_fixups.argocd._sidecar import Sidecar
from manifest_fixups.render._credentials import credentials_environment
from manifest_fixups.render._process import DEADLINE


@contextmanager
def sidecar_session() -> Iterator[None]:
    """Changes this process's environment, so that a plugin's own `subprocess` calls gain too."""
    if DEADLINE in os.environ:  # A session is open already.
        yield
        return
    seconds = Sidecar.from_environ(os.environ).time_budget
    before = dict(os.environ)
    with credentials_environment() as added:
        added[DEADLINE] = f"{time.monotonic() + seconds} {seconds}"
        try:
            os.environ.update(added)
            yield
        finally:
            for name in added:
                del os.environ[name]
            os.environ.update({name: before[name] for name in added if name in before})
