"""What every plugin's programs get from the sidecar: its credentials, and a deadline."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from manifest_fixups.argocd._sidecar.settings import Sidecar
from manifest_fixups.render._credentials.variables import credentials_variables, read_credentials
from manifest_fixups.render._run.context import Context, Deadline
from manifest_fixups.render._run.watchdog import watching_children

_IS_OPEN = "MANIFEST_FIXUPS_INTERNAL_SESSION"
_ADVICE = "to allow more, raise Argo CD's timeout and set MANIFEST_FIXUPS_TIMEOUT"


def with_sidecar(context: Context) -> Context:
    """The context with the credentials and the deadline of the sidecar that its `env` describes."""
    if _IS_OPEN in context.env:
        return context
    seconds = Sidecar.from_environ(context.env).time_budget
    name = f"the plugin's timeout of {seconds:g} s ({_ADVICE})"
    secrets = read_credentials(context.env)
    hidden = tuple(each.read(key) for each in secrets for key in ("password", "sshPrivateKey"))
    context = context.with_env({**credentials_variables(secrets, context.env), _IS_OPEN: "true"})
    return context.replace(deadline=Deadline(time.monotonic() + seconds, name), secrets=hidden)


@contextmanager
def sidecar_session() -> Iterator[None]:
    """Changes this process's environment, so that a plugin's own `subprocess` calls gain too."""
    before, context = dict(os.environ), with_sidecar(Context.current())
    try:
        _set_environment(context.env)
        timeout = Sidecar.from_environ(context.env).timeout
        with context.replace(env=os.environ).active(), watching_children(context.deadline, timeout):
            yield
    finally:
        _set_environment(before)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
