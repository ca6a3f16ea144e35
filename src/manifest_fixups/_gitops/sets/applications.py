"""Fills in the template of an ApplicationSet, for each result of its generators."""

from collections.abc import Iterator

from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at, mappings_at, merge_patched
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import FINALIZER, App, text_at, texts_at
from manifest_fixups._gitops.sets.generators import Known, parameters_of, sort_of
from manifest_fixups._gitops.sets.templates import Style
from manifest_fixups._model.files import first_value_in
from manifest_fixups.kube._cluster import ARGOCD_GROUP
from manifest_fixups.render._run.context import Context

_VALUES = ("spec", "source", "helm", "valuesObject")


def applications_of(app_set: App, known: Known, context: Context) -> Iterator[JsonObject]:
    spec, style = app_set.spec, Style.of(app_set.spec, context)
    for entry in mappings_at(spec, ("generators", "*")):
        parameters = parameters_of(entry, style, known)
        own = mapping_at(entry, sort_of(entry), "template")
        template = _overridden(mapping_at(spec, "template"), own)
        for body, patch in style.fill([template, text_at(spec, "templatePatch")], parameters):
            yield _application(app_set, body, first_value_in(patch, "templatePatch") or {})


def _application(app_set: App, body: JsonObject, patch: JsonValue) -> JsonObject:
    if not isinstance(patch, dict):
        raise ConfigError("its templatePatch must give a mapping")
    _require_mergeable(body, patch)
    # A patch cannot move an app to another project.
    project = {"spec": {"project": dig(body, ("spec", "project"))}}
    finalizers = texts_at(body, "metadata", "finalizers")
    if not (finalizers or dig(app_set.spec, ("syncPolicy", "preserveResourcesOnDeletion"))):
        finalizers = [FINALIZER]
    # The patch is a strategic merge, which joins this list unless it sets it to null.
    if mapping_at(patch, "metadata").get("finalizers", ()) is None:
        finalizers = []
    finalizers = list(dict.fromkeys([*texts_at(patch, "metadata", "finalizers"), *finalizers]))
    body = merge_patched(merge_patched(body, patch), project)
    metadata = mapping_at(body, "metadata") | {"namespace": app_set.home}
    metadata |= {"finalizers": finalizers} if finalizers else {}
    type_ = {"apiVersion": f"{ARGOCD_GROUP}/v1alpha1", "kind": "Application"}
    return {**type_, "metadata": metadata, "spec": body["spec"]}


def _overridden(template: JsonObject, own: JsonObject) -> JsonObject:
    """Return a set's template with each field that a generator's `own` does not leave empty."""
    result = dict(template)
    for key, value in own.items():
        if isinstance(value, dict) and key != _VALUES[-1]:
            value = _overridden(mapping_at(template, key), value)
        if value:
            result[key] = value
    return result


def _require_mergeable(body: JsonObject, patch: JsonObject) -> None:
    """Fail where a strategic merge would need a schema for `valuesObject`, which has none."""
    values = mapping_at(body, *_VALUES)
    for key, value in mapping_at(patch, *_VALUES).items():
        if isinstance(value, (dict, list)) and isinstance(values.get(key), type(value)):
            problem = f"its template and its templatePatch both have {key} in valuesObject"
            raise ConfigError(f"{problem}, which Argo CD cannot merge; keep it in one of them")
