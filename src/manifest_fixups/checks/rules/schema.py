"""Rules about the fields of an object."""

from collections.abc import Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonPath
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Fault, Problems, mend_with, rule


@rule("unreadable", "error", "mend it at its source")
def unreadable(survey: Survey) -> Problems:
    """kubectl cannot read an object's YAML as JSON."""
    return ((each, error.message) for each in survey if (error := survey.read_error(each)))


@rule("invalid-type", "error", mend_with("a patch"))
def invalid_type(survey: Survey) -> Problems:
    """A value does not have the type of its field, such as a number where a string belongs."""
    return problems_of_sort(survey, "type")


@rule("invalid-value", "error", mend_with("a patch"))
def invalid_value(survey: Survey) -> Problems:
    """A field is missing, or breaks a rule of Kubernetes, of its CRD's schema or of CEL."""
    return problems_of_sort(survey, "value")


@rule("unknown-field", "warning", mend_with("a patch"))
def unknown_field(survey: Survey) -> Problems:
    """A field is not in the schema, and may be newer. A slip of a known field is an error."""
    slips = {(each.key, problem.path) for each, problem in survey.problems if problem.is_a_slip}
    for resource, message, path in problems_of_sort(survey, "unknown"):
        # A CRD of the stream is the very schema that the server will have.
        is_refused = resource.group_kind in survey.definitions and (
            survey.handling(resource).method == "server-side" or survey.applier.tool == "kubectl"
        )
        is_certain = is_refused or (resource.key, path) in slips
        yield Fault(resource, message, path, "error" if is_certain else None)


@rule("dropped-field", "hint", "without that gate, remove it, or the app stays OutOfSync")
def dropped_field(survey: Survey) -> Problems:
    """The server drops a field without a word, unless a feature gate is on."""
    return problems_of_sort(survey, "dropped")


def problems_of_sort(survey: Survey, sort: str) -> Iterator[tuple[Resource, str, JsonPath]]:
    for resource, problem in survey.problems:
        if problem.sort == sort and not _has_a_rule_of_its_own(resource, problem):
            yield resource, f"{kube.pointer(problem.path)} {problem.message}".lstrip(), problem.path


def _has_a_rule_of_its_own(resource: Resource, problem: kube.Problem) -> bool:
    """Names, labels, annotations and selectors have rules that can say more."""
    path = problem.path
    if path in (("metadata", "name"), ("metadata", "namespace")):
        return True
    if path == ("spec", "selector") and resource.api_version == "apps/v1":
        return not resource.get(*path) and bool(kube.mapping_at(resource.get("spec"), "template"))
    if path[-1:] == ("namespace",) and "service" in path:
        return resource.get(*path) in (None, "") and kube.is_built_in(*resource.group_kind)
    if "metadata" not in path or problem.sort == "value":
        return False
    start = path.index("metadata")
    is_covered = not start or (
        path[start - 1] == "template" and kube.is_workload(resource.group_kind)
    )
    is_mapping = path[start + 1 : start + 2] in (("labels",), ("annotations",))
    return is_covered and is_mapping and resource.get(*path) is not None
