"""What an app's helmfile or kustomization may read: its repository, and what its programs need."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping

from manifest_fixups.argocd._sidecar.settings import Sidecar
from manifest_fixups.render._credentials.authorities import ARGOCD_CERTIFICATES
from manifest_fixups.render._credentials.git_helper import (
    ARGOCD_ASKPASS,
    ARGOCD_KNOWN_HOSTS,
    INHERITED_SSH,
)
from manifest_fixups.render._credentials.mounted import Secret
from manifest_fixups.render._run.stand_ins import INSTALLED_IN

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
