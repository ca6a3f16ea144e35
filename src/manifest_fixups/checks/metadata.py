"""Rules about names, labels and annotations. They name keys, and never values."""

from collections.abc import Iterator

from manifest_fixups import JsonValue, Resource, analysis, kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, mend_with, rule


@rule("duplicate-object", "error", "remove one with a drop step")
def duplicate_object(survey: Survey) -> Problems:
    """Two objects have the same group, kind, namespace and name."""
    return analysis.duplicates(survey.manifest, survey.namespace_of)


@rule("invalid-name", "error", mend_with("a patch"))
def invalid_name(survey: Survey) -> Problems:
    """A name or a namespace is missing, or breaks the rule for its kind."""
    for resource in survey.manifest:
        name, namespace = (resource.get("metadata", field) for field in ("name", "namespace"))
        if name in (None, ""):
            if not resource.get("metadata", "generateName"):
                yield resource, "has no name"
        elif not isinstance(name, str):
            yield resource, "its name is not a string"
        elif not kube.is_placeholder(name) and (
            broken := kube.broken_name_rule(resource.group_kind, name)
        ):
            yield resource, f"its name must {broken}"
        if namespace in (None, "") or kube.is_placeholder(namespace):
            continue
        if not isinstance(namespace, str):
            yield resource, "its namespace is not a string"
        elif survey.namespace_of(resource) and (
            broken := kube.broken_text_rule(namespace, "DNS label")
        ):
            yield resource, f"its namespace must have {broken}"


@rule("invalid-label", "error", mend_with("a labels"))
def invalid_label(survey: Survey) -> Problems:
    """A label has an invalid key or value, or a value that is not a string."""
    for resource in survey.manifest:
        for place, labels in _mappings(resource, "labels"):
            for problem in _problems(labels, is_label=True):
                yield resource, f"{place}: {problem}"


@rule("invalid-annotation", "error", mend_with("an annotations"))
def invalid_annotation(survey: Survey) -> Problems:
    """An annotation has an invalid key or is not a string, or all together are too large."""
    for resource in survey.manifest:
        for place, mapping in _mappings(resource, "annotations"):
            for problem in _problems(mapping, is_label=False):
                yield resource, f"{place}: {problem}"
        if (
            sum(len((k + v).encode()) for k, v in resource.annotations.items())
            > analysis.ANNOTATIONS_LIMIT
        ):
            yield resource, f"its annotations are larger than {analysis.ANNOTATIONS_LIMIT} bytes"


@rule("too-large", "warning", "fix it with --server-side-large")
def too_large(survey: Survey) -> Problems:
    """An object is too big for client-side apply."""
    for resource in filter(analysis.needs_server_side_apply, survey.manifest):
        yield resource, "is too big for client-side apply"


def _mappings(resource: Resource, field: str) -> Iterator[tuple[str, JsonValue]]:
    yield field, resource.get("metadata", field)
    kind = resource.group_kind
    if kube.may_hold_pods(kind) and kube.is_built_in(*kind):
        for template in kube.pod_templates(resource.read()):
            yield f"pod {field}", kube.mapping_at(template, "metadata").get(field)


def _problems(mapping: JsonValue, is_label: bool) -> Iterator[str]:
    if not isinstance(mapping, dict):
        if mapping is not None and not kube.is_placeholder(mapping):
            yield "not a mapping"
        return
    for key, value in mapping.items():
        if broken := kube.broken_text_rule(key if is_label else key.lower(), "label key"):
            yield f"the key {key!r} must have {broken}"
        elif not isinstance(value, (str, type(None))):
            yield f"the value of {key} is not a string, so it needs quotes"
        elif (
            is_label
            and not kube.is_placeholder(value)
            and (broken := kube.broken_text_rule(value or "", "label value"))
        ):
            yield f"the value of {key} must have {broken}"
