"""Renders the releases side by side, while helmfile goes on to the next."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from manifest_fixups._errors import RenderError
from manifest_fixups.render._process import deadline_for, run
from manifest_fixups.render._render_cache import RenderCache, key_of
from manifest_fixups.render._scratch import memory_file
from manifest_fixups.render._template_call import TemplateCall


def usable_cores() -> int:
    """Those that the process may run on, or fewer under a container's CPU limit."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "")
    return cores if quota == "max" else min(cores, -(-int(quota) // int(period)))


class Workers:
    def __init__(
        self,
        helm: str,
        jobs: int,
        cache: RenderCache | None,
        scratch: Path,
        timeout: float | None,
        progress: Callable[[str], None] | None,
    ) -> None:
        self._helm, self._cache, self._scratch = helm, cache, scratch
        self._timeout, self._deadline, self._progress = timeout, deadline_for(timeout), progress
        self._pool = ThreadPoolExecutor(jobs)
        self._renders: list[tuple[str, Future[bytes]]] = []
        self._answers: dict[tuple[str, ...], bytes] = {}
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._done = 0
        self.has_failed = False

    def submit(self, call: TemplateCall) -> int:
        """Returns the number of its result."""
        self._renders.append((call.title, self._pool.submit(self._render, call)))
        return len(self._renders) - 1

    def settle(self) -> None:
        """Waits for all that was submitted, because Helm's repositories are about to change."""
        wait([future for _, future in self._renders])
        self._answers = {
            asked: said for asked, said in self._answers.items() if "repo" not in asked
        }

    def results(self) -> list[bytes]:
        """In the order of submission, so that the same failure is reported each time."""
        end, limit = self._deadline
        for release, future in self._renders:
            if wait([future], min(max(end - time.monotonic(), 0), threading.TIMEOUT_MAX)).not_done:
                raise RenderError(
                    f"helm template of the release {release} did not finish within {limit}"
                )
            future.result()
        if self._cache:
            self._cache.trim()
        return [future.result() for _, future in self._renders]

    def close(self) -> None:
        self._stop.set()
        self._pool.shutdown()

    def _render(self, call: TemplateCall) -> bytes:
        if self._stop.is_set():
            return b""
        try:
            key = key_of(call, partial(self._ask_helm, call)) if self._cache else None
            found = self._cache.get(key) if self._cache and key else None
            output = self._template(call) if found is None else found
        except BaseException:
            self.has_failed = True
            raise
        if self._cache and key and found is None:
            self._cache.put(key, output)
        with self._lock:
            self._done += 1
            if self._progress:
                verb = "Rendered" if found is None else "Found in the cache:"
                self._progress(f"{verb} {call.release} ({self._done} of {len(self._renders)})")
        return output

    def _template(self, call: TemplateCall) -> bytes:
        with ExitStack() as stack:
            chart = self._copy_of_chart(call)
            values = {stack.enter_context(memory_file(text)): name for name, text in call.values}
            flags = [f"{name}={value}" for name, value in call.flags]
            argv = [
                "template",
                *flags,
                *(f"--values={path}" for path in values),
                call.release,
                chart,
            ]
            try:
                return self._run(f"helm template of the release {call.title}", call, argv)
            except RenderError as error:
                message = error.message
                for copy, original in reversed([(chart, call.chart), *values.items()]):
                    message = message.replace(copy, original)
                raise RenderError(message) from None

    def _copy_of_chart(self, call: TemplateCall) -> str:
        if not call.files:
            return call.chart
        place = self._scratch / (call.files.digest + ".tgz" * ("" in call.files.files))
        with self._lock:
            try:
                if not place.exists():
                    call.files.write(place)
            except OSError as error:
                raise RenderError(f"{call.chart} cannot be copied: {error.strerror}") from None
        return str(place)

    def _ask_helm(self, call: TemplateCall, *words: str) -> bytes:
        with self._lock:
            if words not in self._answers:
                self._answers[words] = self._run(f"helm {words[0]}", call, list(words))
            return self._answers[words]

    def _run(self, stage: str, call: TemplateCall, words: list[str]) -> bytes:
        env = {**dict.fromkeys(os.environ), **call.env}
        folder = call.folder if os.path.isdir(call.folder) else None
        return run(
            stage, [self._helm, *words], cwd=folder, env=env, timeout=self._timeout, stop=self._stop
        )
