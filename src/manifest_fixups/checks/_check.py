"""Runs the rules."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from manifest_fixups import ConfigError, FixupWarning, Manifest, Scopes, kube
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Severity
from manifest_fixups.checks._rules import RULES
from manifest_fixups.options import as_tuple, suggestion


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    remedy: str
    resource: str  # Kind/name
    namespace: str | None = None
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        text = f"{self.message}; {self.remedy} [{self.rule}]"
        return str(FixupWarning(f"{self.severity}: {self.resource}: {text}", self.file, self.line))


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
        kube.require_namespace(namespace)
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
