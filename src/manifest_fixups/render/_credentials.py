"""The environment in which git and Helm get each mounted credential, and only for its own URL."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import manifest_fixups
from manifest_fixups._errors import ConfigError
from manifest_fixups.render._git_helper import APP_REPOSITORY, ARGOCD_ASKPASS, INHERITED_SSH
from manifest_fixups.render._scratch import scratch_folder
from manifest_fixups.render._secrets import FOLDER, Secret, mounted_secrets, parse_address

ARGOCD_FOLDER = "MANIFEST_FIXUPS_ARGOCD_FOLDER"
HELM_HELPER = "MANIFEST_FIXUPS_INTERNAL_HELM_HELPER"

_DEFAULT_ARGOCD_FOLDER = "/var/run/argocd"
_ARGOCD_CERTIFICATES = Path("/app/config/tls")  # It holds a file for each host.
_CA_KEY = "ca.crt"


@contextmanager
def credentials_environment() -> Iterator[dict[str, str | None]]:
    """What to change in this process's environment, where None removes. None of it is secret."""
    try:
        secrets = mounted_secrets()
        for_git = [secret for secret in secrets if not secret.is_for_helm]
    except OSError as error:
        problem = f"cannot read the credentials: {error.strerror}"
        raise ConfigError(problem, file=os.environ[FOLDER]) from None
    added = _git_variables(for_git)
    if secrets:
        added[FOLDER] = os.path.abspath(os.environ[FOLDER])
    if len(for_git) < len(secrets):
        added["MANIFEST_FIXUPS_INTERNAL_PYTHON"] = sys.executable
        added[HELM_HELPER] = _program_for("_helm_helper")
    authorities = [secret.folder / _CA_KEY for secret in secrets if secret.read(_CA_KEY)]
    authorities += _argocd_certificates()
    if not authorities:
        yield added
        return
    # Helm, helmfile and kustomize trust every certificate in these folders, beside the system's.
    with scratch_folder() as folder:
        for number, authority in enumerate(authorities):
            shutil.copy(authority, f"{folder}/{number}.crt")
        system = os.environ.get("SSL_CERT_DIR") or "/etc/ssl/certs"
        yield added | {"SSL_CERT_DIR": f"{system}:{folder}"}


def _git_variables(secrets: list[Secret]) -> dict[str, str | None]:
    added: dict[str, str | None] = {"GIT_TERMINAL_PROMPT": "0"}
    environ = os.environ
    addresses = [address for secret in secrets if (address := secret.address)]
    own = parse_address(environ.get(APP_REPOSITORY, ""))
    askpass = environ.get("GIT_ASKPASS")
    if askpass and (askpass == "argocd" or environ.get("ARGOCD_GIT_ASKPASS_NONCE")):
        added["GIT_ASKPASS"] = _find_askpass(askpass)
        if own:
            added |= {"GIT_ASKPASS": "", ARGOCD_ASKPASS: added["GIT_ASKPASS"]}
            addresses.append(own)
    # git runs both commands through a shell. They hold nothing but our own paths.
    command = shlex.join([sys.executable, "-I", "-c", _program_for("_git_helper")])
    config = [(f"http.https://{f.name}.sslCAInfo", str(f)) for f in _argocd_certificates()]
    for secret in secrets:
        if secret.read(_CA_KEY) and (address := secret.address) and address.scheme == "https":
            config.append((f"http.{address.origin}.sslCAInfo", str(secret.folder / _CA_KEY)))
    if config and (everywhere := environ.get("GIT_SSL_CAINFO")):
        # As a variable, it would win over the authorities of single hosts.
        config.append(("http.sslCAInfo", everywhere))
        added["GIT_SSL_CAINFO"] = None
    for origin in sorted({each.origin for each in addresses if each.scheme.startswith("http")}):
        # The empty entry drops other helpers, because `store` would write the password to disk.
        settings = (("helper", ""), ("helper", f"!{command} credential"), ("useHttpPath", "true"))
        config += [(f"credential.{origin}.{key}", value) for key, value in settings]
    for number, (key, value) in enumerate(config, int(environ.get("GIT_CONFIG_COUNT") or 0)):
        added |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        added["GIT_CONFIG_COUNT"] = str(number + 1)
    inherited_ssh = environ.get("GIT_SSH_COMMAND", "")
    if any(
        each.scheme == "ssh" for each in [*addresses, *([own] if own and inherited_ssh else [])]
    ):
        added |= {"GIT_SSH_COMMAND": f"{command} ssh", "GIT_SSH_VARIANT": "ssh"}
        added[INHERITED_SSH] = inherited_ssh
    return added


def _program_for(module: str) -> str:
    """For `python -I -c`, which imports nothing from the current folder, and so from no app."""
    installed_in = str(Path(manifest_fixups.__file__).parents[1])
    return (
        f"import sys; sys.path.insert(0, {installed_in!r});"
        f" from manifest_fixups.render.{module} import main; sys.exit(main(sys.argv[1:]))"
    )


def _argocd_certificates() -> list[Path]:
    return sorted(file for file in _ARGOCD_CERTIFICATES.glob("[!.]*") if file.is_file())


def _find_askpass(name: str) -> str:
    """Argo CD is one program under many names, and a sidecar gets it outside PATH."""
    folder = os.environ.get(ARGOCD_FOLDER) or _DEFAULT_ARGOCD_FOLDER
    mounted = (f"{folder}/argocd", f"{folder}/argocd-cmp-server")
    candidates = (*mounted, name) if name == "argocd" else (name, *mounted)
    return next(filter(None, map(shutil.which, candidates)), name)
