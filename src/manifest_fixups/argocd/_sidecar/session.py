"""What every plugin's programs get from the sidecar: its credentials, and a deadline."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from manifest_fixups.argocd._sidecar.settings import Sidecar
from manifest_fixups.render._credentials import credentials_variables, read_credentials
from manifest_fixups.render._run import Context, Deadline

_IS_OPEN = "MANIFEST_FIXUPS_INTERNAL_SESSION"
_ADVICE = "to allow more, raise Argo CD's timeout and set MANIFEST_FIXUPS_TIMEOUT"


@contextmanager
def sidecar_session() -> Iterator[None]:
    """Changes this process's environment, so that a plugin's own `subprocess` calls gain too."""
    if _IS_OPEN in os.environ:
        yield
        return
    seconds = Sidecar.from_environ(os.environ).time_budget
    deadline = Deadline(
        time.monotonic() + seconds, f"the plugin's timeout of {seconds:g} s ({_ADVICE})"
    )
    secrets = read_credentials(os.environ)
    changes = {**credentials_variables(secrets, os.environ), _IS_OPEN: "true"}
    before = {name: os.environ.get(name) for name in changes}
    hidden = tuple(each.read(key) for each in secrets for key in ("password", "sshPrivateKey"))
    try:
        _change_environment(changes)
        with Context(os.environ, deadline=deadline, secrets=hidden).active():
            yield
    finally:
        _change_environment(before)


def _change_environment(changes: dict[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
