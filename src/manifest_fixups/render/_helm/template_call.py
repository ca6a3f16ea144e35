"""The arguments of one `helm template`, and which of them name its inputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

_VALUES_FLAGS = ("--values", "-f")
# Any other flag may name a file or a program, or reach a cluster.
_WITH_A_VALUE = {
    *(*_VALUES_FLAGS, "--set", "--set-string", "--set-json", "--set-literal", "--version"),
    *("--namespace", "-n", "--kube-version", "--api-versions", "-a", "--show-only", "-s"),
    *("--kube-context", "--kubeconfig"),
}
_SWITCHES = {
    *("--include-crds", "--skip-crds", "--skip-tests", "--no-hooks", "--is-upgrade", "--devel"),
    *("--skip-schema-validation", "--disable-openapi-validation"),
}


@dataclass(frozen=True)
class TemplateCall:
    """A call whose result depends on nothing but its chart, its `values` files and its `flags`."""

    release: str
    chart: str
    values: tuple[str, ...]
    flags: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, words: Sequence[str]) -> TemplateCall | None:
        """None if the words hold anything that is not known to be harmless."""
        flags, positional, remaining = [], [], iter(words)
        for word in remaining:
            name, equals, attached = word.partition("=")
            if not word.startswith("-"):
                positional.append(word)
            elif name in _WITH_A_VALUE:
                flags.append((name, attached if equals else next(remaining, "")))
            elif name in _SWITCHES:
                flags.append((name, attached if equals else "true"))
            else:
                return None
        values = tuple(value for name, value in flags if name in _VALUES_FLAGS)
        # Helm reads the name of a values file as a row of CSV.
        if len(positional) != 3 or any("," in name or '"' in name for name in values):
            return None
        others = tuple(each for each in flags if each[0] not in _VALUES_FLAGS)
        return cls(positional[1], positional[2], values, others)

    @property
    def words(self) -> list[str]:
        flags = [*self.flags, *(("--values", name) for name in self.values)]
        return ["template", *map("=".join, flags), self.release, self.chart]

    def flag(self, *names: str) -> str:
        return next((value for name, value in reversed(self.flags) if name in names), "")
