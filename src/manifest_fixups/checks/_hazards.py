"""Rules about what Argo CD would fail to apply, or would delete."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from manifest_fixups._errors import ModelError
from manifest_fixups._kube import known
from manifest_fixups._kube.names import is_placeholder
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.sizes import needs_server_side_apply
from manifest_fixups.checks._survey import Problems, Survey
from manifest_fixups.transforms.stamp_instance import is_prune_protected

_TRACKING_LABELS = {known.INSTANCE_LABEL, "argocd.argoproj.io/instance"}


def too_large(survey: Survey) -> Problems:
    for resource in filter(needs_server_side_apply, survey.manifest):
        yield resource, "is too big for client-side apply"


def tracked_crd(survey: Survey) -> Problems:
    for crd in survey.manifest.select(group=known.CRD[0], kind=known.CRD[1]):
        marks = [
            *sorted(_TRACKING_LABELS & crd.labels.keys()),
            *{known.TRACKING_ID} & crd.annotations.keys(),
        ]
        marks += ["a namespace"] if crd.namespace else []
        if marks and not is_prune_protected(crd):
            yield crd, f"has {marks[0]}, so Argo CD may prune it, with all its objects"


def unprotected_namespace(survey: Survey) -> Problems:
    for namespace in survey.namespaces.values():
        options = known.sync_options(namespace.annotations)
        kept = namespace.annotations.get("helm.sh/resource-policy") == "keep"
        guarded = {
            option.partition("=")[0]
            for option in options
            if option.endswith(("=false", "=confirm"))
        }
        if "Prune" not in guarded or not (kept or "Delete" in guarded):
            yield namespace, "would be pruned or deleted with its app, and all that is in it too"


def invalid_type(survey: Survey) -> Problems:
    from manifest_fixups._model.typed import misfits

    for resource, model in _with_models(survey):
        for problem in misfits(model, resource.read(), ignore=is_placeholder):
            yield resource, problem


def unknown_field(survey: Survey) -> Problems:
    from manifest_fixups._model.typed import unknown_fields

    for resource, model in _with_models(survey):
        for path in unknown_fields(model, resource.read()):
            yield resource, f"{path} is no field of a {resource.kind}"


def _with_models(survey: Survey) -> Iterator[tuple[Resource, Any]]:
    from manifest_fixups._model.typed import model_for

    for resource in survey.manifest:
        with suppress(ModelError):
            yield resource, model_for(resource.api_version, resource.kind)
