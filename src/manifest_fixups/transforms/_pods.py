"""The loop that every step on pods shares."""

from collections.abc import Callable, Iterable

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._model import Resource


def edit_pod_holders(
    resources: Iterable[Resource], change: Callable[[Resource, JsonObject], None]
) -> None:
    """Call `change` with the open body of each resource that may hold a pod."""
    for resource in resources:
        if kube.may_hold_pods(resource.group_kind):
            with resource.edit() as body:
                change(resource, body)
