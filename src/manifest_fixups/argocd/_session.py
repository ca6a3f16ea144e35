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
    with credentials_environment() as changes:
        changes[DEADLINE] = f"{time.monotonic() + seconds} {seconds}"
        before = {name: os.environ.get(name) for name in changes}
        try:
            _change_environment(changes)
            yield
        finally:
            _change_environment(before)


def _change_environment(changes: dict[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
