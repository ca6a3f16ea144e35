"""The names and namespaces that the original's objects have in a preview."""

import hashlib
from collections.abc import Iterator, Sequence

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource
from manifest_fixups.kube._addresses import hosts_in, is_public_suffix
from manifest_fixups.kube._pods.texts import texts_of
from manifest_fixups.transforms._moving.implied import (
    namespaces_in_addresses,
    namespaces_in_references,
)
from manifest_fixups.transforms._moving.questions import Question

MARK = "manifest-fixups/preview"
SYSTEM_NAMESPACES = kube.BUILT_IN_NAMESPACES - {"default"}


def prefixed(preview: str, name: str, limit: int = 63) -> str:
    """Return a name with the preview's prefix. A long one is cut, and ends in a hash."""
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


def written_home(resource: Resource) -> str | None:
    return resource.namespace or resource.origin.release_namespace


def new_homes(survey: analysis.Survey, objects: Sequence[Resource], preview: str) -> dict[str, str]:
    """Return the preview's namespace for each of the original's that the `objects` are in."""
    namespaced = [
        resource for resource in objects if not survey.scopes[resource.group_kind].cluster
    ]
    homes = {written_home(resource) for resource in namespaced}
    declared = {resource.name for resource in objects if resource.group_kind == kube.NAMESPACE}
    originals = {name for name in homes | declared if name} - {preview} - SYSTEM_NAMESPACES
    is_inferred = not originals
    if is_inferred:
        # A chart may leave out its objects' namespace, and still write it where it refers to them.
        originals = namespaces_in_references(survey.manifest, namespaced)
        originals |= namespaces_in_addresses(survey.manifest, namespaced)
        originals -= {preview, *SYSTEM_NAMESPACES}
    if len(originals) <= 1:
        return dict.fromkeys(originals, preview)
    if None in homes or is_inferred:
        problem = f"some objects have no namespace, and the stream names {len(originals)}"
        raise TransformError(
            f"{problem}; give the original's with -n, or as `namespace:` in fixups.yaml"
        )
    return {old: prefixed(preview, old) for old in sorted(originals)}


def calls_to_other_namespaces(
    resource: Resource, body: JsonObject, preview: str
) -> Iterator[Question]:
    """Yield each address of `body` with a namespace, where any may be the unknown original's."""
    for text in (text for text in texts_of(body) if ".svc" in text.value):
        for address in (address for host in hosts_in(text) for address in host.addresses()):
            is_own = address.namespace in (preview, *SYSTEM_NAMESPACES) or "$" in address.namespace
            if address.domain and not is_own and address.service not in ("", "kubernetes"):
                reason = (
                    "calls a Service whose namespace may be the original's, which -n would tell"
                )
                yield Question.about(resource, text, reason, "previewShare")
