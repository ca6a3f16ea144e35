"""Runs the rules."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from manifest_fixups import analysis, kube
from manifest_fixups._data import JsonPath
from manifest_fixups._errors import ConfigError, FixupError, FixupWarning, TransformError
from manifest_fixups._model import Manifest, Resource, Scopes, load
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._rule import Problems, Rule, Severity
from manifest_fixups.checks._rules import RULES, all_rules
from manifest_fixups.kube._api import MASK, is_secret, stray_keys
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
) -> list[Finding]:
    """What would go wrong at sync with a `manifest` or a selection, in the stream's order.

    `namespace` is the one that the sync supplies where an object has none, and `kube_version` is
    the cluster's. `scopes` says which kinds have a namespace. `crds` are the cluster's CRDs, as
    resources, files or folders. `rules` adds your own, `disable` switches rules off by name, and
    `deny` makes them errors. `types` has no effect, since types are always checked.
    """
    chosen = chosen_rules(rules, disable, deny)
    return findings(survey_of(manifest, namespace, kube_version, scopes, crds), chosen)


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
        replace(rule, severity="error") if name in denied else rule
        for name, rule in rules.items()
        if name not in off
    ]


def survey_of(
    resources: Iterable[Resource],
    namespace: str | None,
    kube_version: str | None,
    scopes: Scopes | None,
    crds: str | os.PathLike[str] | Iterable[Resource | str | os.PathLike[str]],
) -> Survey:
    if namespace is not None:
        kube.require_namespace(namespace)
    manifest = (
        resources if isinstance(resources, Manifest) else Manifest(r.copy() for r in resources)
    )
    further = list(_crds_in([crds] if isinstance(crds, (str, os.PathLike)) else crds))
    kinds = (scopes or Scopes()).resolve(Manifest([*manifest, *further]) if further else manifest)
    survey = Survey(manifest, kinds, namespace, _minor(kube_version), further)
    for resource in manifest:
        survey.body(resource)
    return survey


def findings(survey: Survey, rules: list[Rule]) -> list[Finding]:
    positions = {resource.key: position for position, resource in enumerate(survey)}
    found = [(rule, *each) for rule in rules for each in _run(rule, survey)]
    found.sort(key=lambda each: positions.get(each[1].key, len(positions)))
    return [_finding(survey, *each) for each in found]


def _finding(
    survey: Survey, rule: Rule, resource: Resource, message: str, path: JsonPath
) -> Finding:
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
        *(rule.name, rule.severity, message, rule.remedy, str(resource), resource.namespace),
        file=resource.origin.file,
        line=error.line if error else resource.line_of(*path),
        path=pointer or None,
    )


def _run(rule: Rule, survey: Survey) -> list[tuple[Resource, str, tuple[str | int, ...]]]:
    try:
        return [(each[0], each[1], tuple(*each[2:])) for each in rule.find(survey) or ()]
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
