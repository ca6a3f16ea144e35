"""Computes one digest of everything that a `helm template` reads."""

from __future__ import annotations

import hashlib
import io
import mmap
import os
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from manifest_fixups.render._helm.chart_files import MOST_BYTES, chart_files, regular_file
from manifest_fixups.render._run.context import Context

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
# Go writes the name of a program's main package into it, after this word.
_BUILT_FROM_HELM = b"path\thelm.sh/helm/v"
_VARIABLES = re.compile(r"TZ|HELM_(NAMESPACE|KUBE.*)")
# A schema can draw on another one anywhere.
_OUTSIDE_SCHEMA = re.compile(rb'"\$ref"\s*:\s*"[^#]')


@dataclass(frozen=True)
class TemplateCall:
    """A call whose result depends on nothing but its chart, its `values` files and its `flags`."""

    release: str
    chart: str
    values: tuple[str, ...]
    flags: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, words: Sequence[str]) -> TemplateCall | None:
        """Parse Helm's arguments, or return None if any is not known to be harmless."""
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
        others = tuple(flag for flag in flags if flag[0] not in _VALUES_FLAGS)
        return cls(positional[1], positional[2], values, others)

    @property
    def words(self) -> list[str]:
        flags = [*self.flags, *(("--values", name) for name in self.values)]
        return ["template", *map("=".join, flags), self.release, self.chart]

    def flag(self, *names: str) -> str:
        return next((value for name, value in reversed(self.flags) if name in names), "")


def is_helm_itself(program: str) -> bool:
    """Say whether a program is Helm's own binary, and no wrapper that could read anything."""
    with suppress(OSError, ValueError), open(program, "rb") as file:
        return mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ).rfind(_BUILT_FROM_HELM) >= 0
    return False


def digest_of_inputs(helm: str, call: TemplateCall, context: Context) -> str | None:
    """Return a digest of all that a `helm template` reads, or None if that cannot be known."""
    try:
        inputs = (
            _digest_of_helm(helm, os.stat(helm).st_ctime_ns),
            call.release,
            call.flags,
            _digest_of_chart(context.path(call.chart), context),
            [_digest(regular_file(context.path(name), context)) for name in call.values],
            sorted(item for item in context.env.items() if _VARIABLES.fullmatch(item[0])),
            list(_kubeconfigs(call, context)),
        )
    except (OSError, EOFError, tarfile.TarError, zlib.error):
        return None
    return _digest(ascii(inputs).encode())


@lru_cache(maxsize=8)
def _digest_of_helm(helm: str, _changed_at: int) -> str:
    if not is_helm_itself(helm):
        raise OSError("what a wrapper reads cannot be known")
    with open(helm, "rb") as file:
        return _digest(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))


def _digest_of_chart(chart: str, context: Context) -> str:
    if os.path.isdir(chart):
        return _digest_of_files(chart_files(chart, context, skips_ignored=True))
    return _digest_of_files(_members(regular_file(chart, context)))


def _digest_of_files(files: Iterable[tuple[str, bytes]]) -> str:
    """Return a digest of a chart's files, without the times in packed subcharts and locks."""
    listing = []
    for name, content in files:
        if name.endswith("values.schema.json") and _OUTSIDE_SCHEMA.search(content):
            raise OSError("the schema is not all in the chart")
        if name == "Chart.lock":
            listing.append((name, _digest(re.sub(rb"(?m)^generated: .*", b"", content))))
        elif re.search(r"(^|/)charts/[^/]+\.tgz$", name):
            listing.append((name, _digest_of_files(_members(content))))
        else:
            listing.append((name, _digest(content)))
    return _digest(ascii(listing).encode())


def _members(archive: bytes) -> Iterator[tuple[str, bytes]]:
    size = 0
    with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as opened:
        for member in opened:
            size += member.size
            if size > MOST_BYTES:
                raise OSError("the archive is too large")
            file = opened.extractfile(member) if member.isfile() else None
            yield member.name, file.read() if file else b""


def _kubeconfigs(call: TemplateCall, context: Context) -> Iterator[str]:
    """Yield a digest of each kubeconfig, which holds the default namespace and the cluster."""
    usual = os.path.join(context.env.get("HOME", ""), ".kube", "config")
    names = call.flag("--kubeconfig") or context.env.get("KUBECONFIG") or usual
    for name in names.split(os.pathsep):
        with suppress(OSError):
            yield _digest(regular_file(context.path(name), context))


def _digest(content: bytes | mmap.mmap) -> str:
    return hashlib.sha256(content).hexdigest()
