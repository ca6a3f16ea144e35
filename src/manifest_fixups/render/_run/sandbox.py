"""What a renderer, and every program that it starts, may read, write and run."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._run.credentials import (
    ARGOCD_ASKPASS,
    ARGOCD_CERTIFICATES,
    ARGOCD_KNOWN_HOSTS,
    INHERITED_SSH,
)
from manifest_fixups.render._run.landlock import landlock_version

INSTALLED_IN = str(Path(__file__).parents[3])
_HERE = os.path.dirname(__file__)
# Every confined program starts through this, so it imports that one module and not its package.
_LANDLOCK = f"import sys; sys.path.append({_HERE!r}); import landlock; landlock.main(sys.argv[1:])"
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
class Sandbox:
    """The limits of a render. Make one with `Sandbox.open` or `Sandbox.confined_to`.

    Args:
        readable: The only files and folders that may be read, or None for all.
        writable: The only places that may be written to, where `programs` are limited.
        programs: The only files and folders whose programs may be started, or None for all.
        least_landlock: The version of Landlock from which the kernel enforces the limits, or None
            if it is not asked to. The first version forbids moving a file to another folder, which
            Helm, git and kustomize all do.
    """

    readable: tuple[str, ...] | None
    writable: tuple[str, ...]
    programs: tuple[str, ...] | None
    least_landlock: int | None

    @classmethod
    def open(cls) -> Sandbox:
        """Return the sandbox for trusted files, which limits nothing."""
        return cls(None, (), None, None)

    @classmethod
    def confined_to(cls, readable: Iterable[str], programs: Iterable[str] | None = None) -> Sandbox:
        """Return a sandbox that reads only the `readable` paths, and starts only `programs`."""
        return cls(tuple(readable), (), None if programs is None else tuple(programs), 2)

    @property
    def is_open(self) -> bool:
        return self.readable is None

    @property
    def limits_programs(self) -> bool:
        """Whether it is for a pull request's files, which may choose no program."""
        return self.programs is not None

    @property
    def is_enforced(self) -> bool:
        """Whether the kernel holds programs to its limits."""
        if self.least_landlock is None or sys.platform != "linux":
            return False
        return landlock_version() >= self.least_landlock

    @property
    def needs_checks(self) -> bool:
        """Whether the kernel leaves its limits to a renderer, which then checks the files first."""
        return not (self.is_open or self.is_enforced)

    def also_reading(self, *paths: str) -> Sandbox:
        return self if self.readable is None else replace(self, readable=(*self.readable, *paths))

    def also_writing(self, *folders: str) -> Sandbox:
        return replace(self.also_reading(*folders), writable=(*self.writable, *folders))

    def also_running(self, program: str) -> Sandbox:
        return self if self.programs is None else replace(self, programs=(*self.programs, program))

    def for_checked_renderers(self, *renderers: str | None) -> Sandbox:
        """Return the sandbox for the programs at these paths, whose files can be checked.

        What the user's own wrapper script starts cannot be foreseen, so it is left to the checks.
        """
        has_wrapper = any(path and _is_script(path) for path in renderers)
        return replace(self, least_landlock=None) if self.limits_programs and has_wrapper else self

    def for_unchecked_renderer(self) -> Sandbox:
        """Return the sandbox for a renderer that only the kernel can confine, or fail."""
        sandbox = self if self.is_open else replace(self, least_landlock=1)
        if sandbox.needs_checks:
            raise self.refusal("nothing can foresee what this app's files read")
        return sandbox

    def may_read(self, real_path: str) -> bool:
        if self.readable is None:
            return True
        roots = map(os.path.realpath, self.readable)
        return any(os.path.commonpath([root, real_path]) == root for root in roots)

    def refusal(self, problem: str, file: str | None = None) -> ConfigError:
        """Return the error for files that only the kernel could hold to the limits."""
        remedy = "set MANIFEST_FIXUPS_READABLE=/ if you trust every app"
        if self.limits_programs:
            remedy = "pass --trust if you trust the author"
        message = f"{problem}, and this system has no Landlock to confine that"
        return ConfigError(f"{message}; use Linux 5.19 or newer, or {remedy}", file=file)

    def command(self, argv: Sequence[str]) -> Sequence[str]:
        """Return the command that runs `argv` within the limits."""
        if not self.is_enforced:
            return argv
        rights = list(self.readable or ())
        if self.programs is not None:
            rights += [f"run:{path}" for path in (*self.programs, _HERE)]
            rights += [f"write:{path}" for path in (*self.writable, os.devnull)]
        return [sys.executable, "-I", "-S", "-c", _LANDLOCK, *rights, "--", *argv]


def needed_paths(env: Mapping[str, str]) -> list[str]:
    """Return the paths of the system, and those named in `env`, that any renderer has to read."""
    paths = (*_SYSTEM, sys.prefix, sys.base_prefix, INSTALLED_IN, *_named_in(env))
    return list(dict.fromkeys(filter(os.path.isabs, paths)))


def files_named_in(command: str) -> Iterator[str]:
    """Yield each absolute path in a `command` or in flags that is an existing file."""
    return filter(os.path.isfile, re.findall(r"""(?<![\w.$-])/[^\s,'"]+""", command))


def _named_in(env: Mapping[str, str]) -> Iterator[str]:
    for name, value in env.items():
        if name in _NAMING_PATHS:
            yield from value.split(os.pathsep)
        elif _NAMING_FILES.fullmatch(name):
            yield from files_named_in(value)
    # A program that is installed below a prefix of its own has its libraries there too.
    for folder in env.get("PATH", "").split(os.pathsep):
        prefix, name = os.path.split(folder.rstrip("/"))
        if name == "bin":
            yield from (os.path.join(prefix, part) for part in ("lib", "libexec", "share", "ssl"))


def _is_script(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(2) == b"#!"
