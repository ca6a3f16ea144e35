"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from manifest_fixups._data import JsonPath
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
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
    """Makes a Rule with this `name`, `severity` and `remedy` of the function below it."""
    return lambda find: Rule(name, severity, remedy, find)


def mend_with(step: str) -> str:
    return f"mend it at its source, or with {step} step"
