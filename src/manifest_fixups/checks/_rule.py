"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from manifest_fixups import Resource
from manifest_fixups.analysis import Survey

Severity: TypeAlias = Literal["error", "warning"]
Problems: TypeAlias = Iterable[tuple[Resource, str]]


@dataclass(frozen=True)
class Rule:
    """A rule of `check`: its `name`, its `severity`, and the `remedy` that its findings suggest.

    `find` gets a Survey, and yields each faulty resource with words that say what is wrong.
    """

    name: str
    severity: Severity
    remedy: str
    find: Callable[[Survey], Problems]


def rule(
    name: str, severity: Severity, remedy: str
) -> Callable[[Callable[[Survey], Problems]], Rule]:
    """Makes a Rule of the function below it, whose docstring becomes the manual's entry."""
    return lambda find: Rule(name, severity, remedy, find)


def mend_with(step: str) -> str:
    return f"mend it at its source, or with {step} step"
