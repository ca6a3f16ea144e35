"""Gives git and Helm the mounted credentials, each for its own URL."""

from typing import TYPE_CHECKING

from manifest_fixups._lazy import lazy_exports

if TYPE_CHECKING:
    from .authorities import ARGOCD_CERTIFICATES
    from .git_helper import ARGOCD_ASKPASS, ARGOCD_KNOWN_HOSTS, INHERITED_SSH
    from .mounted import Secret
    from .secret_server import serving_secrets
    from .variables import credentials_variables, read_credentials
else:
    __getattr__, __dir__ = lazy_exports(__name__)
