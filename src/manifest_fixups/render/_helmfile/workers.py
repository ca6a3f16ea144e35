"""Runs Helm for each release: in parallel and from the cache where that is safe, else in turn.

Once the shim has returned, helmfile deletes values files and patched charts, and may rebuild a
chart's dependencies or update its repository.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups.render._helm.chart_files import chart_files, regular_file
from manifest_fixups.render._helm.digest import TemplateCall, digest_of_inputs
from manifest_fixups.render._helmfile.release import Release
from manifest_fixups.render._helmfile.render_cache import RenderCache
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import flag_values
from manifest_fixups.render._run.process import result_of, run

_IN_A_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+")
_FOR_FETCHING = ("--version", "--devel")


def private_copy(
    call: TemplateCall, place: Path, context: Context, run_helm: Callable[[list[str]], object]
) -> TemplateCall | None:
    """Return the same call on copies in the empty folder `place`, or None if copying fails."""
    try:
        values = [place / f"values-{number}.yaml" for number in range(len(call.values))]
        for name, copy in zip(call.values, values, strict=True):
            copy.write_bytes(regular_file(context.path(name), context))
        if os.path.exists(context.path(call.chart)):
            chart = _copy_chart(context.path(call.chart), place / "chart", context)
        elif _IN_A_REPOSITORY.fullmatch(call.chart):
            # Helm 3 would download every chart of one name and version to one shared file.
            flags = ["=".join(flag) for flag in call.flags if flag[0] in _FOR_FETCHING]
            run_helm(["pull", *flags, f"--destination={place}", call.chart])
            (chart,) = set(place.iterdir()) - set(values)
        else:
            return None
    except (OSError, RenderError):
        return None
    return replace(call, chart=str(chart), values=tuple(map(str, values)))


def _copy_chart(chart: str, copy: Path, context: Context) -> Path:
    if not os.path.isdir(chart):
        copy = copy.with_suffix(".tgz")
        copy.write_bytes(regular_file(chart, context))
        return copy
    for name, content in chart_files(chart, context):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_bytes(content)
    return copy


def usable_cores() -> int:
    """Count the cores that this process may use, within its container's CPU limit."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "")
    return cores if quota == "max" else min(cores, -(-int(quota) // int(period)))


@dataclass(frozen=True)
class Shortcuts:
    """How a helmfile's releases may be rendered faster than by helmfile itself.

    Args:
        jobs: How many releases are rendered at a time. With 1, helmfile waits for each.
        cache: Where renders are kept, if anywhere.
        helm: The program behind any stand-in, which is one of a render's inputs.
    """

    jobs: int
    cache: RenderCache | None
    helm: str


class Workers:
    def __init__(
        self,
        helm: str,
        context: Context,
        shortcuts: Shortcuts,
        scratch: Path,
        progress: Callable[[str], None] | None,
    ) -> None:
        self._helm, self._context, self._shortcuts = helm, context, shortcuts
        self._scratch, self._progress = scratch, progress
        self._pool = ThreadPoolExecutor(shortcuts.jobs)
        # helmfile is held up while this many copies wait, so they do not grow with the releases.
        self._room = threading.Semaphore(2 * shortcuts.jobs)
        self._renders: list[Future[bytes]] = []
        self.values: list[str] = []  # This has the YAML of the values of all releases.

    def submit(self, release: Release, folder: str, words: list[str]) -> None:
        """Start Helm with `words` in `folder`, and return as soon as helmfile may go on."""
        context = self._context.replace(folder=folder)
        self.values += _values_files(words, context)
        self.values += map(_as_yaml, flag_values(words, "--set", "--set-string"))
        is_worth_a_copy = self._shortcuts.jobs > 1 or self._shortcuts.cache
        call = TemplateCall.parse(words) if is_worth_a_copy else None
        self._room.acquire()
        place = Path(tempfile.mkdtemp(dir=self._scratch))
        copy = call and private_copy(call, place, context, lambda w: self._run(release, w, context))
        if call and copy:
            render = self._pool.submit(self._render_copy, release, call, copy, context)
        else:
            render = self._pool.submit(self._render, release, words, context)
        render.add_done_callback(lambda _: self._clean_up(place))
        self._renders.append(render)
        if not copy or self._shortcuts.jobs == 1:
            render.exception()

    @property
    def has_failed(self) -> bool:
        return any(render.done() and render.exception() for render in self._renders)

    def results(self) -> list[bytes]:
        """Return the renders in the order of submission, so that one failure always wins."""
        return [result_of(render) for render in self._renders]

    def close(self) -> None:
        self._pool.shutdown()

    def _clean_up(self, place: Path) -> None:
        shutil.rmtree(place, ignore_errors=True)
        self._room.release()

    def _render_copy(
        self, release: Release, call: TemplateCall, copy: TemplateCall, context: Context
    ) -> bytes:
        cache = self._shortcuts.cache
        digest = cache and digest_of_inputs(self._shortcuts.helm, copy, context)
        # A generated password stays with its entry, so no two environments may share one.
        key = digest and hashlib.sha256(f"{digest} {release.environment}".encode()).hexdigest()
        if cache and key and (found := cache.get(key)) is not None:
            self._report(f"Found in the cache: {release}")
            return found
        try:
            output = self._render(release, copy.words, context)
        except RenderError as error:
            originals = zip((copy.chart, *copy.values), (call.chart, *call.values), strict=True)
            message = error.message
            for path, original in originals:
                message = message.replace(path, original)
            raise RenderError(message) from None
        if cache and key:
            cache.put(key, output)
        return output

    def _render(self, release: Release, words: list[str], context: Context) -> bytes:
        output = self._run(release, words, context)
        self._report(f"Rendered {release}")
        return output

    def _run(self, release: Release, words: list[str], context: Context) -> bytes:
        stage = f"helm template of the release {release}"
        if any(stop.is_set() for stop in context.stops):
            raise RenderError(f"{stage} was stopped")
        values = _texts_of_values(words, context)
        argv = [self._helm, *words]
        return run(stage, argv, context, values=values).stdout

    def _report(self, line: str) -> None:
        if self._progress:
            self._progress(line)


def _texts_of_values(words: list[str], context: Context) -> Iterator[str]:
    """Yield Helm's arguments and values files, which its messages could quote."""
    yield from words
    yield from _values_files(words, context)


def _values_files(words: list[str], context: Context) -> Iterator[str]:
    for name in flag_values(words, "--values", "-f"):
        with suppress(OSError):
            yield regular_file(context.path(name), context).decode(errors="replace")


def _as_yaml(assignment: str) -> str:
    """Return the KEY=VALUE of a --set as a mapping from the key's last step to the value."""
    key, _, value = assignment.partition("=")
    return json.dumps({key.rpartition(".")[2]: re.sub(r"\\(.)", r"\1", value)})
