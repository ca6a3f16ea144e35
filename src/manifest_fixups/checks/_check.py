"""Runs the rules."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from manifest_fixups import analysis, kube
from manifest_fixups._errors import ConfigError, FixupError, FixupWarning, TransformError
from manifest_fixups._model import Manifest, Resource, Scopes, load
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Fault, Problems, Rule, Severity
from manifest_fixups.checks._rules import RULES, all_rules
from manifest_fixups.kube._api import MASK, is_secret, stray_keys
from manifest_fixups.kube._apply import Tool
from manifest_fixups.options import as_tuple, suggestion


@dataclass(frozen=True)
class Finding:
    """What one `rule` found: its `severity`, a `message` and a `remedy`.

    `resource` is "Kind/name", in `namespace`. `path` is the field as a JSON Pointer, where the
    finding is about one, and `line` is then that field's line in `file`.
    """

    rule: str
    severity: Severity
    message: str
    remedy: str
    resource: str
    namespace: str | None = None
    file: str | None = None
    line: int | None = None
    path: str | None = None

    def __str__(self) -> str:
        text = f"{self.message}; {self.remedy} [{self.rule}]"
        return str(FixupWarning(f"{self.severity}: {self.resource}: {text}", self.file, self.line))


def check(
    manifest: Iterable[Resource],
    *,
    namespace: str | None = None,
    kube_version: str | None = None,
    disable: Iterable[str] = (),
    deny: Iterable[str] = (),
    scopes: Scopes | None = None,
    crds: str | os.PathLike[str] | Iterable[Resource | str | os.PathLike[str]] = (),
    rules: Iterable[Rule | Callable[[Survey], Problems]] = (),
    applied_by: Tool = "argocd",
    sync_options: Iterable[str] = (),
) -> list[Finding]:
    """What would go wrong at sync with a `manifest` or a selection, in the stream's order.

    Args:
        manifest: The objects.
        namespace: The one that the sync supplies where an object has none.
        kube_version: The cluster's version.
        disable: The names of rules to switch off.
        deny: The names of rules whose findings are errors.
        scopes: Says which kinds have a namespace.
        crds: The cluster's CRDs, as resources, files or folders.
        rules: Your own rules.
        applied_by: Who applies the stream.
        sync_options: The Application's own, such as "ServerSideApply=true".
    """
    chosen = chosen_rules(rules, disable, deny)
    applier = kube.Applier(applied_by, as_tuple(sync_options))
    return findings(survey_of(manifest, namespace, kube_version, scopes, crds, applier), chosen)


def chosen_rules(
    given: Iterable[Rule | Callable[[Survey], Problems]],
    disable: Iterable[str],
    deny: Iterable[str],
) -> list[Rule]:
    rules, off, denied = all_rules(given), set(as_tuple(disable)), set(as_tuple(deny))
    if name := min((off | denied) - rules.keys(), default=None):
        raise ConfigError(f"there is no rule {name!r}; {suggestion(name, rules)}")
    if name := min(off & denied, default=None):
        raise ConfigError(f"the rule {name!r} is both disabled and denied")
    return [
        _denied(rule) if name in denied else rule for name, rule in rules.items() if name not in off
    ]


def _denied(rule: Rule) -> Rule:
    def find(survey: Survey) -> Problems:
        return (Fault(*each)._replace(severity=None) for each in rule.find(survey) or ())

    return replace(rule, severity="error", find=find)


def survey_of(
    resources: Iterable[Resource],
    namespace: str | None,
    kube_version: str | None,
    scopes: Scopes | None,
    crds: str | os.PathLike[str] | Iterable[Resource | str | os.PathLike[str]],
    applier: kube.Applier,
) -> Survey:
    if namespace is not None:
        kube.require_namespace(namespace)
    manifest = (
        resources if isinstance(resources, Manifest) else Manifest(r.copy() for r in resources)
    )
    further = list(_crds_in([crds] if isinstance(crds, (str, os.PathLike)) else crds))
    kinds = (scopes or Scopes()).resolve(Manifest([*manifest, *further]) if further else manifest)
    survey = Survey(manifest, kinds, namespace, _minor(kube_version), further, applier)
    for resource in manifest:
        survey.body(resource)
    return survey


def findings(survey: Survey, rules: list[Rule]) -> list[Finding]:
    positions = {resource.key: position for position, resource in enumerate(survey)}
    found = [(rule, fault) for rule in rules for fault in _run(rule, survey)]
    found.sort(key=lambda each: positions.get(each[1].resource.key, len(positions)))
    return [_finding(survey, *each) for each in found]


def _finding(survey: Survey, rule: Rule, fault: Fault) -> Finding:
    resource, message, path = fault.resource, fault.message, tuple(fault.path)
    error, pointer = survey.read_error(resource), kube.pointer(path)
    # In a malformed Secret, what seems to be a key may be part of a value.
    body = survey.body(resource)
    if is_secret(body) and "did you mean" not in message:
        strays = stray_keys(body)
        shown = kube.pointer([MASK if step in strays else step for step in path])
        message, pointer = message.replace(pointer, shown), shown
        for key in (step for step in path if step in strays):
            message = message.replace(f"key {key!r}", f"key {MASK}").replace(
                f"of {key} ", f"of {MASK} "
            )
    return Finding(
        rule=rule.name,
        severity=fault.severity or rule.severity,
        message=message,
        remedy=fault.remedy or rule.remedy,
        resource=str(resource),
        namespace=resource.namespace,
        file=resource.origin.file,
        line=error.line if error else resource.line_of(*path),
        path=pointer or None,
    )


def _run(rule: Rule, survey: Survey) -> list[Fault]:
    try:
        return [Fault(*each) for each in rule.find(survey) or ()]
    except Exception as error:
        if isinstance(error, FixupError) or rule.name in RULES:
            raise
        # The text of another package's exception could quote a secret.
        raise TransformError(f"the rule {rule.name!r} raised {type(error).__name__}") from error


def _crds_in(sources: Iterable[Resource | str | os.PathLike[str]]) -> Iterator[Resource]:
    for source in sources:
        if isinstance(source, Resource):
            yield source
        elif found := analysis.definitions(load(source, allow_empty=True)):
            yield from found.values()
        else:
            raise ConfigError(f"{os.fspath(source)!r} holds no CRD; name a file or folder of CRDs")


def _minor(version: str | None) -> int | None:
    if version is None:
        return None
    if not (found := re.fullmatch(r"v?1\.([0-9]{1,4})([.+-].*)?", version)):
        raise ConfigError(f"{version!r} is no Kubernetes version such as 1.34")
    return int(found[1])
