"""Rules about whether the cluster would know an object's kind and version."""

from collections.abc import Iterator
from functools import cache

from manifest_fixups import kube
from manifest_fixups._model import Resource
from manifest_fixups._typos import meant_by
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Fault, Problems, mend_with, rule
from manifest_fixups.kube._api.scope_tables import catalogued_kinds
from manifest_fixups.kube._validate.deprecated import deprecations
from manifest_fixups.kube._validate.served import Unserved, table_minor, unserved


@rule("unserved-version", "error", mend_with("a patch"))
def unserved_version(survey: Survey) -> Problems:
    """An object has a version that its CRD does not serve."""

    @cache
    def served(kind: tuple[str, str]) -> list[str]:
        spec = survey.body(survey.known_definitions[kind])["spec"]
        versions = list(kube.mappings_at(spec, ("versions", "*"))) or [
            {"name": spec.get("version"), "served": True}
        ]
        return [str(version.get("name")) for version in versions if version.get("served")]

    for resource in survey.manifest:
        kind = resource.group_kind
        if kind in survey.known_definitions and resource.version not in served(kind):
            offered = ", ".join(served(kind)) or "none"
            yield (
                resource,
                f"is at {resource.version}, and its CRD serves {offered}",
                ("apiVersion",),
            )


@rule("removed-api", "error", mend_with("a patch or drop"))
def removed_api(survey: Survey) -> Problems:
    """The cluster's version no longer serves an object's API."""
    return (
        Fault(each, why.words, ("apiVersion",))
        for each, why in _unserved(survey)
        if why.was_removed
    )


@rule("unknown-api", "error", mend_with("a patch or drop"))
def unknown_api(survey: Survey) -> Problems:
    """A kind or its API is misspelt, or too new. One that is off by default is a warning."""
    for resource, why in _unserved(survey):
        if not why.was_removed:
            yield Fault(resource, why.words, ("apiVersion",), None if why.is_certain else "warning")
    kinds = {each.group_kind for each in survey if survey.scopes[each.group_kind].cluster is None}
    meant = {
        (group, name): meant_by(
            name,
            [*catalogued_kinds(group), *(k for g, k in survey.known_definitions if g == group)],
        )
        for group, name in kinds
    }
    for resource in (each for each in survey if meant.get(each.group_kind)):
        problem = (
            f"{resource.group} has no {resource.kind}; did you mean {meant[resource.group_kind]}?"
        )
        yield Fault(resource, problem, ("kind",), "warning")


@rule("deprecated", "warning", "replace it at its source")
def deprecated(survey: Survey) -> Problems:
    """The server would warn that an API, a field, a label or an annotation is deprecated."""
    for resource in survey:
        for path, words in deprecations(survey.body(resource), survey.kube_minor or table_minor()):
            yield resource, f"{kube.pointer(path)} {words}", path


def _unserved(survey: Survey) -> Iterator[tuple[Resource, Unserved]]:
    minor = survey.kube_minor or table_minor()
    for resource in survey:
        why = unserved(resource.api_version, resource.kind, minor)
        if why and resource.group_kind not in survey.known_definitions:
            yield resource, why
