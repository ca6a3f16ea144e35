"""From an ApplicationSet's parameters and template to its Applications."""

from collections.abc import Iterator

from manifest_fixups._apps.app import GROUP, App, text_at
from manifest_fixups._apps.plain_yaml import value_in
from manifest_fixups._apps.sets.generators import Known, merged, parameters_of, sort_of
from manifest_fixups._apps.sets.templates import Style
from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at, mappings_at, merge_patched
from manifest_fixups._errors import ConfigError

FINALIZER = "resources-finalizer.argocd.argoproj.io"


def applications_of(app_set: App, known: Known) -> Iterator[JsonObject]:
    spec, style = app_set.spec, Style.of(app_set.spec)
    for entry in mappings_at(spec, ("generators", "*")):
        parameters = parameters_of(entry, style, known)
        own = _without_blanks(mapping_at(entry, sort_of(entry), "template"))
        template = merged(mapping_at(spec, "template"), own)
        for body, patch in style.fill([template, text_at(spec, "templatePatch")], parameters):
            yield _application(app_set, body, value_in(patch, "templatePatch") or {})


def _application(app_set: App, body: JsonObject, patch: JsonValue) -> JsonObject:
    if not isinstance(patch, dict):
        raise ConfigError("its templatePatch must give a mapping")
    # A patch cannot move an app to another project.
    project = {"spec": {"project": dig(body, ("spec", "project"))}}
    body = merge_patched(merge_patched(body, patch), project)
    metadata = mapping_at(body, "metadata") | {"namespace": app_set.home}
    if not dig(app_set.spec, ("syncPolicy", "preserveResourcesOnDeletion")):
        metadata["finalizers"] = metadata.get("finalizers") or [FINALIZER]
    type_ = {"apiVersion": f"{GROUP}/v1alpha1", "kind": "Application"}
    return {**type_, "metadata": metadata, "spec": body["spec"]}


def _without_blanks(template: JsonObject) -> JsonObject:
    """A generator's template has to spell out required fields, and leaves them empty."""
    cleaned = {k: _without_blanks(v) if isinstance(v, dict) else v for k, v in template.items()}
    return {key: value for key, value in cleaned.items() if value}
