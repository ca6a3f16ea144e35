"""Leaves out the findings that are old, or that someone has accepted."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from manifest_fixups._errors import ConfigError
from manifest_fixups.checks._finding import Finding
from manifest_fixups.options import suggestion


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
    return [each for each in found if not any(entry.covers(each) for entry in ignored)]


def unused_exceptions(found: Sequence[Finding], ignored: Sequence[Ignored]) -> list[Finding]:
    return [
        Finding(
            "unused-exception",
            "warning",
            f"has no finding of {each.rule}",
            "remove the exception",
            each.object,
        )
        for each in ignored
        if not any(map(each.covers, found))
    ]


def new_since(baseline: Iterable[Finding], found: Iterable[Finding]) -> list[Finding]:
    """A finding is the same on another line, or at another index of a list."""
    old, new = Counter(map(_essence, baseline)), []
    for each in found:
        old[_essence(each)] -= 1
        if old[_essence(each)] < 0:
            new.append(each)
    return new


def _essence(finding: Finding) -> tuple[str | None, ...]:
    words = re.sub(r"(?<=/)\d+\b| at \S+:\d+| \(\d+ more[^)]*\)", "", finding.message)
    return finding.rule, finding.severity, finding.resource, finding.namespace, words
