"""The names that things have in a preview."""

import hashlib

from manifest_fixups.kube._addresses import is_public_suffix

MARK = "manifest-fixups/preview"


def prefixed(preview: str, name: str, limit: int = 63) -> str:
    """A name that would be too long is cut, and ends in a hash so that it stays unique."""
    whole = f"{preview}-{name}"
    if len(whole) <= limit:
        return whole
    return f"{whole[: limit - 9].rstrip('-.')}-{hashlib.sha256(whole.encode()).hexdigest()[:8]}"


def host_in(preview: str, host: str) -> str:
    first, dot, domain = host.partition(".")
    if first == "*":
        return f"*.{preview}.{domain}"
    # A prefix on example.com would give a domain that someone else can own.
    is_a_whole_domain = domain and is_public_suffix(domain)
    return f"{preview}.{host}" if is_a_whole_domain else prefixed(preview, first) + dot + domain
