"""Refuses a stream in which one object would replace another."""

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._apply import HELM_FILENAME, is_local_config


def refuse_rivals(manifest: Manifest) -> None:
    """Equal copies, and a hook beside its twin for other events, get a warning instead."""
    seen: dict[object, list[Resource]] = {}
    for resource in manifest:
        earlier = seen.setdefault((resource.group_kind, resource.namespace, resource.name), [])
        if earlier and resource.name:
            _compare(manifest, resource, earlier)
        earlier.append(resource)


def _compare(manifest: Manifest, resource: Resource, earlier: list[Resource]) -> None:
    if any(is_local_config(each.annotations) for each in (resource, *earlier)):
        return
    applied_together = [each for each in earlier if _share_an_event(each, resource)]
    twin = (applied_together or earlier)[0]
    place = f" at {twin.origin.place}" if twin.origin.place else ""
    problem = f"has the same identity as {twin}{place}"
    if applied_together and _without_bookkeeping(twin) != _without_bookkeeping(resource):
        # A kind has one definition in a cluster, whatever it is called.
        steps = "drop one" if resource.group_kind == kube.CRD else "drop or rename one"
        raise resource.error(f"{problem}, and differs, so it would replace it; {steps} with a step")
    manifest.warn(f"{problem}; both stay, and the last one applied wins", resource)


def _share_an_event(one: Resource, other: Resource) -> bool:
    return bool(set(one.hooks) & set(other.hooks)) or not (one.hooks or other.hooks)


def _without_bookkeeping(resource: Resource) -> Resource:
    bare = resource.copy()
    bare.remove_annotation(HELM_FILENAME)
    return bare
