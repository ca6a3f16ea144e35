"""One run of `helmfile template`, with a shim in place of Helm.

The shim writes its folder, Helm's namespace, the number of its words and those words to the named
pipe `ask`, each ended by a NUL. It then reads one line from `answer`: "ok", or "failed".
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from manifest_fixups._errors import FixupError, RenderError
from manifest_fixups.render._helm.digest import is_helm_itself
from manifest_fixups.render._helmfile.call import Helmfile
from manifest_fixups.render._helmfile.release import Release, output_dir_template, take_release
from manifest_fixups.render._helmfile.workers import Shortcuts, Workers
from manifest_fixups.render._run.scratch import helm_with_logins, runnable, scratch_folder


@contextmanager
def taking_calls(folder: Path, take: Callable[[str, str, list[str]], bool]) -> Iterator[None]:
    """`take` gets the folder, the namespace and the words, and says whether helmfile may go on."""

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


@dataclass(frozen=True)
class Rendered:
    """Each release with its render, in helmfile's order, helmfile's warnings, and all values."""

    releases: list[Release]
    texts: list[bytes]
    warnings: tuple[str, ...]
    values: list[str] = field(repr=False)


def run_template(
    helmfile: Helmfile,
    options: Sequence[str],
    shim_flags: Iterable[str],
    shortcuts: Shortcuts,
    *,
    with_needs: bool,
    progress: Callable[[str], None] | None,
) -> Rendered:
    """Render every release.

    Args:
        helmfile: The helmfile, with the Helm that is to be behind the shim.
        options: Flags of `helmfile template`.
        shim_flags: The lines from which the shim adds flags to Helm's.
        shortcuts: Those that may be taken.
        with_needs: Whether to learn each release's needs.
        progress: This gets a line for each release that is done.
    """
    # The timeout covers the renders that outlast helmfile too.
    context = helmfile.context.replace(deadline=helmfile.context.deadline_with(helmfile.timeout))
    with ExitStack() as stack:
        shim = stack.enter_context(runnable("helm-shim", context))
        helm, context = stack.enter_context(helm_with_logins(helmfile.helm, context))
        scratch = Path(stack.enter_context(scratch_folder(context)))
        # Thousands of API versions fit neither into one argument nor into one variable.
        (scratch / "flags").write_text("".join(shim_flags))
        workers = Workers(helm, context, shortcuts, scratch, progress)
        calls = _Calls(workers, scratch / "release")
        stack.enter_context(taking_calls(scratch, calls.take))
        stack.enter_context(closing(workers))
        for_shim = {
            "MANIFEST_FIXUPS_INTERNAL_HELM": helm,
            "MANIFEST_FIXUPS_INTERNAL_HELM_ITSELF": "yes" if is_helm_itself(helmfile.helm) else "",
            "MANIFEST_FIXUPS_INTERNAL_QUEUE": str(scratch),
            "MANIFEST_FIXUPS_INTERNAL_PID": str(os.getpid()),
        }
        behind_shim = replace(helmfile, helm=shim, context=context.with_env(for_shim))
        template = output_dir_template(scratch / "release", with_needs)
        try:
            output = behind_shim.run(
                ["template", f"--output-dir-template={template}", *options, *helmfile.words]
            )
        except RenderError as error:
            # helmfile knows only that the shim failed, or that it did not answer in time.
            if workers.has_failed or context.deadline.has_passed:
                workers.results()
            raise calls.failure or RenderError(error.message.replace(shim, helmfile.helm)) from None
        if output.stdout.strip():
            raise RenderError("helmfile printed something that belongs to no release")
        # helmfile itself puts an empty line after each release.
        texts = [text + b"\n" for text in workers.results()]
    return Rendered(calls.releases, texts, output.warnings, workers.values)


class _Calls:
    """Hands the shim's calls to the workers."""

    def __init__(self, workers: Workers, release_folder: Path) -> None:
        self._workers, self._release_folder = workers, release_folder
        self.releases: list[Release] = []
        self.failure: FixupError | None = None

    def take(self, folder: str, namespace: str, words: list[str]) -> bool:
        try:
            # A flag in `helmDefaults.args` can give Helm another namespace than the release's.
            release = replace(take_release(self._release_folder), namespace=namespace)
            self._workers.submit(release, folder, self._without_output_dir(words))
            self.releases.append(release)
        except FixupError as error:
            self.failure = error
        except Exception as error:  # The shim has to get its answer whatever happens here.
            cause = getattr(error, "strerror", None) or type(error).__name__
            self.failure = RenderError(f"a release cannot be rendered: {cause}")
        return not (self.failure or self._workers.has_failed)

    def _without_output_dir(self, words: list[str]) -> list[str]:
        for index, word in enumerate(words):
            if word.startswith(f"{self._release_folder}/"):
                return [*words[: index - 1], *words[index + 1 :]]
        return words
