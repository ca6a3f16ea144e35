"""Changes the values by which others would take a preview's object for the original."""

import re
from collections.abc import Mapping, Sequence

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, dig
from manifest_fixups._model import Resource
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms.preview.homes import SYSTEM_NAMESPACES
from manifest_fixups.transforms.preview.names import prefixed

_CONTROLLER_FIELDS = {"IngressClass": "controller", "GatewayClass": "controllerName"}


def part_pod_labels(objects: Sequence[Resource], preview: str) -> None:
    """Pods that stay in kube-system are within reach of the original's selectors."""
    neighbours = [each for each in objects if each.namespace in SYSTEM_NAMESPACES]
    labels = {
        (key, value)
        for each in neighbours
        if kube.is_workload(each.group_kind)
        for key, value in kube.mapping_at(each.read(), "spec", "selector", "matchLabels").items()
        if isinstance(value, str)
    }
    for resource in objects if labels else ():
        with resource.edit() as body:
            for text in list(texts_of(body)):
                if (_label_key(body, text), text.value) in labels and (
                    resource.namespace in SYSTEM_NAMESPACES or _looks_into_system(body, text)
                ):
                    text.set(body, prefixed(preview, text.value))


def _looks_into_system(body: JsonObject, text: Text) -> bool:
    """A monitor's or a network policy's selector has one for namespaces beside it."""
    depth = next((i for i, step in enumerate(text.path) if step in ("selector", "podSelector")), 0)
    namespaces = str(dig(body, (*text.path[:depth], "namespaceSelector")))
    return any(each in namespaces for each in SYSTEM_NAMESPACES)


def part_namespace_labels(objects: Sequence[Resource], homes: Mapping[str, str]) -> None:
    """A label such as `name: prod` is how the original's network policies know their namespace."""
    formers = {new: old for old, new in homes.items()}
    labels = {
        (key, value)
        for each in objects
        if each.group_kind == kube.NAMESPACE
        for key, value in each.labels.items()
        if value == formers.get(each.name) and re.split("[./]", key)[-1] in ("name", "namespace")
    }
    for resource in objects if labels else ():
        with resource.edit() as body:
            for text in list(texts_of(body)):
                is_of_a_namespace = resource.kind == "Namespace" or "namespaceSelector" in text.path
                if is_of_a_namespace and (_label_key(body, text), text.value) in labels:
                    text.set(body, homes[text.value])


def part_controllers(objects: Sequence[Resource], preview: str) -> None:
    """A controller serves every class that names it, the original's too."""
    classes = [each for each in objects if each.kind in _CONTROLLER_FIELDS]
    names = [each.get("spec", _CONTROLLER_FIELDS[each.kind]) for each in classes]
    renamed = set()
    for workload in (each for each in objects if classes and kube.is_workload(each.group_kind)):
        with workload.edit() as body:
            for text in list(texts_of(body)):
                if text.sort in ("flag", "variable") and text.value in names:
                    text.set(body, f"{text.value}-{preview}")
                    renamed.add(text.value)
    for each, name in zip(classes, names, strict=True):
        if isinstance(name, str) and name in renamed:
            with each.edit() as body:
                body["spec"][_CONTROLLER_FIELDS[each.kind]] = f"{name}-{preview}"


def _label_key(body: JsonObject, text: Text) -> str | None:
    """The key of the label whose value the text is, in a mapping or in a selector's expression."""
    if text.path[-4:-3] == ("matchExpressions",) and text.name == "values":
        return str(dig(body, (*text.path[:-2], "key")))
    return text.name if text.path[-2:-1] in (("labels",), ("matchLabels",), ("selector",)) else None
