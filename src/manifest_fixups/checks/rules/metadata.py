"""Rules about names, labels and annotations. They name keys, and never values."""

from collections.abc import Iterator

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonPath, JsonValue
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.analysis._objects import at_place, earlier_twins
from manifest_fixups.checks._rule import Fault, Problems, fix_with, rule

_NAME, _NAMESPACE = ("metadata", "name"), ("metadata", "namespace")


@rule("duplicate-object", "error", "remove one with a drop step")
def duplicate_object(survey: Survey) -> Problems:
    """Two objects have the same group, kind, namespace and name."""
    rivals = list(survey)
    if survey.applier.traits.runs_hooks_singly:
        # Helm runs hooks in turn, so one can only clash with an ordinary object, and if it stays.
        hooks = [resource for resource in survey if survey.handling(resource).is_hook]
        staying = {hook.identity: hook for hook in hooks if survey.handling(hook).stays}
        rivals = [resource for resource in survey if not survey.handling(resource).is_hook]
        rivals += staying.values()
    for resource, first in earlier_twins(rivals, survey.namespace_of):
        yield Fault(resource, f"has the same identity as {first}", detail=at_place(first))


@rule("duplicate-node-port", "error", "give one of them another port, or none")
def duplicate_node_port(survey: Survey) -> Problems:
    """Two Services ask for one node port, and the cluster gives it to the first alone."""
    holders: dict[int, Resource] = {}
    for service in survey.manifest.select(group="", kind="Service"):
        if not survey.handling(service).turns:
            continue
        for path, port in kube.values_at(survey.body(service), ("spec", "ports", "*", "nodePort")):
            first = holders.setdefault(port, service) if type(port) is int and port else service
            if (survey.namespace_of(first), first.name) != (
                survey.namespace_of(service),
                service.name,
            ):
                yield service, f"asks for a node port that {first} has", path


@rule("invalid-name", "error", fix_with("a patch"))
def invalid_name(survey: Survey) -> Problems:
    """A name or a namespace is missing, or breaks the rule for its kind."""
    for resource in survey.manifest:
        name, namespace = (resource.get("metadata", field) for field in ("name", "namespace"))
        if name in (None, ""):
            if not resource.get("metadata", "generateName"):
                yield resource, "has no name", _NAME
        elif not isinstance(name, str):
            yield resource, "its name is not a string", _NAME
        elif not kube.is_placeholder(name) and (
            broken := kube.broken_name_rule(_named_like(resource, survey), name)
        ):
            yield resource, f"its name must {broken}", _NAME
        if namespace in (None, "") or kube.is_placeholder(namespace):
            continue
        if not isinstance(namespace, str):
            yield resource, "its namespace is not a string", _NAMESPACE
        elif survey.namespace_of(resource) and (
            broken := kube.broken_text_rule(namespace, "DNS label")
        ):
            yield resource, f"its namespace must have {broken}", _NAMESPACE


def _named_like(resource: Resource, survey: Survey) -> kube.Kind:
    """Return the kind whose rule for names applies to a `resource`."""
    is_service = resource.group_kind == ("", "Service")
    if is_service and survey.api.has_gate("RelaxedServiceNameValidation"):
        return kube.NAMESPACE
    return resource.group_kind


@rule("invalid-label", "error", fix_with("a labels"))
def invalid_label(survey: Survey) -> Problems:
    """A label has an invalid key or value, or a value that is not a string."""
    for resource in survey.manifest:
        yield from _in_mappings(survey, resource, "labels")


@rule("invalid-annotation", "error", fix_with("an annotations"))
def invalid_annotation(survey: Survey) -> Problems:
    """An annotation has an invalid key or is not a string, or all together are too large."""
    for resource in survey.manifest:
        yield from _in_mappings(survey, resource, "annotations")
        if (
            sum(len((k + v).encode()) for k, v in resource.annotations.items())
            > analysis.ANNOTATIONS_LIMIT
        ):
            yield resource, f"its annotations are larger than {analysis.ANNOTATIONS_LIMIT} bytes"


def _in_mappings(survey: Survey, resource: Resource, field: str) -> Problems:
    body = survey.body(resource)
    holders: list[tuple[str, JsonPath]] = [(field, ())]
    if kube.is_workload(resource.group_kind) and resource.kind != "Pod":
        holders += [(f"pod {field}", path[:-1]) for path in kube.pod_spec_paths(body)]
    for place, path in holders:
        mapping = kube.mapping_at(body, *map(str, path), "metadata").get(field)
        for key, problem in _problems(mapping, is_label=field == "labels"):
            yield resource, f"{place}: {problem}", (*path, "metadata", field, *key)


def _problems(mapping: JsonValue, is_label: bool) -> Iterator[tuple[JsonPath, str]]:
    if not isinstance(mapping, dict):
        if mapping is not None and not kube.is_placeholder(mapping):
            yield (), "not a mapping"
        return
    for key, value in mapping.items():
        if broken := kube.broken_text_rule(key if is_label else key.lower(), "label key"):
            yield (key,), f"the key {key!r} must have {broken}"
        elif not isinstance(value, (str, type(None))):
            yield (key,), f"the value of {key} is not a string, so it needs quotes"
        elif (
            is_label
            and not kube.is_placeholder(value)
            and (broken := kube.broken_text_rule(value or "", "label value"))
        ):
            yield (key,), f"the value of {key} must have {broken}"
