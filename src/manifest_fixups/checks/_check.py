"""Runs the rules, and leaves out the findings that are old or accepted."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from manifest_fixups import kube
from manifest_fixups._errors import ConfigError, FixupError, TransformError
from manifest_fixups._model import Resource, Scopes
from manifest_fixups.analysis import Survey
from manifest_fixups.checks._cluster import ClusterContents, Sources, read_cluster
from manifest_fixups.checks._rule import Fault, Finding, Problems, Rule, finding_of, same_fault_key
from manifest_fixups.checks.rules.registry import RULES, all_rules
from manifest_fixups.kube._apply.applier import Tool
from manifest_fixups.kube._pod_security import Level
from manifest_fixups.options import as_tuple, suggestion


@dataclass(frozen=True)
class Ignored:
    """The findings of a `rule` about an `object`, which is "Kind/name". Both may be globs."""

    rule: str
    object: str

    @classmethod
    def parse(cls, text: str, rules: Iterable[str]) -> "Ignored":
        rule, _, target = text.partition(":")
        if not rule or not (target == "*" or re.fullmatch(r"[^/\s]+/.+", target)):
            raise ConfigError(f"{text!r} is no exception such as drift:Service/web or drift:*/*")
        if not any(fnmatchcase(name, rule) for name in rules):
            raise ConfigError(f"there is no rule {rule!r}; {suggestion(rule, rules)}")
        return cls(rule, target)

    def covers(self, finding: Finding) -> bool:
        return fnmatchcase(finding.rule, self.rule) and fnmatchcase(finding.resource, self.object)


def without_ignored(found: Sequence[Finding], ignored: Sequence[Ignored]) -> list[Finding]:
    return [finding for finding in found if not any(entry.covers(finding) for entry in ignored)]


def unused_exceptions(found: Sequence[Finding], ignored: Sequence[Ignored]) -> list[Finding]:
    return [
        Finding(
            "unused-exception",
            "warning",
            f"has no finding of {entry.rule}",
            "remove the exception",
            entry.object,
        )
        for entry in ignored
        if not any(map(entry.covers, found))
    ]


def new_since(baseline: Iterable[Finding], found: Iterable[Finding]) -> list[Finding]:
    """Return the findings that the `baseline` lacks, even on another line or list index."""
    old, new = Counter(map(same_fault_key, baseline)), []
    for finding in found:
        old[same_fault_key(finding)] -= 1
        if old[same_fault_key(finding)] < 0:
            new.append(finding)
    return new


class Checking(NamedTuple):
    """What a run knows of the `cluster`, its `rules`, and the findings that are `ignored`."""

    cluster: ClusterContents
    rules: list[Rule]
    ignored: list[Ignored]


def check(
    manifest: Iterable[Resource],
    *,
    namespace: str | None = None,
    kube_version: str | None = None,
    disable: Iterable[str] = (),
    deny: Iterable[str] = (),
    scopes: Scopes | None = None,
    crds: Sources = (),
    rules: Iterable[Rule | Callable[[Survey], Problems]] = (),
    applied_by: Tool = "argocd",
    sync_options: Iterable[str] = (),
    policies: Sources = (),
    pod_security: Level | None = None,
    baseline: Iterable[Resource] | None = None,
    ignore: Iterable[str] = (),
    feature_gates: Mapping[str, bool] | None = None,
    upgrade_to: str | None = None,
) -> list[Finding]:
    """Return what would go wrong at sync with a `manifest` or a selection, in the stream's order.

    Args:
        manifest: The objects.
        namespace: The one that the sync supplies where an object has none.
        kube_version: The cluster's version, by default 1.34.
        disable: The names of rules to switch off.
        deny: The names of rules whose findings are errors.
        scopes: Says which kinds have a namespace.
        crds: The cluster's CRDs, as resources, files or folders. A folder may hold JSON Schemas.
        rules: Your own rules.
        applied_by: Who applies the stream.
        sync_options: The Application's own, such as "ServerSideApply=true".
        policies: The cluster's admission policies, with their bindings, parameters and Namespaces.
        pod_security: The level for a namespace that does not set its own.
        baseline: An older render. The findings that it has too are left out.
        ignore: Findings to leave out, each as "RULE:KIND/NAME" with globs.
        feature_gates: Those that the cluster has switched on or off.
        upgrade_to: A later version. The findings are then those that an upgrade to it would bring.
    """
    rules = list(rules)
    chosen = chosen_rules(rules, disable, deny)
    ignored = exceptions(ignore, rules)
    applier = kube.Applier(applied_by, as_tuple(sync_options))
    cluster = read_cluster(
        kube.Cluster.of(kube_version, feature_gates), crds, policies, pod_security, scopes
    )
    later = cluster.upgraded_to(upgrade_to) if upgrade_to else cluster
    survey = later.survey(manifest, namespace, applier)
    older = [] if baseline is None else [later.survey(baseline, namespace, applier)]
    older += [cluster.survey(survey.manifest, namespace, applier)] if upgrade_to else []
    return quiet_findings(survey, older, chosen, ignored)


def exceptions(
    written: Iterable[str], rules: Iterable[Rule | Callable[[Survey], Problems]] = ()
) -> list[Ignored]:
    return [Ignored.parse(text, all_rules(rules)) for text in as_tuple(written)]


def quiet_findings(
    survey: Survey, baselines: Iterable[Survey], rules: list[Rule], ignored: list[Ignored]
) -> list[Finding]:
    """Return the findings that none of the `baselines` has, and that are not `ignored`."""
    new = found = findings(survey, rules)
    for baseline in baselines:
        new = new and new_since(findings(baseline, rules), new)
    return without_ignored(new, ignored) + unused_exceptions(found, ignored)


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
        return (Fault(*fault)._replace(severity=None) for fault in rule.find(survey) or ())

    return replace(rule, severity="error", find=find)


def findings(survey: Survey, rules: list[Rule]) -> list[Finding]:
    positions = {resource.key: position for position, resource in enumerate(survey)}
    found = [(rule, fault) for rule in rules for fault in _run(rule, survey)]
    found.sort(key=lambda pair: positions.get(pair[1].resource.key, len(positions)))
    return [finding_of(survey, *pair) for pair in found]


def _run(rule: Rule, survey: Survey) -> list[Fault]:
    try:
        return [Fault(*fault) for fault in rule.find(survey) or ()]
    except Exception as error:
        if isinstance(error, FixupError) or rule.name in RULES:
            raise
        # The text of another package's exception could quote a secret.
        raise TransformError(f"the rule {rule.name!r} raised {type(error).__name__}") from error
