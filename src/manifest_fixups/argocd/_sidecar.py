"""What the sidecar's operator decides, and the guards that keep an Application out of that."""

from __future__ import annotations

import json
import math
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from manifest_fixups._errors import ConfigError, FixupError, InputError
from manifest_fixups._model import Manifest, dumps, loads
from manifest_fixups.argocd._credentials import credentials_variables, read_credentials
from manifest_fixups.options import suggestion
from manifest_fixups.render._run.context import Context, Deadline
from manifest_fixups.render._run.credentials import ARGOCD_CERTIFICATES, Secret
from manifest_fixups.render._run.git_login import ARGOCD_ASKPASS, ARGOCD_KNOWN_HOSTS, INHERITED_SSH
from manifest_fixups.render._run.process import DEFAULT_TIMEOUT, find_program, run
from manifest_fixups.render._run.scratch import INSTALLED_IN
from manifest_fixups.render._run.watchdog import watching_children
from manifest_fixups.transforms.checksums import refresh_checksums

# Argo CD kills a plugin after 60 seconds, which include sending it the repository. Failing first
# lets us say which program was slow.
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
    r"|SOPS_.*(EXEC|CMD)|GNUPGHOME|KUBECONFIG"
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
    # what Argo CD and the operator tell us
    r"|MANIFEST_FIXUPS_.*|ARGOCD_(APP_|ENV_|ASK_PASS|BINARY|GIT_).*"
)
_OPERATORS_FLAGS = re.compile(
    r"--(?:helm-binary|kustomize-binary|post-renderer|kubeconfig|registry-config"
    r"|repository-cache|repository-config|content-cache|output-dir|debug|log-level)|^-[hiq]*[bk]"
)
_IS_OPEN = "MANIFEST_FIXUPS_INTERNAL_SESSION"
_ADVICE = "to allow more, raise Argo CD's timeout and set MANIFEST_FIXUPS_TIMEOUT"
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64"),
    *("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"),
    *("/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/localtime", "/etc/gitconfig"),
    *("/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf"),
    *("/etc/services", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf"),
    *("/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates", "/etc/crypto-policies"),
    *("/etc/ssh/ssh_config", "/etc/ssh/ssh_config.d", "/etc/ssh/ssh_known_hosts"),
    *(str(ARGOCD_CERTIFICATES), str(ARGOCD_KNOWN_HOSTS)),
)
# The values of these variables are paths, or lists of them, that the programs cannot do without.
_NAMING_PATHS = (
    *("PATH", "HELM_PLUGINS", "HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE"),
    *("KUSTOMIZE_PLUGIN_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CERT"),
    *("GIT_SSL_KEY", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_ASKPASS", ARGOCD_ASKPASS),
)
# These are commands and flags, among whose words the operator or Argo CD may name a file.
_NAMING_FILES = re.compile(
    rf"HELM_TEMPLATE_OPTIONS|HELMFILE_(GLOBAL|TEMPLATE)_OPTIONS|GIT_CONFIG_VALUE_\d+"
    rf"|GIT_SSH_COMMAND|{INHERITED_SSH}"
)


@dataclass(frozen=True)
class Sidecar:
    helm: str
    helmfile: str
    kustomize: str
    kustomize_options: list[str]
    filters: list[list[str]]
    allows_inline_helmfile: bool
    allows_init_script: bool
    timeout: float  # This is for each program.
    time_budget: float  # This is for all of them together.
    jobs: int | None
    cache: str | None
    readable: list[str]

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
            helm=environ.get("HELM_BINARY") or "helm",
            helmfile=environ.get("HELMFILE_BINARY") or "helmfile",
            kustomize=environ.get("KUSTOMIZE_BINARY") or "kustomize",
            kustomize_options=environ.get("MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS", "").split(),
            filters=_filters(environ.get("MANIFEST_FIXUPS_FILTERS") or "[]"),
            allows_inline_helmfile=is_true(environ.get("MANIFEST_FIXUPS_ALLOW_INLINE_HELMFILE")),
            allows_init_script=is_true(environ.get("MANIFEST_FIXUPS_ALLOW_INIT_SCRIPT")),
            timeout=float(timeout),
            time_budget=math.inf if environ.get("MANIFEST_FIXUPS_TIMEOUT") else _TIME_BUDGET,
        )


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


def run_filters(manifest: Manifest, allow_empty: bool) -> Manifest:
    if not manifest:
        return manifest
    sidecar, filtered = Sidecar.from_environ(os.environ), manifest
    for argv in sidecar.filters:
        stage = f"the filter {os.path.basename(argv[0])}"
        program = find_program(argv[0], "a full path in MANIFEST_FIXUPS_FILTERS", Context.current())
        text = dumps(filtered).encode()
        output = run(
            stage, [program, *argv[1:]], Context.current(), stdin=text, timeout=sidecar.timeout
        ).stdout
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


def readable_paths(
    sidecar: Sidecar, env: Mapping[str, str], secrets: list[Secret]
) -> tuple[str, ...]:
    """Return what programs need to read beside the app's own folders.

    Args:
        sidecar: The operator's settings.
        env: The sidecar's environment, without the Application's variables.
        secrets: The mounted credentials, of which only the public parts can be read.
    """
    public = (f"{each.folder}/{key}" for each in secrets for key in ("ca.crt", "sshKnownHosts"))
    paths = (*_SYSTEM, *_programs(sidecar, env), *_named_in(env), *public, *sidecar.readable)
    return tuple(dict.fromkeys(filter(os.path.isabs, paths)))


def _programs(sidecar: Sidecar, env: Mapping[str, str]) -> Iterator[str]:
    yield from (sys.prefix, sys.base_prefix, INSTALLED_IN)
    for name in (sidecar.helm, sidecar.helmfile, sidecar.kustomize, "git", "ssh"):
        yield shutil.which(name, path=env.get("PATH")) or ""
    # A program that is installed below a prefix of its own has its libraries there too.
    for folder in env.get("PATH", "").split(os.pathsep):
        prefix, name = os.path.split(folder.rstrip("/"))
        if name == "bin":
            yield from (os.path.join(prefix, each) for each in ("lib", "libexec", "share", "ssl"))


def _named_in(env: Mapping[str, str]) -> Iterator[str]:
    for name, value in env.items():
        if name in _NAMING_PATHS:
            yield from value.split(os.pathsep)
        elif _NAMING_FILES.fullmatch(name):
            yield from filter(os.path.isfile, re.findall(r"""(?<![\w.$-])/[^\s,'"]+""", value))
