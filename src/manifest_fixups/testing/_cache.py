"""Renders charts for tests: once for equal inputs, and with the lines around invalid YAML."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from manifest_fixups._errors import InputError, RenderError
from manifest_fixups._model import Manifest, loads
from manifest_fixups._yaml.given_data import plain
from manifest_fixups.options import as_tuple
from manifest_fixups.render._helm.chart_files import chart_parts
from manifest_fixups.render._helm.digest import TemplateCall, digest_of_inputs
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import ProgramError
from manifest_fixups.render._run.scratch import temporary_root
from manifest_fixups.testing._charts import chart, templates_of

_HELMS_WORDS = re.compile(r"YAML parse error on (\S+?): (?:.*?line (\d+):)?")
_AROUND = 4
# These options name files, which the digest covers, or are part of the key as they are.
_KNOWN_OPTIONS = {
    *("values_files", "args", "binary", "env", "release", "namespace", "values", "kube_version"),
    *("api_versions", "include_crds", "timeout", "allow_empty", "chart_version", "app_version"),
    *("set", "strict_values", "show_only", "chart_name", "revision", "is_upgrade"),
}


def with_rendered_lines(error: RenderError, render_with: Callable[[str], object]) -> RenderError:
    """Add the rendered lines to Helm's error about invalid YAML.

    `render_with` repeats the render with one more flag.
    """
    if not (said := _HELMS_WORDS.search(error.message)):
        return error
    printed = b""
    try:
        render_with("--debug")
    except RenderError as again:
        printed = again.stdout if isinstance(again, ProgramError) else b""
    source = rf"(?ms)^# Source: {re.escape(said[1])}\n(.*?)(?=^---\n# Source: |\Z)"
    if not (found := re.search(source, printed.decode(errors="replace"))):
        return error
    lines, at = found[1].rstrip().split("\n"), _faulty_line(found[1], int(said[2] or 1))
    if re.search(r"""kind["']?: *["']?Secret\b|stringData""", found[1]):
        lines = [
            re.sub(r"^(\s*(?:[-\w.]+: +(?=\S))?)(?![-\w.]+:$)\S.*", r"\1***", line)
            for line in lines
        ]
    at = min(at, len(lines))
    shown = [
        f"{'>' if number == at else ' '} {number:3} | {line}"
        for number, line in enumerate(lines, 1)
        if abs(number - at) <= _AROUND
    ]
    message = error.message.partition("\n\nUse --debug")[0]
    return RenderError("\n".join([message, f"{said[1]} has rendered:", *shown]))


def _faulty_line(text: str, helms: int) -> int:
    """Return the line of a template's output that is invalid, or else the one that Helm names."""
    try:
        loads(text, allow_empty=True)
    except InputError as error:
        return error.line or helms
    return helms


class ChartRenders:
    def __init__(self) -> None:
        self._manifests: dict[str, Manifest] = {}
        self._given_to_this_test: set[str] = set()

    def start_test(self) -> None:
        self._given_to_this_test.clear()

    def chart(self, path: Path, options: dict[str, Any]) -> Manifest:
        """Render a chart, or return a copy of an earlier test's render with the same inputs."""
        options = {name: _reusable(value) for name, value in options.items()}
        try:
            manifest = self._render(path, options)
        except RenderError as error:

            def again(flag: str) -> None:
                options["args"] = [*as_tuple(options.get("args", ())), flag]
                chart(path, **options)

            raise with_rendered_lines(error, again) from None
        parts = chart_parts(path, Context.of_user())
        name = options.get("chart_name") or (parts and parts[0].data("Chart.yaml").get("name"))
        return for_a_test(manifest, [f"{name}/{template}" for template in templates_of(parts)])

    def _render(self, path: Path, options: dict[str, Any]) -> Manifest:
        key = _key(path, options)
        # A test that asks twice may be looking for random values, so it gets a new render.
        if key is None or key in self._given_to_this_test:
            return chart(path, **options)
        self._given_to_this_test.add(key)
        if key not in self._manifests:
            self._manifests[key] = chart(path, **options)
        return self._manifests[key].copy()


def for_a_test(manifest: Manifest, templates: Sequence[str] = ()) -> Manifest:
    """Make a manifest refuse any selection whose kind or template is misspelt."""
    manifest._templates = templates
    return manifest


def _reusable(value: object) -> object:
    return list(value) if isinstance(value, Iterator) else value


def _key(path: Path, options: dict[str, Any]) -> str | None:
    if not options.keys() <= _KNOWN_OPTIONS:
        return None
    context = Context.of_user(options.get("env"))
    helm = context.find_program(os.fspath(options.get("binary", "helm")), "binary=")
    files = [f"--values={file}" for file in options.get("values_files", ())]
    words = ["template", *files, *as_tuple(options.get("args", ())), "release", str(path)]
    call = TemplateCall.parse(words)
    digest = digest_of_inputs(helm, call, context) if call else None
    return digest and ascii((digest, plain(options.get("values")), sorted(options.items())))


@contextmanager
def locked(path: Path, exclusive: bool) -> Iterator[None]:
    """Lock a chart's folder, which helmfile and Helm write to while xdist's workers share it."""
    temporary_root()  # This fails in words on Windows, which has no fcntl.
    import fcntl

    descriptor = os.open(path if path.exists() else os.curdir, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)
