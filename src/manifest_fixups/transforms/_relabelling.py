"""Sets one label on many objects, so that every selector of the stream selects what it did."""

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, dig
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.analysis._selectors import SelectorByLabel, selectors_by_label

# A selector of any other kind also reaches objects that are not in the stream, such as the pods of
# a workload, or the monitors and roles of other apps. Those would keep the former value.
_SELECTED_IN_THE_STREAM = ("Service", "Ingress")


def relabel(manifest: Manifest, resources: list[Resource], key: str, value: str) -> None:
    """A selector follows the label where that is safe. Elsewhere its objects keep their label."""
    changing = {each.key: each for each in resources}
    kinds = {each.group_kind for each in resources}
    selectors = list(selectors_by_label(manifest, key, kinds))
    while True:
        disturbed = [(each, _disturbed(each, changing, key, value)) for each in selectors]
        following = [selector for selector, objects in disturbed if objects]
        stuck = [
            (selector, objects)
            for selector, objects in disturbed
            if objects and not _can_follow(selector, changing, key, value)
        ]
        if not stuck:
            break
        # An object that keeps its label may keep another selector from following, so look again.
        for selector, objects in stuck:
            for each in objects:
                if changing.pop(each.key, None):
                    manifest.note(each, f"keeps its {key}, by which {selector.owner} selects")
    for resource in changing.values():
        resource.set_label(key, value)
        manifest.note(resource, f"{key} set to {value}")
    for selector in following:
        with selector.owner.edit() as body:
            _ask_for(dig(body, selector.reference.path), key, value)
        manifest.note(selector.owner, f"its selector follows {key}")


def _is_selected(selector: SelectorByLabel, key: str, value: str | None) -> bool:
    labels = {} if value is None else {key: value}
    return all(each.holds(labels) for each in selector.on_label)


def _disturbed(
    selector: SelectorByLabel, changing: dict[int, Resource], key: str, value: str
) -> list[Resource]:
    """The objects that it would lose or gain."""
    afterwards = _is_selected(selector, key, value)
    return [
        each
        for each in selector.candidates
        if each.key in changing and _is_selected(selector, key, each.labels.get(key)) != afterwards
    ]


def _can_follow(
    selector: SelectorByLabel, changing: dict[int, Resource], key: str, value: str
) -> bool:
    """Whether it selects the very same objects once it asks for `value`."""
    first, *more = selector.on_label
    asks_for_one_value = not more and first.operator == "In" and len(first.values) == 1
    if not asks_for_one_value or selector.reference.kind not in _SELECTED_IN_THE_STREAM:
        return False
    if dig(selector.owner.get(*selector.reference.path[:-1]), ("namespaceSelector", "any")):
        return False
    return all(
        _is_selected(selector, key, each.labels.get(key))
        == (each.key in changing or each.labels.get(key) == value)
        for each in selector.candidates
    )


def _ask_for(selector: JsonObject, key: str, value: str) -> None:
    for labels in (selector, kube.mapping_at(selector, "matchLabels")):
        if key in labels:
            labels[key] = value
    for term in kube.mappings_at(selector, ("matchExpressions", "*")):
        if term.get("key") == key:
            term["values"] = [value]
