"""Rules about whether the cluster would know an object's kind and version."""

from functools import cache

from manifest_fixups import kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, mend_with, rule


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
    """The version that `--kube-version` names no longer serves an object's API."""
    for resource in survey.manifest:
        removed = kube.api_removal(resource.api_version, resource.kind)
        if removed and survey.kube_minor is not None and removed[0] <= survey.kube_minor:
            successor = f"its successor is {removed[1]}" if removed[1] else "it has no successor"
            problem = f"{resource.api_version} was removed in 1.{removed[0]}, and {successor}"
            yield resource, problem, ("apiVersion",)
