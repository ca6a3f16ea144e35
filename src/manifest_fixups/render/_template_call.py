"""One `helm template` that helmfile asked for, with a copy of everything that it reads.

Once the shim has returned, helmfile deletes values files and patched charts, and a hook may change
any file. So a call can wait for a free core only if all of its inputs are in hand.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# Any other flag may name a file or a program, or reach a cluster.
_WITH_A_VALUE = {
    *("--values", "-f", "--set", "--set-string", "--set-json", "--set-literal", "--version"),
    *("--namespace", "-n", "--kube-version", "--api-versions", "-a", "--show-only", "-s"),
    *("--kube-context", "--kubeconfig"),
}
_SWITCHES = {
    *("--include-crds", "--skip-crds", "--skip-tests", "--no-hooks", "--is-upgrade", "--devel"),
    *("--skip-schema-validation", "--disable-openapi-validation"),
}
# A chart this large is probably a whole repository, most of which Helm ignores.
_MOST_FILES, _MOST_BYTES = 5000, 64 << 20


@dataclass(frozen=True)
class ChartFiles:
    """By relative path. A packaged chart is one file with an empty path."""

    files: Mapping[str, bytes]

    @cached_property
    def digest(self) -> str:
        listing = [(name, hashlib.sha256(text).digest()) for name, text in self.files.items()]
        return hashlib.sha256(ascii(sorted(listing)).encode()).hexdigest()

    def write(self, place: Path) -> None:
        for name, content in self.files.items():
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (place / name).write_bytes(content)


@dataclass(frozen=True)
class TemplateCall:
    release: str
    chart: str
    files: ChartFiles | None  # A chart in a repository has none.
    flags: tuple[tuple[str, str], ...]
    values: tuple[tuple[str, bytes], ...]  # This has each file's name and content.
    folder: str
    env: Mapping[str, str]

    @property
    def title(self) -> str:
        """Two releases may have one name in different namespaces."""
        namespace = self.flag("--namespace", "-n")
        return f"{self.release} in {namespace}" if namespace else self.release

    def flag(self, *names: str) -> str:
        return next((value for name, value in reversed(self.flags) if name in names), "")


def capture(words: list[str], folder: str, env: Mapping[str, str]) -> TemplateCall | None:
    """None if the call has to be made in turn, while helmfile waits."""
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
    if len(positional) != 3 or not env:
        return None
    _, release, chart = positional
    try:
        named = [value for name, value in flags if name in ("--values", "-f")]
        values = tuple((name, _regular_file(Path(folder, name))) for name in named)
        files = (
            ChartFiles(dict(_files(Path(folder, chart)))) if Path(folder, chart).exists() else None
        )
    except OSError:
        return None
    if files is None and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", chart):
        return None
    others = tuple(each for each in flags if each[0] not in ("--values", "-f"))
    return TemplateCall(release, chart, files, others, values, folder, env)


def _regular_file(path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise OSError("a pipe can be read only once, and a huge file is better left on disk")
    return path.read_bytes()


def _files(chart: Path) -> Iterator[tuple[str, bytes]]:
    if not chart.is_dir():
        yield "", _regular_file(chart)
        return
    count = size = 0
    # Helm follows links too. A loop of them ends at the limit.
    for folder, _, names in os.walk(chart, followlinks=True, onerror=_raise):
        prefix, count = os.path.relpath(folder, chart), count + 1 + len(names)
        for name in names if count <= _MOST_FILES else ():
            yield f"{prefix}/{name}", (content := _regular_file(Path(folder, name)))
            if (size := size + len(content)) > _MOST_BYTES:
                break
        if count > _MOST_FILES or size > _MOST_BYTES:
            raise OSError("too large to copy")


def _raise(error: OSError) -> None:
    raise error
