"""Which namespaces the original is in, and which ones stand for them in the preview."""

import re
from collections.abc import Sequence

from manifest_fixups import analysis, kube
from manifest_fixups._errors import TransformError
from manifest_fixups._model import Resource
from manifest_fixups.kube._pods import texts_of
from manifest_fixups.transforms.preview.names import prefixed

SYSTEM_NAMESPACES = kube.BUILT_IN_NAMESPACES - {"default"}


def written_home(resource: Resource) -> str | None:
    return resource.namespace or resource.origin.release_namespace


def new_homes(survey: analysis.Survey, objects: Sequence[Resource], preview: str) -> dict[str, str]:
    """The preview's namespace for each of the original's. `objects` are those to be copied."""
    namespaced = [each for each in objects if not survey.scopes[each.group_kind].cluster]
    homes = {written_home(each) for each in namespaced}
    declared = {each.name for each in objects if each.group_kind == kube.NAMESPACE}
    originals = {name for name in homes | declared if name} - {preview} - SYSTEM_NAMESPACES
    is_inferred = not originals
    originals = originals or _named_by_addresses(survey, namespaced) - {preview} - SYSTEM_NAMESPACES
    if len(originals) <= 1:
        return dict.fromkeys(originals, preview)
    if None in homes or is_inferred:
        problem = f"some objects have no namespace, and the stream names {len(originals)}"
        raise TransformError(f"{problem}; give the original's with -n, beside --preview")
    return {old: prefixed(preview, old) for old in sorted(originals)}


def _named_by_addresses(survey: analysis.Survey, objects: Sequence[Resource]) -> set[str]:
    """A chart may leave out its objects' namespace, and still write it where it refers to them."""
    own = {(each.kind, each.name) for each in objects}
    found = set()
    for resource in (each for each in survey if each.group_kind != kube.CRD):
        for each in survey.references(resource):
            if each.namespace and not each.is_local and (each.kind, each.name) in own:
                found.add(each.namespace)
        for text in (each for each in texts_of(survey.body(resource)) if ".svc" in each.value):
            addresses = re.findall(r"([a-z0-9-]{1,63})\.([a-z0-9-]{1,63})\.svc\b", text.value)
            found |= {namespace for name, namespace in addresses if ("Service", name) in own}
    return found
