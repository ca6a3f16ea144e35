"""One run of `helmfile template`, with a shim in place of Helm.

The shim writes its folder, Helm's namespace, the number of its words and those words to the named
pipe `ask`, each ended by a NUL. It then reads one line from `answer`: "ok", or "failed". It asks so
for each release, and once before that if the file `helm` does not yet say which Helm to run.
"""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from manifest_fixups._errors import FixupError, RenderError
from manifest_fixups.render._helm.digest import is_helm_itself
from manifest_fixups.render._helmfile.debug_log import DebugLog
from manifest_fixups.render._helmfile.release import Release, output_dir_template, take_release
from manifest_fixups.render._helmfile.workers import Shortcuts, Workers
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.process import run
from manifest_fixups.render._run.scratch import helm_with_logins, runnable, scratch_folder

OLDEST_HELMFILE = "1.3.0"  # This one brought --sequential-helmfiles.


@dataclass(frozen=True)
class Rendered:
    """Each release with its render, in helmfile's order, helmfile's warnings, and all values."""

    releases: list[Release]
    texts: list[bytes]
    warnings: tuple[str, ...]
    values: list[str] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class TemplateRun:
    """How to run `helmfile template`.

    Args:
        program: The path of helmfile.
        words: The flags of `helmfile template`.
        shim_flags: The lines from which the shim adds flags to Helm's.
        choose_helm: Returns the Helm that is to be behind the shim. With a `log` it is called only
            when helmfile first needs Helm, since by then helmfile has evaluated its templates.
        log: Where helmfile writes its debug log, if that is needed.
        with_needs: Whether to learn each release's needs.
        progress: Gets a line for each release that is done.
    """

    program: str
    words: Sequence[str]
    shim_flags: Iterable[str]
    choose_helm: Callable[[], Shortcuts]
    log: DebugLog | None
    with_needs: bool
    progress: Callable[[str], None] | None


def run_template(job: TemplateRun, context: Context) -> Rendered:
    """Render every release of a helmfile."""
    # The timeout covers the renders that outlast helmfile too.
    stop = threading.Event()
    context = context.replace(deadline=context.next_deadline(), stops=(*context.stops, stop))
    with ExitStack() as stack:
        shim = stack.enter_context(runnable("helm-shim", context))
        scratch = Path(stack.enter_context(scratch_folder(context)))
        # Thousands of API versions fit neither into one argument nor into one variable.
        (scratch / "flags").write_text("".join(job.shim_flags))
        calls = _Calls(job, context, scratch, stack.enter_context(ExitStack()))
        if not job.log:
            calls.start_workers()
        stack.enter_context(_taking_calls(scratch, calls.take))
        stack.callback(stop.set)
        for_shim = {
            "MANIFEST_FIXUPS_INTERNAL_QUEUE": str(scratch),
            "MANIFEST_FIXUPS_INTERNAL_PID": str(os.getpid()),
        }
        argv = _command(job, shim, scratch / "release")
        try:
            output = run("helmfile template", argv, context.with_env(for_shim), log=job.log)
        except RenderError as error:
            # helmfile knows only that the shim failed, or that it did not answer in time.
            if calls.workers and (calls.workers.has_failed or context.deadline.has_passed):
                calls.workers.results()
            if re.search(r"(unknown flag|not defined): -+sequential-helmfiles", error.message):
                needed = f"helmfile {OLDEST_HELMFILE} or newer is needed"
                raise RenderError(f"{job.program} is too old; {needed}") from None
            raise calls.failure or RenderError(error.message.replace(shim, calls.helm)) from None
        if output.stdout.strip():
            raise RenderError("helmfile printed something that belongs to no release")
        if not calls.workers:
            return Rendered([], [], output.warnings, [])
        # helmfile itself puts an empty line after each release.
        texts = [text + b"\n" for text in calls.workers.results()]
    return Rendered(calls.releases, texts, output.warnings, calls.workers.values)


def _command(job: TemplateRun, shim: str, release_folder: Path) -> list[str]:
    # Left to run in parallel, the files of helmfile.d come out in another order each time.
    common = [f"--helm-binary={shim}", "--no-color", "--sequential-helmfiles"]
    output = f"--output-dir-template={output_dir_template(release_folder, job.with_needs)}"
    if job.log:
        return [
            job.program,
            *common,
            "template",
            output,
            *job.words,
            "--quiet=false",
            "--log-level=debug",
        ]
    return [job.program, *common, "--quiet", "template", output, *job.words]


class _Calls:
    """Hands the shim's calls to the workers, which last as long as the `stack`."""

    def __init__(self, job: TemplateRun, context: Context, scratch: Path, stack: ExitStack) -> None:
        self._job, self._context, self._scratch, self._stack = job, context, scratch, stack
        self.helm = "helm"
        self.workers: Workers | None = None
        self.releases: list[Release] = []
        self.failure: FixupError | None = None

    def start_workers(self) -> None:
        shortcuts = self._job.choose_helm()
        self.helm = shortcuts.helm
        program, context = self._stack.enter_context(helm_with_logins(self.helm, self._context))
        workers = Workers(program, context, shortcuts, self._scratch, self._job.progress)
        self.workers = self._stack.enter_context(closing(workers))
        lines = [program, self.helm, "yes" if is_helm_itself(self.helm) else ""]
        (self._scratch / "helm").write_bytes(os.fsencode("\n".join(lines) + "\n"))

    def take(self, folder: str, namespace: str, words: list[str]) -> bool:
        """Answer one call of the shim, and say whether helmfile may go on."""
        try:
            if not self.workers:
                self.start_workers()
                return True
            # A flag in `helmDefaults.args` can give Helm another namespace than the release's.
            release = replace(take_release(self._scratch / "release"), namespace=namespace)
            self.workers.submit(release, folder, self._without_output_dir(words))
            self.releases.append(release)
        except FixupError as error:
            self.failure = error
        except Exception as error:  # The shim has to get its answer whatever happens here.
            cause = getattr(error, "strerror", None) or type(error).__name__
            self.failure = RenderError(f"a release cannot be rendered: {cause}")
        return not (self.failure or (self.workers and self.workers.has_failed))

    def _without_output_dir(self, words: list[str]) -> list[str]:
        for index, word in enumerate(words):
            if word.startswith(f"{self._scratch}/release/"):
                return [*words[: index - 1], *words[index + 1 :]]
        return words


@contextmanager
def _taking_calls(folder: Path, take: Callable[[str, str, list[str]], bool]) -> Iterator[None]:
    """Pass the shim's calls to `take`, which says whether helmfile may go on."""

    def serve() -> None:
        message = b""
        while not stopping.is_set():
            message += os.read(ask, 1 << 16)
            fields = os.fsdecode(message).split("\0")[:-1]
            is_whole = len(fields) > 3 and fields[2] == str(len(fields) - 3)
            if is_whole and not stopping.is_set():
                message = b""
                may_go_on = take(fields[0], fields[1], fields[3:])
                os.write(answer, b"ok\n" if may_go_on else b"failed\n")

    with ExitStack() as stack:
        ask, answer = (_open_pipe(folder / name, stack) for name in ("ask", "answer"))
        stopping, server = threading.Event(), threading.Thread(target=serve)
        server.start()
        try:
            yield
        finally:
            stopping.set()
            os.write(ask, b"\0")
            server.join()


def _open_pipe(path: Path, stack: ExitStack) -> int:
    os.mkfifo(path, 0o600)
    # With both ends held open here, neither side ever waits for the other to open it.
    descriptor = os.open(path, os.O_RDWR)
    stack.callback(os.close, descriptor)
    return descriptor
