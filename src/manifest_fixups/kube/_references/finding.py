"""Finds what an object names, and what it selects by labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, dig, mapping_at
from manifest_fixups.kube._api.kinds import Kind, group_kind, is_built_in, kind_name, parse_kind
from manifest_fixups.kube._pods.finding import POLICY_GROUPS, WITH_VALUES, pod_spec_paths
from manifest_fixups.kube._references.built_in_kinds import BUILT_IN_KINDS, IN_A_POD
from manifest_fixups.kube._references.custom_kinds import CERTS, CUSTOM_KINDS
from manifest_fixups.kube._references.finders import (
    Finder,
    LabelReference,
    Name,
    Ref,
    Reference,
    Selects,
    Site,
    below,
)
from manifest_fixups.kube._references.shapes import guessed_references

BY_KIND = BUILT_IN_KINDS | CUSTOM_KINDS

_QUALIFIED = "{namespace}/{name}"
# Any object may have these annotations.
IN_ANNOTATIONS = below(
    "metadata/annotations",
    Name(f"{CERTS}~1inject-ca-from", f"Certificate.{CERTS}", spelling=_QUALIFIED),
    Name(f"{CERTS}~1inject-ca-from-secret", "Secret", spelling=_QUALIFIED),
    Name(f"{CERTS}~1issuer", f"Issuer.{CERTS}", "optional"),
    Name(f"{CERTS}~1cluster-issuer", f"ClusterIssuer.{CERTS}"),
    Name("kubernetes.io~1service-account.name", "ServiceAccount"),
    Name("service.beta.openshift.io~1serving-cert-secret-name", "Secret", "made"),
    *(
        Name(f"nginx.ingress.kubernetes.io~1{key}", "Secret", spelling=spelling)
        for key in ("auth-secret", "auth-tls-secret", "proxy-ssl-secret")
        for spelling in (_QUALIFIED, "{name}")
    ),
)


def references(body: JsonObject) -> list[Reference]:
    """Return the objects that the object `body` names."""
    found: dict[tuple[JsonPath, Kind], Reference] = {}
    for finder, site in _sites(body):
        for reference in finder.find(site):
            if not _names_an_action(site):
                found.setdefault((reference.path, reference.group_kind), reference)
    kind = group_kind(body)
    if not (is_built_in(*kind) or kind[0].endswith(POLICY_GROUPS)):
        known = {path for path, _ in found}
        for guess in guessed_references(body, _home_of_guesses(body)):
            if guess.path not in known:
                found.setdefault((guess.path, guess.group_kind), guess)
    return list(found.values())


def _names_an_action(site: Site) -> bool:
    """Say whether a backend's name is that of an annotation, as AWS's load balancer has it."""
    port = site.holder.get("port") or site.holder.get("servicePort")
    return port in ("use-annotation", {"name": "use-annotation"})


def _home_of_guesses(body: JsonObject) -> str | None:
    """Return the namespace in which the names in a chart's values are looked up."""
    spec = mapping_at(body, "spec") if group_kind(body) in WITH_VALUES else {}
    target = mapping_at(spec, "destination").get("namespace") or spec.get("targetNamespace")
    return str(target or mapping_at(body, "metadata").get("namespace") or "") or None


def label_references(body: JsonObject) -> list[LabelReference]:
    """Return the selectors with which the object `body` chooses others by their labels."""
    return [
        LabelReference(*parse_kind(finder.kind), site.value, site.path)
        for finder, site in _sites(body)
        if isinstance(finder, Selects) and isinstance(site.value, dict)
    ]


@cache
def parts_with_references(kind: Kind) -> list[tuple[str, ...]]:
    """Return the fields that hold all references of a `kind` that has no pods."""
    return [("metadata",), *_parts(_finders_of(kind))]


@cache
def parts_that_need_a_namespace(kind: Kind) -> list[tuple[str, ...]]:
    finders = _finders_of(kind)
    return _parts(f for f in finders if isinstance(f, Ref) and f.namespace == "required")


@cache
def parts_that_select(kind: Kind, selected: frozenset[Kind]) -> list[tuple[str, ...]]:
    finders = _finders_of(kind)
    return _parts(f for f in finders if isinstance(f, Selects) and parse_kind(f.kind) in selected)


def _parts(finders: Iterable[Finder]) -> list[tuple[str, ...]]:
    """Return the top-level fields, or those of `spec`, that some `finders` look at."""
    return sorted({s[:2] if s[0] == "spec" else s[:1] for s in map(_steps_of, finders)})


def _finders_of(kind: Kind) -> tuple[Finder, ...]:
    return BY_KIND.get(kind_name(kind), ())


def _steps_of(finder: Finder) -> tuple[str, ...]:
    return tuple(step.replace("~1", "/") for step in finder.path.split("/"))


class _Branch:
    """Finders by their paths, so that one walk over an object serves all of them."""

    def __init__(self) -> None:
        self.children: dict[str, _Branch] = {}
        self.finders: list[Finder] = []


@cache
def _tree(kind: Kind | None) -> _Branch:
    """Return the finders of a kind, or with None those of a pod spec."""
    root = _Branch()
    for finder in IN_A_POD if kind is None else (*_finders_of(kind), *IN_ANNOTATIONS):
        branch = root
        for step in _steps_of(finder):
            branch = branch.children.setdefault(step, _Branch())
        branch.finders.append(finder)
    return root


def _sites(body: JsonObject) -> Iterator[tuple[Finder, Site]]:
    home = str(mapping_at(body, "metadata").get("namespace") or "") or None
    starts = [(_tree(None), path) for path in pod_spec_paths(body)]
    for tree, start in [*starts, (_tree(group_kind(body)), ())]:
        for finder, path, value in _walk(tree, dig(body, start), start):
            yield finder, Site(body, home, path, value)


def _walk(
    branch: _Branch, value: JsonValue, path: JsonPath
) -> Iterator[tuple[Finder, JsonPath, JsonValue]]:
    for finder in branch.finders:
        yield finder, path, value
    if isinstance(value, dict):
        for key, child in branch.children.items():
            if key in value:
                yield from _walk(child, value[key], (*path, key))
    elif isinstance(value, list) and "*" in branch.children:
        for index, item in enumerate(value):
            yield from _walk(branch.children["*"], item, (*path, index))
