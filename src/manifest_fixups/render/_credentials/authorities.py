"""The private certificate authorities. Each is trusted for its own repository or host alone."""

from pathlib import Path

from manifest_fixups.render._credentials.mounted import Address, Secret

ARGOCD_CERTIFICATES = Path("/app/config/tls")  # It holds a file for each host.


def argocd_certificates() -> list[Path]:
    return sorted(file for file in ARGOCD_CERTIFICATES.glob("[!.]*") if file.is_file())


def authority_for(address: Address | None, secret: Secret | None) -> str | None:
    """The file of the address's credential, or else the one that Argo CD has for its host."""
    if secret and secret.authority:
        return secret.authority
    files = (file for file in argocd_certificates() if address and file.name == address.host)
    return next(map(str, files), None)
