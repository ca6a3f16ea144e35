"""Reads the table of references: what an object names, and what it selects by labels."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at, values_at
from manifest_fixups.kube._api import (
    NAMESPACE,
    Kind,
    group_kind,
    is_known_cluster_scoped,
    kind_name,
    parse_kind,
)
from manifest_fixups.kube._pods import pod_spec_paths
from manifest_fixups.kube._references.built_in_links import (
    NAMED_IN_RULES,
    POD_LINKS,
    RESOURCE_NAMES,
)
from manifest_fixups.kube._references.links import Link
from manifest_fixups.kube._references.table import ANNOTATION_LINKS, LINKS

# Every namespace has this label, so a selector on it names namespaces.
_NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"


@dataclass(frozen=True)
class Reference:
    """One object's mention of another, which has this `group`, `kind`, `name` and `namespace`.

    `namespace` is the one that the reference gives, or else the referring object's own, and None
    for a cluster-scoped kind. `path` leads to the string with the name. An `optional` object need
    not exist.
    """

    group: str
    kind: str
    name: str
    namespace: str | None
    path: JsonPath
    optional: bool
    _link: Link = field(repr=False, compare=False)
    _namespace_is_written: bool = field(repr=False, compare=False)

    @property
    def group_kind(self) -> Kind:
        """The group and the kind, as `Resource.group_kind` gives them."""
        return self.group, self.kind

    @property
    def is_local(self) -> bool:
        """Whether it gives no namespace, and so follows the referring object wherever that goes."""
        return not self._namespace_is_written

    @property
    def lacks_namespace(self) -> bool:
        """Whether the API server would refuse it, because it has to give a namespace."""
        return self._link.needs_namespace and not self._namespace_is_written

    @property
    def is_mounted(self) -> bool:
        """Whether a pod sees the object's content, as files or as variables."""
        return self._link.mounted

    @property
    def makes(self) -> bool:
        """Whether a controller makes the object, as cert-manager makes a Certificate's Secret."""
        return self._link.makes

    def point_to(self, body: JsonObject, *, name: str, namespace: str | None) -> bool:
        """Change the referring `body`, so that this reference means `name` in `namespace`.

        Returns False if the field has no place for another namespace. The name is set either way.
        """
        holder, link = dig(body, self.path[:-1]), self._link
        if name != self.name or "{namespace}" in link.spelling:
            holder[self.path[-1]] = link.spelling.format(name=name, namespace=namespace)
        if link.namespace and namespace != self.namespace:
            holder["namespace"] = namespace
        return namespace == self.namespace or link.namespace or "{namespace}" in link.spelling


@dataclass(frozen=True)
class LabelReference:
    """The label `selector` at `path`, which chooses objects of this `group` and `kind`."""

    group: str
    kind: str
    selector: JsonObject
    path: JsonPath


def references(body: JsonObject) -> list[Reference]:
    """The objects that the object `body` names."""
    own = mapping_at(body, "metadata").get("namespace")
    found: dict[tuple[JsonPath, Kind], Reference] = {}
    for link, path, value in _linked_values(body):
        for reference in _read(body, link, path, value, str(own) if own else None):
            found.setdefault((reference.path, reference.group_kind), reference)
    return list(found.values())


def label_references(body: JsonObject) -> list[LabelReference]:
    """The selectors with which the object `body` chooses others by their top-level labels."""
    return [
        LabelReference(*parse_kind(link.kind), value, path)
        for link, path, value in _linked_values(body)
        if link.by_labels and isinstance(value, dict)
    ]


@cache
def links_of(kind: Kind) -> tuple[Link, ...]:
    """The kind's own links, without those of annotations and pods."""
    return LINKS.get(kind_name(kind), ())


def steps_of(link: Link) -> tuple[str, ...]:
    return tuple(step.replace("~1", "/") for step in link.path.split("/"))


