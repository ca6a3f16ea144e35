"""The environment in which git and Helm get each mounted credential, and only for its own URL."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._run.credentials import (
    APP_REPOSITORY,
    ARGOCD_ASKPASS,
    FOLDER,
    INHERITED_SSH,
    Secret,
    argocd_certificates,
    mounted_secrets,
    parse_address,
)
from manifest_fixups.render._run.scratch import HELM_HELPER, PYTHON, python_program

ARGOCD_FOLDER = "MANIFEST_FIXUPS_ARGOCD_FOLDER"

_DEFAULT_ARGOCD_FOLDER = "/var/run/argocd"


def read_credentials(environ: Mapping[str, str]) -> list[Secret]:
    try:
        return mounted_secrets(environ)
    except OSError as error:
        problem = f"cannot read the credentials: {error.strerror}"
        raise ConfigError(problem, file=environ[FOLDER]) from None


def credentials_variables(
    secrets: list[Secret], environ: Mapping[str, str]
) -> dict[str, str | None]:
    """Return the variables that give git and Helm the credentials. None of them is secret."""
    added = _git_variables([secret for secret in secrets if not secret.is_for_helm], environ)
    if secrets:
        added[FOLDER] = os.path.abspath(environ[FOLDER])
    if any(secret.is_for_helm for secret in secrets) or argocd_certificates():
        added[PYTHON] = sys.executable
        added[HELM_HELPER] = python_program("manifest_fixups.render._helm.login")
    return added


def _git_variables(secrets: list[Secret], environ: Mapping[str, str]) -> dict[str, str | None]:
    added: dict[str, str | None] = {"GIT_TERMINAL_PROMPT": "0"}
    addresses = [address for secret in secrets if (address := secret.address)]
    own = parse_address(environ.get(APP_REPOSITORY, ""))
    askpass = environ.get("GIT_ASKPASS")
    if askpass and (askpass == "argocd" or environ.get("ARGOCD_GIT_ASKPASS_NONCE")):
        added["GIT_ASKPASS"] = _find_askpass(askpass, environ)
        if own:
            added |= {"GIT_ASKPASS": "", ARGOCD_ASKPASS: added["GIT_ASKPASS"]}
            addresses.append(own)
    # git runs both commands through a shell. They hold nothing but this package's paths.
    command = shlex.join(
        [
            sys.executable,
            "-I",
            "-c",
            python_program("manifest_fixups.render._run.git_login"),
        ]
    )
    config = [(f"http.https://{f.name}.sslCAInfo", str(f)) for f in argocd_certificates()]
    for secret in secrets:
        if secret.authority and (address := secret.address) and address.scheme == "https":
            config.append((f"http.{address.origin}.sslCAInfo", secret.authority))
    if config and (everywhere := environ.get("GIT_SSL_CAINFO")):
        # As a variable, it would win over the authorities of single hosts.
        config.append(("http.sslCAInfo", everywhere))
        added["GIT_SSL_CAINFO"] = None
    for origin in sorted(
        {address.origin for address in addresses if address.scheme.startswith("http")}
    ):
        # The empty entry drops other helpers, because `store` would write the password to disk.
        settings = (("helper", ""), ("helper", f"!{command} credential"), ("useHttpPath", "true"))
        config += [(f"credential.{origin}.{key}", value) for key, value in settings]
    for number, (key, value) in enumerate(config, int(environ.get("GIT_CONFIG_COUNT") or 0)):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        added["GIT_CONFIG_COUNT"] = str(number + 1)
    inherited_ssh = environ.get("GIT_SSH_COMMAND", "")
    if any(
        address.scheme == "ssh"
        for address in [*addresses, *([own] if own and inherited_ssh else [])]
    ):
        added |= {"GIT_SSH_COMMAND": f"{command} ssh", "GIT_SSH_VARIANT": "ssh"}
        added[INHERITED_SSH] = inherited_ssh
    return added


def _find_askpass(name: str, environ: Mapping[str, str]) -> str:
    """Find the program that answers git's prompts, which a sidecar has outside its PATH."""
    folder = environ.get(ARGOCD_FOLDER) or _DEFAULT_ARGOCD_FOLDER
    mounted = (f"{folder}/argocd", f"{folder}/argocd-cmp-server")
    candidates = (*mounted, name) if name == "argocd" else (name, *mounted)
    found = (shutil.which(candidate, path=environ.get("PATH")) for candidate in candidates)
    return next(filter(None, found), name)
