"""The environment in which a renderer's git gets each credential, and only for its own URL."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Mapping

from manifest_fixups._errors import ConfigError
from manifest_fixups.render import _git_helper as helper

ARGOCD_FOLDER = "MANIFEST_FIXUPS_ARGOCD_FOLDER"
_DEFAULT_ARGOCD_FOLDER = "/var/run/argocd"


def git_environment(environ: Mapping[str, str]) -> dict[str, str | None]:
    """What to add to `environ`, which may hold Argo CD's credentials and a folder of others."""
    added: dict[str, str | None] = {"GIT_TERMINAL_PROMPT": "0"}
    addresses = _mounted(environ[helper.FOLDER]) if environ.get(helper.FOLDER) else []
    own = helper.parse_address(environ.get(helper.APP_REPOSITORY, ""))
    if askpass := environ.get("GIT_ASKPASS"):
        from_argocd = askpass == "argocd" or bool(environ.get("ARGOCD_GIT_ASKPASS_NONCE"))
        if from_argocd and own:
            added |= {"GIT_ASKPASS": "", helper.ARGOCD_ASKPASS: _find_askpass(askpass, environ)}
            addresses.append(own)
        elif from_argocd:
            added["GIT_ASKPASS"] = _find_askpass(askpass, environ)
    if addresses:
        added[helper.FOLDER] = environ.get(helper.FOLDER) and os.path.abspath(
            environ[helper.FOLDER]
        )
    # git runs both commands through a shell; they hold only our own paths.
    command = shlex.join([sys.executable, "-I", os.path.abspath(helper.__file__)])
    count = int(environ.get("GIT_CONFIG_COUNT") or 0)
    for origin in sorted({address.origin for address in addresses if address.scheme != "ssh"}):
        # The empty entry drops other helpers: `store` would write the password to disk.
        for key, value in (
            ("helper", ""),
            ("helper", f"!{command} credential"),
            ("useHttpPath", "true"),
        ):
            added[f"GIT_CONFIG_KEY_{count}"] = f"credential.{origin}.{key}"
            added[f"GIT_CONFIG_VALUE_{count}"] = value
            added["GIT_CONFIG_COUNT"] = str(count := count + 1)
    inherited_ssh = environ.get("GIT_SSH_COMMAND")
    if any(
        address.scheme == "ssh"
        for address in [*addresses, *([own] if own and inherited_ssh else [])]
    ):
        added |= {"GIT_SSH_COMMAND": f"{command} ssh", "GIT_SSH_VARIANT": "ssh"}
        added[helper.INHERITED_SSH] = inherited_ssh
    return added


def _find_askpass(name: str, environ: Mapping[str, str]) -> str:
    """Argo CD is one program under many names, and a sidecar gets it outside PATH."""
    folder = environ.get(ARGOCD_FOLDER) or _DEFAULT_ARGOCD_FOLDER
    mounted = (f"{folder}/argocd", f"{folder}/argocd-cmp-server")
    candidates = (*mounted, name) if name == "argocd" else (name, *mounted)
    return next(filter(None, (shutil.which(c, path=environ.get("PATH")) for c in candidates)), name)


def _mounted(folder: str) -> list[helper.Address]:
    addresses = []
    try:
        for secret in helper.git_secrets(folder):
            address = helper.parse_address(helper.read_key(secret, "url").strip())
            if address is None:
                raise ConfigError("url must be an http, https or ssh address", file=str(secret))
            needed = "sshPrivateKey" if address.scheme == "ssh" else "password"
            if not helper.read_key(secret, needed):
                problem = (
                    f"has no {needed}; only password and sshPrivateKey credentials are supported"
                )
                raise ConfigError(problem, file=str(secret))
            if "\n" in helper.read_key(secret, "username") + helper.read_key(secret, "password"):
                raise ConfigError("username and password must be one line each", file=str(secret))
            addresses.append(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not UTF-8")
        raise ConfigError(f"cannot read the git credentials: {cause}", file=folder) from None
    return addresses