class _Branch:
    """Links by their paths, so that one walk over an object finds all of them."""

    def __init__(self) -> None:
        self.children: dict[str, _Branch] = {}
        self.links: list[Link] = []


@cache
def _tree(kind: Kind | None) -> _Branch:
    """The links of a kind, or with None those of a pod spec."""
    root = _Branch()
    for link in POD_LINKS if kind is None else (*links_of(kind), *ANNOTATION_LINKS):
        branch = root
        for step in steps_of(link):
            branch = branch.children.setdefault(step, _Branch())
        branch.links.append(link)
    return root


def _linked_values(body: JsonObject) -> Iterator[tuple[Link, JsonPath, JsonValue]]:
    for path in pod_spec_paths(body):
        yield from _walk(_tree(None), dig(body, path), path)
    yield from _walk(_tree(group_kind(body)), body, ())


def _walk(
    branch: _Branch, value: JsonValue, path: JsonPath
) -> Iterator[tuple[Link, JsonPath, JsonValue]]:
    for link in branch.links:
        yield link, path, value
    if isinstance(value, dict):
        for key, child in branch.children.items():
            if key in value:
                yield from _walk(child, value[key], (*path, key))
    elif isinstance(value, list) and "*" in branch.children:
        for index, item in enumerate(value):
            yield from _walk(branch.children["*"], item, (*path, index))


def _read(
    body: JsonObject, link: Link, path: JsonPath, value: JsonValue, own: str | None
) -> Iterator[Reference]:
    if link.by_labels:
        if link.kind == "Namespace":
            yield from _namespaces_selected_by_name(value, path)
        return
    parts = _parser(link.spelling).fullmatch(value) if isinstance(value, str) else None
    if not parts:
        return
    beside = mapping_at(dig(body, path[:-1]))
    written = parts.groupdict().get("namespace") or (link.namespace and beside.get("namespace"))
    namespace = str(written) if written else None if link.needs_namespace else own
    optional = link.optional or link.makes or beside.get("optional") is True
    kinds = _kinds_in_rule(dig(body, path[:-2])) if link is RESOURCE_NAMES else _kinds(link, beside)
    for kind in kinds:
        home = None if is_known_cluster_scoped(kind) else namespace
        yield Reference(*kind, parts["name"], home, path, optional, link, bool(written))


@cache
def _parser(spelling: str) -> re.Pattern[str]:
    return re.compile(spelling.format(namespace="(?P<namespace>[^/:]+)", name="(?P<name>.+)"), re.S)


def _kinds(link: Link, beside: JsonObject) -> list[Kind]:
    group, kind = parse_kind(link.kind)
    if link.typed:
        kind = beside.get("kind") or kind
        version = beside.get("apiVersion")
        given = version.rpartition("/")[0] if isinstance(version, str) and version else None
        groups = (beside.get("apiGroup") or None, beside.get("group"), given, group)
        group = next(each for each in groups if isinstance(each, str))
    # A binding's users and groups are no objects.
    is_object = isinstance(kind, str) and kind not in ("", "User", "Group")
    return [("" if group == "core" else group, kind)] if is_object else []


def _kinds_in_rule(rule: JsonObject) -> list[Kind]:
    plurals = {str(plural).partition("/")[0] for _, plural in values_at(rule, ("resources", "*"))}
    return [parse_kind(kind) for plural, kind in NAMED_IN_RULES.items() if plural in plurals]


def _namespaces_selected_by_name(selector: JsonValue, start: JsonPath) -> Iterator[Reference]:
    found = list(values_at(selector, ("matchLabels", _NAMESPACE_NAME_LABEL), start))
    for path, term in values_at(selector, ("matchExpressions", "*"), start):
        if mapping_at(term).get("key") == _NAMESPACE_NAME_LABEL:
            found += values_at(term, ("values", "*"), path)
    for path, name in found:
        if isinstance(name, str):
            yield Reference(*NAMESPACE, name, None, path, True, Link("", "Namespace"), False)
