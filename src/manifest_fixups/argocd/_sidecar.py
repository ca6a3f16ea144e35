"""What the sidecar's operator decides, and the guards that keep an Application out of that."""

from __future__ import annotations

import json
import math
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from manifest_fixups._errors import ConfigError, FixupError, InputError
from manifest_fixups._model import Manifest, dumps, loads
from manifest_fixups.argocd._credentials import credentials_variables, read_credentials
from manifest_fixups.options import suggestion
from manifest_fixups.render._run.context import (
    DEFAULT_TIMEOUT,
    PLUGIN_DEADLINE,
    Context,
    Deadline,
    Programs,
)
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.sandbox import Sandbox, needed_paths
from manifest_fixups.transforms.checksums import refresh_checksums

# Argo CD kills a plugin after 60 seconds, which include sending it the repository. Failing first
# lets the plugin say which program was slow.
_TIME_BUDGET = 50.0
_PREFIX = "MANIFEST_FIXUPS_"
_OURS = [
    _PREFIX + name
    for name in (
        *("ALLOW_INIT_SCRIPT", "ALLOW_INLINE_HELMFILE", "ARGOCD_FOLDER", "CACHE", "FILTERS"),
        *("GIT_CREDENTIALS", "JOBS", "KUSTOMIZE_OPTIONS", "READABLE", "TIMEOUT", "TRACEBACK"),
    )
]
_OPERATORS_VARIABLES = re.compile(
    # programs, and where they are looked for
    r"PATH|HOME|TMPDIR|XDG_.*|(HELM|HELMFILE|KUSTOMIZE)_(.*_)?(BIN|BINARY|HOME)|KUSTOMIZE_PLUGIN.*"
    r"|SOPS_.*(EXEC|CMD)|GNUPGHOME|KUBECONFIG|JSONNET_(BINARY|PATH)"
    # Helm's and helmfile's folders, plugins and safety switches
    r"|HELM_(PLUGINS?|REGISTRY_CONFIG|REPOSITORY_(CACHE|CONFIG)|CONTENT_CACHE|NAMESPACE|DEBUG)"
    r"|HELM_(PLUGIN_|KUBE|DRIVER|SECRETS_|GIT_).*|HELMFILE_(TEMPDIR|NAMESPACE|(EN|DIS)ABLE_.*)"
    # A debug log shows decrypted values to everyone who can see the app.
    r"|HELMFILE_(DEBUG|LOG_LEVEL)"
    # git, and where it connects
    r"|GIT_.*|SSH_.*|(?i:(https?|all|no)_proxy)|SSL_CERT_.*|CURL_.*|OPENSSL_.*"
    # shells, loaders and interpreters
    r"|BASH.*|SHELL|SHELLOPTS|IFS|PS4|CDPATH|GLOBIGNORE|ZDOTDIR|PROMPT_COMMAND"
    r"|LD_.*|DYLD_.*|GCONV_PATH|GLIBC_TUNABLES|LOCPATH|NLSPATH|PYTHON.*|PERL5.*|NODE_OPTIONS"
    # what Argo CD and the operator tell the plugin
    r"|MANIFEST_FIXUPS_.*|ARGOCD_(APP_|ENV_|ASK_PASS|BINARY|GIT_).*"
)
_OPERATORS_FLAGS = re.compile(
    r"--(?:helm-binary|kustomize-binary|post-renderer|kubeconfig|registry-config"
    r"|repository-cache|repository-config|content-cache|output-dir|debug|log-level)|^-[hiq]*[bk]"
)
_ADVICE = "to allow more, raise Argo CD's timeout and set MANIFEST_FIXUPS_TIMEOUT"


