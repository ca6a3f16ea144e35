"""Rules about what the API server refuses: fields, unknown kinds and admission."""

from collections.abc import Iterator
from functools import cache

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonPath
from manifest_fixups._model import Resource
from manifest_fixups._typos import meant_by
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Fault, Problems, Severity, fix_with, rule
from manifest_fixups.kube._api.kinds import catalogued_kinds
from manifest_fixups.kube._cluster import Unserved
from manifest_fixups.kube._pod_security import enforced_by, violations
from manifest_fixups.kube._validate.cel.rules import NEEDS_THE_EXTRA, has_engine
from manifest_fixups.kube._validate.deprecated import deprecations
from manifest_fixups.kube._validate.stored import without_fields


@rule("unreadable", "error", "fix it at its source")
def unreadable(survey: Survey) -> Problems:
    """kubectl cannot read an object's YAML as JSON."""
    return (
        (resource, error.message) for resource in survey if (error := survey.read_error(resource))
    )


@rule("invalid-type", "error", fix_with("a patch"))
def invalid_type(survey: Survey) -> Problems:
    """A value does not have the type of its field, such as a number where a string belongs."""
    return problems_of_sort(survey, "type")


@rule("invalid-value", "error", fix_with("a patch"))
def invalid_value(survey: Survey) -> Problems:
    """A field is missing, or breaks a rule of Kubernetes, of its CRD's schema or of CEL."""
    yield from problems_of_sort(survey, "value")
    for resource, message, path in problems_of_sort(survey, "pods"):
        yield Fault(resource, message, path, "warning")


@rule("unknown-field", "warning", fix_with("a patch"))
def unknown_field(survey: Survey) -> Problems:
    """A field is not in the schema, and may be newer. A typo of a known field is an error."""
    typos = {
        (resource.key, problem.path) for resource, problem in survey.problems if problem.is_a_slip
    }
    for resource, message, path in problems_of_sort(survey, "unknown"):
        # A CRD of the stream is the very schema that the server will have, as is a given release's.
        is_exact = survey.api.is_described and kube.is_built_in(*resource.group_kind)
        is_refused = (is_exact or resource.group_kind in survey.definitions) and (
            survey.handling(resource).method == "server-side"
            or survey.applier.traits.refuses_unknown_fields
        )
        is_certain = is_refused or (resource.key, path) in typos
        yield Fault(resource, message, path, "error" if is_certain else None)


@rule("dropped-field", "warning", "remove it, or pass --feature-gate if the cluster has that on")
def dropped_field(survey: Survey) -> Problems:
    """The server drops a field without a word, mostly because its feature gate is off."""
    return problems_of_sort(survey, "dropped")


def problems_of_sort(survey: Survey, sort: str) -> Iterator[tuple[Resource, str, JsonPath]]:
    for resource, problem in survey.problems:
        if problem.sort == sort and not _has_a_rule_of_its_own(resource, problem):
            yield resource, f"{kube.pointer(problem.path)} {problem.message}".lstrip(), problem.path


def _has_a_rule_of_its_own(resource: Resource, problem: kube.Problem) -> bool:
    """Say whether a problem is in a name, a label or a selector, which another rule reports."""
    path = problem.path
    if path in (("metadata", "name"), ("metadata", "namespace")):
        return True
    if path == ("spec", "selector") and resource.api_version == "apps/v1":
        return not resource.get(*path) and bool(kube.mapping_at(resource.get("spec"), "template"))
    if path[-1:] == ("namespace",) and "service" in path:
        return resource.get(*path) in (None, "") and kube.is_built_in(*resource.group_kind)
    if "metadata" not in path or problem.sort in ("value", "pods"):
        return False
    start = path.index("metadata")
    is_covered = not start or (
        path[start - 1] == "template" and kube.is_workload(resource.group_kind)
    )
    is_mapping = path[start + 1 : start + 2] in (("labels",), ("annotations",))
    return is_covered and is_mapping and resource.get(*path) is not None


@rule("unserved-version", "error", fix_with("a patch"))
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


@rule("removed-api", "error", fix_with("a patch or drop"))
def removed_api(survey: Survey) -> Problems:
    """The cluster's version no longer serves an object's API."""
    return (
        Fault(resource, why.words, ("apiVersion",))
        for resource, why in _unserved(survey)
        if why.was_removed
    )


