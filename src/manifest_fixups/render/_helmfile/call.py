"""One helmfile with its arguments, and the subcommands that can be run on it."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from manifest_fixups._errors import RenderError
from manifest_fixups.render._helmfile.state_files import DebugLog
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.flags import flags_named
from manifest_fixups.render._run.process import Output, run

OLDEST_HELMFILE = "1.3.0"  # This one brought --sequential-helmfiles.

# These say which state is meant, so every subcommand needs them. Each takes a value.
_STATE_FLAGS = (
    *("-f", "--file", "-e", "--environment", "-n", "--namespace", "-c", "--chart"),
    *("--state-values-set", "--state-values-set-string", "--state-values-file"),
    *("--kube-context", "--kubeconfig", "-k", "--kustomize-binary"),
)


@dataclass(frozen=True)
class Helmfile:
    program: str
    helm: str  # With a bare "helm", helmfile would let any of its files choose another.
    words: Sequence[str]
    context: Context
    timeout: float | None

    def run(self, argv: Sequence[str], read_log: Callable[[bytes], None] | None = None) -> Output:
        # Left to run in parallel, the files of helmfile.d come out in another order each time.
        common = [f"--helm-binary={self.helm}", "--no-color", "--sequential-helmfiles", "--quiet"]
        stage, words = f"helmfile {argv[0]}", [self.program, *common, *argv]
        try:
            return run(stage, words, self.context, timeout=self.timeout, read_log=read_log)
        except RenderError as error:
            if re.search(r"(unknown flag|not defined): -+sequential-helmfiles", error.message):
                needed = f"helmfile {OLDEST_HELMFILE} or newer is needed"
                raise RenderError(f"{self.program} is too old; {needed}") from None
            raise

    def release_names(self) -> set[str]:
        """Those of all releases, also of the ones that selectors or conditions leave out."""
        listed = self.run(self._listing()).stdout
        return {each["name"] for each in json.loads(listed or "[]") or ()}

    def debug_log(self) -> DebugLog:
        """Have helmfile load its files. The log holds values, so no message shows it."""
        logs: list[bytes] = []
        try:
            self.run([*self._listing(), "--debug"], logs.append)
        except RenderError:
            self.run(self._listing())  # This fails too, with a message that can be shown.
            raise
        return DebugLog.parse(logs[0].decode(errors="replace"), self.context.folder)

    def _listing(self) -> list[str]:
        """This is the one subcommand that loads every file and runs no hook."""
        flags = flags_named(self.words, *_STATE_FLAGS)
        return ["list", "--skip-charts", "--output=json", "--allow-no-matching-release", *flags]


def in_folder(
    path: str | os.PathLike[str], args: Sequence[str], context: Context
) -> tuple[Context, list[str]]:
    """The context to run in, and the arguments, for a path that is a folder or a file."""
    whole = context.path(path)
    if not os.path.exists(whole):
        raise RenderError("no such file or folder", file=os.fspath(path))
    if os.path.isdir(whole):
        return context.replace(folder=whole), list(args)
    folder, file = os.path.split(whole)
    return context.replace(folder=folder), [f"--file={file}", *args]