@dataclass(frozen=True)
class Sidecar:
    """The operator's settings. `time_budget` is the seconds for all programs together."""

    programs: Programs
    kustomize_options: Sequence[str]
    filters: list[list[str]]
    allows_inline_helmfile: bool
    allows_init_script: bool
    time_budget: float
    jobs: int | None
    cache: str | None
    readable: list[str]
    helmfile_args: Sequence[str] = ()

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> Sidecar:
        for name in environ:
            if (
                name.startswith(_PREFIX)
                and not name.startswith(f"{_PREFIX}INTERNAL_")
                and name not in _OURS
            ):
                raise ConfigError(f"the sidecar sets an unknown {name}; {suggestion(name, _OURS)}")
        timeout = environ.get("MANIFEST_FIXUPS_TIMEOUT") or str(DEFAULT_TIMEOUT)
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", timeout):
            raise ConfigError("MANIFEST_FIXUPS_TIMEOUT must be a number of seconds")
        jobs, cache = environ.get("MANIFEST_FIXUPS_JOBS"), environ.get("MANIFEST_FIXUPS_CACHE")
        if jobs and not re.fullmatch("[1-9][0-9]{0,3}", jobs):
            raise ConfigError("MANIFEST_FIXUPS_JOBS must be a number, at least 1")
        if cache and not cache.startswith("/"):
            # A relative folder would be in the app's repository, which could bring entries along.
            raise ConfigError("MANIFEST_FIXUPS_CACHE must be an absolute path")
        readable = [path for path in environ.get("MANIFEST_FIXUPS_READABLE", "").split(":") if path]
        if not all(path.startswith("/") for path in readable):
            raise ConfigError("MANIFEST_FIXUPS_READABLE must be absolute paths, joined by ':'")
        return cls(
            readable=readable,
            jobs=int(jobs) if jobs else None,
            cache=cache or None,
            programs=Programs(
                helm=environ.get("HELM_BINARY") or "helm",
                helmfile=environ.get("HELMFILE_BINARY") or "helmfile",
                kustomize=environ.get("KUSTOMIZE_BINARY") or "kustomize",
                jsonnet=environ.get("JSONNET_BINARY") or "jsonnet",
                timeout=float(timeout),
            ),
            kustomize_options=environ.get("MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS", "").split(),
            filters=_filters(environ.get("MANIFEST_FIXUPS_FILTERS") or "[]"),
            allows_inline_helmfile=is_true(environ.get("MANIFEST_FIXUPS_ALLOW_INLINE_HELMFILE")),
            allows_init_script=is_true(environ.get("MANIFEST_FIXUPS_ALLOW_INIT_SCRIPT")),
            time_budget=math.inf if environ.get("MANIFEST_FIXUPS_TIMEOUT") else _TIME_BUDGET,
        )

    def context(self, start: Context) -> Context:
        """Return the `start` with the sidecar's programs, credentials and deadline."""
        context = start.replace(programs=self.programs)
        if PLUGIN_DEADLINE in context.env:  # `sidecar_session` has set the rest.
            return context
        name = f"the plugin's timeout of {self.time_budget:g} s ({_ADVICE})"
        context = context.with_env(
            credentials_variables(read_credentials(context.env), context.env)
        )
        return context.with_deadline(Deadline(time.monotonic() + self.time_budget, name))

    def sandbox(self, context: Context) -> Sandbox:
        """Return the sandbox of its renderers, to which each render adds its own folders."""
        # Sidecars run on Linux. Anywhere else this is a developer's trial, with their own files.
        if "/" in self.readable or sys.platform != "linux":
            return Sandbox.open()
        folders = (secret.folder for secret in read_credentials(context.env))
        public = [f"{folder}/{key}" for folder in folders for key in ("ca.crt", "sshKnownHosts")]
        programs = context.installed("git", "ssh")
        return Sandbox.confined_to([*needed_paths(context.env), *programs, *public, *self.readable])


def is_true(text: str | None) -> bool:
    return (text or "").lower() in ("true", "yes", "1")


def refuse_operators_variables(names: Iterable[str]) -> None:
    if name := min(filter(_OPERATORS_VARIABLES.fullmatch, names), default=None):
        raise ConfigError(f"an Application may not set {name!r}; only the sidecar's operator can")


def refuse_operators_flags(setting: str, words: list[str]) -> None:
    for word in words:
        if flag := _OPERATORS_FLAGS.search(word):
            problem = f"an Application may not pass {flag[0]} in {setting}"
            raise ConfigError(f"{problem}; only the sidecar's operator can")


def _filters(text: str) -> list[list[str]]:
    try:
        filters = json.loads(text)
    except ValueError:
        filters = None
    if isinstance(filters, list) and all(
        argv and isinstance(argv, list) and all(isinstance(word, str) for word in argv)
        for argv in filters
    ):
        return filters
    example = '[["argocd-vault-plugin", "generate", "-"]]'
    raise ConfigError(f"MANIFEST_FIXUPS_FILTERS must be JSON argument lists, such as {example}")


@contextmanager
def sidecar_session() -> Iterator[None]:
    """Put the sidecar's credentials and deadline into this process's environment for a while.

    A plugin's own code then has them, whether it calls a renderer of this package or `subprocess`.
    """
    before = dict(os.environ)
    context = Sidecar.from_environ(before).context(Context.of_user())
    try:
        _set_environment(context.env)
        yield
    finally:
        _set_environment(before)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


def run_filters(manifest: Manifest, allow_empty: bool) -> Manifest:
    if not manifest:
        return manifest
    sidecar, filtered = Sidecar.from_environ(os.environ), manifest
    context = sidecar.context(Context.of_user())
    for argv in sidecar.filters:
        stage = f"the filter {os.path.basename(argv[0])}"
        program = context.find_program(argv[0], "a full path in MANIFEST_FIXUPS_FILTERS")
        output = run(stage, [program, *argv[1:]], context, stdin=dumps(filtered).encode()).stdout
        try:
            filtered = loads(output, allow_empty=True)
        except InputError as error:
            # No line, object or template is named, because a filter may put secrets anywhere.
            problem = error.message.partition(" (from ")[0]
            raise FixupError(f"{stage} printed no valid stream: {problem}") from None
        refuse_empty(filtered, stage, allow_empty)
    if filtered is not manifest:
        refresh_checksums(manifest, filtered)
    return filtered


def refuse_empty(manifest: Manifest, stage: str, allow_empty: bool) -> None:
    if not manifest and not allow_empty:
        problem = f"{stage} gave no object, and Argo CD would prune the whole app"
        raise InputError(f"{problem}; set the parameter allow-empty if that is meant")
