"""The rules by name, and the function that runs them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from manifest_fixups._errors import ConfigError, as_tuple, located_text, suggestion
from manifest_fixups._kube.names import require_namespace
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.scopes import Scopes
from manifest_fixups.checks import _hazards, _metadata, _placement
from manifest_fixups.checks._survey import Rule, Survey

_AT_SOURCE = "mend it at its source, or with"
RULES = {
    "missing-namespace": Rule(_placement.missing_namespace, "error", "fix it with -n NS"),
    "reference-without-namespace": Rule(
        _placement.reference_without_namespace, "error", "fix it with -n NS"
    ),
    "duplicate-object": Rule(_placement.duplicate_object, "error", "remove one with a drop step"),
    "ahead-of-definition": Rule(
        _placement.ahead_of_definition, "error", "fix it with --order definitions"
    ),
    "unserved-version": Rule(_placement.unserved_version, "error", f"{_AT_SOURCE} a patch step"),
    "invalid-name": Rule(_metadata.invalid_name, "error", f"{_AT_SOURCE} a patch step"),
    "invalid-label": Rule(_metadata.invalid_label, "error", f"{_AT_SOURCE} a labels step"),
    "invalid-annotation": Rule(
        _metadata.invalid_annotation, "error", f"{_AT_SOURCE} an annotations step"
    ),
    "selector-mismatch": Rule(_metadata.selector_mismatch, "error", f"{_AT_SOURCE} a patch step"),
    "removed-api": Rule(_placement.removed_api, "error", f"{_AT_SOURCE} a patch or drop step"),
    "invalid-type": Rule(_hazards.invalid_type, "error", f"{_AT_SOURCE} a patch step"),
    "undeclared-namespace": Rule(
        _placement.undeclared_namespace,
        "warning",
        "add it with --create-namespaces, unless it exists",
    ),
    "unknown-scope": Rule(
        _placement.unknown_scope, "warning", "pass --cluster-scoped, --namespaced or --scopes"
    ),
    "unknown-field": Rule(_hazards.unknown_field, "warning", f"{_AT_SOURCE} a patch step"),
    "too-large": Rule(_hazards.too_large, "warning", "fix it with --server-side-large"),
    "tracked-crd": Rule(
        _hazards.tracked_crd, "warning", "give it Prune=false with a syncOptions step"
    ),
    "unprotected-namespace": Rule(
        _hazards.unprotected_namespace,
        "warning",
        "give it Prune=false and Delete=false with a syncOptions step",
    ),
}


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: str  # error or warning
    message: str
    remedy: str
    resource: str  # Kind/name
    namespace: str | None = None
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        text = f"{self.message}; {self.remedy} [{self.rule}]"
        return located_text(self.file, self.line, self.severity, self.resource, text)


def check(
    manifest: Manifest,
    *,
    namespace: str | None = None,
    kube_version: str | None = None,
    types: bool = False,
    disable: Iterable[str] = (),
    scopes: Scopes | None = None,
) -> list[Finding]:
    """What would go wrong at sync, in the stream's order.

    `namespace` is the one that the sync supplies where an object has none. `types` also
    validates built-in objects against the kubernetes client's models.
    """
    skipped = {*as_tuple(disable), *([] if types else ["invalid-type", "unknown-field"])}
    for name in sorted(skipped - RULES.keys()):
        raise ConfigError(f"there is no rule {name!r}; {suggestion(name, RULES)}")
    if namespace is not None:
        require_namespace(namespace)
    survey = Survey(
        manifest, (scopes or Scopes()).resolve(manifest), namespace, _minor(kube_version)
    )
    positions = {id(resource): position for position, resource in enumerate(manifest)}
    found = [
        (resource, name, message)
        for name, rule in RULES.items()
        if name not in skipped
        for resource, message in rule.find(survey)
    ]
    return [
        Finding(
            name,
            RULES[name].severity,
            message,
            RULES[name].remedy,
            str(r),
            r.namespace,
            r.origin.file,
            r.origin.line,
        )
        for r, name, message in sorted(found, key=lambda each: positions[id(each[0])])
    ]


def _minor(version: str | None) -> int | None:
    if version is None:
        return None
    if not (found := re.fullmatch(r"v?1\.([0-9]{1,4})([.+-].*)?", version)):
        raise ConfigError(f"{version!r} is no Kubernetes version such as 1.34")
    return int(found[1])
