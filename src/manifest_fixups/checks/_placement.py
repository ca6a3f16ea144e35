"""Rules about where objects go, and in what order."""

from __future__ import annotations

from functools import cache

from manifest_fixups._kube import known
from manifest_fixups._kube.names import is_placeholder
from manifest_fixups._kube.paths import mappings_at
from manifest_fixups._kube.references import REFERENCES
from manifest_fixups._kube.removed_apis import removal
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.scopes import kind_name
from manifest_fixups.checks._survey import Problems, Survey
from manifest_fixups.transforms._messages import located


def missing_namespace(survey: Survey) -> Problems:
    for resource in survey.manifest:
        if survey.scopes[resource.group_kind].cluster is False and not survey.namespace_of(
            resource
        ):
            yield resource, "is namespaced, and has no namespace"


def reference_without_namespace(survey: Survey) -> Problems:
    for resource in survey.manifest:
        if (references := REFERENCES.get(resource.group_kind)) and references.required:
            found = references.within(resource.get(*references.field))
            if not all(reference.get("namespace") for reference in found):
                yield resource, f"refers to a {references.kind} without its namespace"


def duplicate_object(survey: Survey) -> Problems:
    seen: dict[object, Resource] = {}
    for resource in survey.manifest:
        first = seen.setdefault(
            (resource.group_kind, survey.namespace_of(resource), resource.name), resource
        )
        if resource.name and first is not resource:
            yield resource, f"has the same identity as {located(first)}"


def ahead_of_definition(survey: Survey) -> Problems:
    passed = set()
    for resource in survey.manifest:
        passed.add(id(resource))
        namespace = survey.namespace_of(resource) or ""
        home = None if namespace in known.BUILT_IN_NAMESPACES else survey.namespaces.get(namespace)
        for needed in filter(None, (home, survey.definitions.get(resource.group_kind))):
            if id(needed) not in passed:
                yield resource, f"comes before {needed}, which it needs"


def unserved_version(survey: Survey) -> Problems:
    @cache
    def served(kind: tuple[str, str]) -> list[str]:
        spec = survey.definitions[kind].get("spec")
        versions = list(mappings_at(spec, ("versions", "*"))) or [
            {"name": spec.get("version"), "served": True}
        ]
        return [str(version.get("name")) for version in versions if version.get("served")]

    for resource in survey.manifest:
        kind = resource.group_kind
        if kind in survey.definitions and resource.version not in served(kind):
            offered = ", ".join(served(kind)) or "none"
            yield resource, f"is at {resource.version}, and its CRD serves {offered}"


def removed_api(survey: Survey) -> Problems:
    for resource in survey.manifest:
        removed = removal(resource.api_version, resource.kind)
        if removed and survey.kube_minor is not None and removed[0] <= survey.kube_minor:
            successor = f"its successor is {removed[1]}" if removed[1] else "it has no successor"
            yield resource, f"{resource.api_version} was removed in 1.{removed[0]}, and {successor}"


def undeclared_namespace(survey: Survey) -> Problems:
    settled = {*survey.namespaces, *known.BUILT_IN_NAMESPACES}
    for resource in survey.manifest:
        name = survey.namespace_of(resource)
        if name and name not in settled and not is_placeholder(name):
            settled.add(name)
            yield resource, f"is in the namespace {name!r}, which the stream does not declare"


def unknown_scope(survey: Survey) -> Problems:
    unknown = {kind for kind, scope in survey.scopes.items() if scope.cluster is None}
    for resource in survey.manifest:
        if resource.group_kind in unknown:
            unknown.remove(resource.group_kind)
            yield resource, f"the scope of {kind_name(resource.group_kind)} is unknown"