@rule("unknown-api", "error", fix_with("a patch or drop"))
def unknown_api(survey: Survey) -> Problems:
    """A kind or its API is misspelt, or too new. One that is off by default is a warning."""
    for resource, why in _unserved(survey):
        if not why.was_removed:
            yield Fault(resource, why.words, ("apiVersion",), None if why.is_certain else "warning")
    kinds = {
        resource.group_kind
        for resource in survey
        if survey.scopes[resource.group_kind].cluster is None
    }
    meant = {
        (group, name): meant_by(
            name,
            [*catalogued_kinds(group), *(k for g, k in survey.known_definitions if g == group)],
        )
        for group, name in kinds
    }
    for resource in (resource for resource in survey if meant.get(resource.group_kind)):
        problem = (
            f"{resource.group} has no {resource.kind}; did you mean {meant[resource.group_kind]}?"
        )
        yield Fault(resource, problem, ("kind",), "warning")


@rule("deprecated", "warning", "replace it at its source")
def deprecated(survey: Survey) -> Problems:
    """The server would warn that an API, a field, a label or an annotation is deprecated."""
    minor = survey.api.minor
    for resource in survey:
        for path, words in deprecations(survey.body(resource), minor):
            yield resource, f"{kube.pointer(path)} {words}", path


def _unserved(survey: Survey) -> Iterator[tuple[Resource, Unserved]]:
    for resource in survey:
        why = survey.api.unserved(resource.api_version, resource.kind)
        if why and resource.group_kind not in survey.known_definitions:
            yield resource, why


@rule("pod-security", "error", fix_with("a pods"))
def pod_security(survey: Survey) -> Problems:
    """A pod breaks the level that its Namespace enforces, or else that of `--pod-security`."""
    for resource in survey:
        if not (kube.is_workload(resource.group_kind) or resource.kind == "Rollout"):
            continue
        home = survey.namespace_of(resource) or ""
        declared = survey.known_namespaces.get(home)
        level, pinned = enforced_by(declared.labels if declared else {})
        level = level or (survey.pod_security if home != "kube-system" else None)
        if level:
            dropped = [p.path for p in survey.problems_of(resource) if p.sort == "dropped"]
            body, minor = (
                without_fields(survey.body(resource), dropped),
                min(pinned, survey.api.minor),
            )
            for pod in kube.pod_spec_paths(body):
                if found := list(dict(violations(body, pod, str(level), minor)).items()):
                    (path, words), others = found[0], dict.fromkeys(_field(p) for p, _ in found[1:])
                    more = f", and it also objects to {', '.join(others)}" if others else ""
                    yield resource, f"{kube.pointer(path)} {words} at the {level} level{more}", path


def _field(path: JsonPath) -> str:
    return next(step for step in reversed(path) if isinstance(step, str))


@rule("admission-policy", "error", fix_with("a patch"))
def admission_policy(survey: Survey) -> Problems:
    """A policy denies an object. If it only warns, or denies the object's pods, it is a warning."""
    for denial in {(d.resource.key, *d[1:]): d for d in analysis.denials(survey)}.values():
        if denial.words is None:
            survey.unchecked[f"objects that the policy {denial.policy} needs a cluster for"] += 1
        else:
            subject = "its pods break" if denial.is_of_pods else "breaks"
            severity: Severity = (
                "error" if denial.is_enforced and not denial.is_of_pods else "warning"
            )
            yield Fault(
                denial.resource,
                f"{subject} the policy {denial.policy} ({denial.words})",
                (),
                severity,
            )


@rule(
    "cel-not-installed",
    "error",
    'install "manifest-fixups[cel]" under Python 3.14 or older, or disable this rule',
)
def cel_not_installed(survey: Survey) -> Problems:
    """A CEL rule or an admission policy applies, and the extra `cel` is not installed."""
    if has_engine():
        return
    unchecked = [r for r, problem in survey.problems if problem.message == NEEDS_THE_EXTRA]
    unchecked += (denial.resource for denial in analysis.denials(survey) if denial.words is None)
    for resource in {resource.key: resource for resource in unchecked}.values():
        # In a review, these other words make it a new finding for each object that changes.
        what = "changes, and has" if survey._updated_by(resource) else "has"
        yield resource, f"{what} to pass CEL expressions, which cannot be evaluated"
