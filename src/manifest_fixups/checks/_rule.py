"""What a rule is, and what it finds."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath
from manifest_fixups._errors import FixupWarning
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.kube._api.secrets import MASK, is_secret, stray_keys
from manifest_fixups.options import require_choice

Severity: TypeAlias = Literal["error", "warning", "hint"]


class Fault(NamedTuple):
    """What a rule yields. It may leave out all but the first two, and may yield a plain tuple."""

    resource: Resource
    message: str
    path: JsonPath = ()
    # These two are for a rule whose faults differ in weight. By default the rule's own hold.
    severity: Severity | None = None
    remedy: str | None = None
    # This ends the message, and may differ between two renders that have the same fault.
    detail: str = ""


Problems: TypeAlias = Iterable[tuple[Resource, str] | tuple[Resource, str, JsonPath] | Fault]


@dataclass(frozen=True)
class Rule:
    """A rule of `check`: its `name`, its `severity`, and the `remedy` that its findings suggest.

    `find` gets a Survey. For each fault it yields the resource, words that say what is wrong, and
    if it likes the path of the field, such as `("spec", "replicas")`.
    """

    name: str
    severity: Severity
    remedy: str
    find: Callable[[Survey], Problems]

    def __post_init__(self) -> None:
        require_choice("a rule's severity", self.severity, ("error", "warning", "hint"))


def rule(
    name: str, severity: Severity, remedy: str
) -> Callable[[Callable[[Survey], Problems]], Rule]:
    """Make a Rule with this `name`, `severity` and `remedy` of the function below it."""
    return lambda find: Rule(name, severity, remedy, find)


def fix_with(step: str) -> str:
    return f"fix it at its source, or with {step} step"


@dataclass(frozen=True)
class Finding:
    """What one `rule` found: its `severity`, a `message` and a `remedy`.

    `resource` is "Kind/name", in `namespace`. `path` is the field as a JSON Pointer, where the
    finding is about one, and `line` is then that field's line in `file`. `template` is the file of
    the Helm chart that rendered the object.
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
    template: str | None = None
    # This is the message without what may differ for the same fault: its detail and list indexes.
    _gist: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        text = f"{self.message}; {self.remedy} [{self.rule}]"
        text += f" (in {self.template})" if self.template else ""
        return str(FixupWarning(f"{self.severity}: {self.resource}: {text}", self.file, self.line))


def finding_as_data(finding: Finding) -> JsonObject:
    return {key: value for key, value in asdict(finding).items() if key != "_gist"}


def same_fault_key(finding: Finding) -> Hashable:
    """Return a key that stays the same when a fault moves to another line or list index."""
    return finding.rule, finding.severity, finding.resource, finding.namespace, finding._gist


def finding_of(survey: Survey, rule: Rule, fault: Fault) -> Finding:
    resource, message, path = fault.resource, fault.message, tuple(fault.path)
    error, pointer = survey.read_error(resource), kube.pointer(path)
    # In a malformed Secret, what seems to be a key may be part of a value.
    body = survey.body(resource)
    if is_secret(body) and not _is_misspelt_field(survey, resource, path):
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
        message=message + fault.detail,
        remedy=fault.remedy or rule.remedy,
        resource=str(resource),
        namespace=resource.namespace,
        file=resource.origin.file,
        line=error.line if error else resource.line_of(*path),
        path=pointer or None,
        template=resource.origin.source,
        _gist=message.replace(pointer, re.sub(r"/\d+\b", "/*", pointer)),
    )


def _is_misspelt_field(survey: Survey, resource: Resource, path: JsonPath) -> bool:
    problems = survey.problems_of(resource)
    return any(problem.path == path and problem.nearest_field for problem in problems)
