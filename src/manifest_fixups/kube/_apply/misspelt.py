"""Annotations that are meant for Argo CD or Helm, and that these pass over without a word."""

from collections.abc import Iterator, Mapping

from manifest_fixups._typos import meant_by
from manifest_fixups.kube._apply.annotations import (
    ARGOCD_DELETE_POLICY,
    ARGOCD_HOOK,
    HELM_DELETE_POLICY,
    HELM_HOOK,
    HOOK_WEIGHT,
    RESOURCE_POLICY,
    SYNC_OPTIONS,
    SYNC_WAVE,
    sync_options,
)
from manifest_fixups.kube._apply.applier import APP_OPTIONS
from manifest_fixups.kube._apply.turns import wave_number

_KEYS = (
    *(SYNC_OPTIONS, SYNC_WAVE, ARGOCD_HOOK, ARGOCD_DELETE_POLICY),
    *(HELM_HOOK, HOOK_WEIGHT, HELM_DELETE_POLICY, RESOURCE_POLICY),
)
_OPTIONS = [f"{key}={value}" for key, values in APP_OPTIONS.items() for value in values]


def ignored_annotations(annotations: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each misspelt annotation of Argo CD or Helm, with words for what is wrong."""
    for key, value in annotations.items():
        if key not in _KEYS and (meant := meant_by(key, _KEYS)):
            yield key, f"is a typo for {meant}"
        elif key in (SYNC_WAVE, HOOK_WEIGHT) and value and wave_number(value) is None:
            yield key, "is no whole number"
    for option in sync_options(annotations):
        if option not in _OPTIONS and (meant := meant_by(option.replace(" ", ""), _OPTIONS)):
            yield SYNC_OPTIONS, f"has a typo for {meant}"
