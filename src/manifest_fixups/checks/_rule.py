"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from manifest_fixups._data import JsonPath
from manifest_fixups._model import Resource
from manifest_fixups.analysis import Survey
from manifest_fixups.options import require_choice

Severity: TypeAlias = Literal["error", "warning", "hint"]
Problems: TypeAlias = Iterable[tuple[Resource, str] | tuple[Resource, str, JsonPath]]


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
