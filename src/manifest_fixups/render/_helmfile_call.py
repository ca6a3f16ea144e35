"""One helmfile with its arguments, and the subcommands that can be run on it."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from manifest_fixups._errors import RenderError
from manifest_fixups._json import JsonObject
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.split import split_text
from manifest_fixups.kube import mapping_at, mappings_at
from manifest_fixups.render._process import Environment, run

OLDEST_HELMFILE = "1.3.0"  # This one brought --sequential-helmfiles.

SELECTOR_FLAGS = ("-l", "--selector")
# These say which state is meant, so every subcommand needs them. Each takes a value.
_STATE_FLAGS = (
    *("-f", "--file", "-e", "--environment", "-n", "--namespace", "-c", "--chart"),
    *("--state-values-set", "--state-values-set-string", "--state-values-file"),
    *("--kube-context", "--kubeconfig", "-k", "--kustomize-binary"),
)


@dataclass(frozen=True)
class Release:
    name: str
    namespace: str
    creates_namespace: bool
    needs: tuple[str, ...]  # Each is "namespace/name".


@dataclass(frozen=True)
class Helmfile:
    program: str
    helm: str
    folder: str
    words: Sequence[str]
    env: Environment
    timeout: float | None

    def run(self, argv: Sequence[str], progress: Callable[[str], None] | None = None) -> bytes:
        # Left to run in parallel, the files of helmfile.d come out in another order each time.
        common = [f"--helm-binary={self.helm}", "--no-color", "--sequential-helmfiles"]
        try:
            return run(
                f"helmfile {argv[0]}",
                [self.program, *common, *["--quiet"] * (progress is None), *argv],
                cwd=self.folder or ".",
                env=self.env,
                timeout=self.timeout,
                progress=progress,
            )
        except RenderError as error:
            if re.search(r"(unknown flag|not defined): -+sequential-helmfiles", error.message):
                problem = (
                    f"{self.program} is too old; helmfile {OLDEST_HELMFILE} or newer is needed"
                )
                raise RenderError(problem) from None
            raise

    def release_names(self) -> set[str]:
        """Those of all releases, also of the ones that selectors or conditions leave out."""
        flags = flags_named(self.words, *_STATE_FLAGS)
        listed = self.run(["list", "--skip-charts", "--output=json", *flags])
        return {each["name"] for each in json.loads(listed or "[]") or ()}

    def releases(self) -> Iterator[Release]:
        """Only `helmfile build` tells these settings. It runs the prepare hooks again."""
        takes_needs = any(re.match("--include-(transitive-)?needs", word) for word in self.words)
        flags = flags_named(self.words, *_STATE_FLAGS, *(() if takes_needs else SELECTOR_FLAGS))
        built = self.run(["build", "--allow-no-matching-release", *flags])
        for _, text, _ in split_text(built.decode(errors="replace")):
            state = mapping_at(read(text))
            for each in mappings_at(state, ("releases", "*")):
                yield _release(each, state)


def _release(given: JsonObject, state: JsonObject) -> Release:
    namespace = str(state.get("namespace") or given.get("namespace") or "")
    creates = given.get("createNamespace", mapping_at(state, "helmDefaults").get("createNamespace"))
    # A need is NAME, NAMESPACE/NAME or CONTEXT/NAMESPACE/NAME.
    needs = [[namespace, *str(need).split("/")][-2:] for need in given.get("needs") or ()]
    full = tuple(f"{state.get('namespace') or where}/{name}" for where, name in needs)
    return Release(str(given.get("name")), namespace, creates is not False, full)


def take_flag(words: Sequence[str], *names: str) -> tuple[str, list[str]]:
    """The last value of a flag, and the other words."""
    found, rest = _split_flags(words, names)
    return found[-1][1] if found else "", rest


def flags_named(words: Sequence[str], *names: str) -> list[str]:
    return [f"{name}={value}" for name, value in _split_flags(words, names)[0]]


def _split_flags(
    words: Sequence[str], names: Sequence[str]
) -> tuple[list[tuple[str, str]], list[str]]:
    found, rest, remaining = [], [], iter(words)
    for word in remaining:
        name, equals, attached = word.partition("=")
        if name in names:
            found.append((name, attached if equals else next(remaining, "")))
        elif word[:2] in names:
            found.append((word[:2], word[2:]))
        else:
            rest.append(word)
    return found, rest


def in_folder(path: str | os.PathLike[str], args: Sequence[str]) -> tuple[str, list[str]]:
    """The folder to run in, and the arguments, for a path that is a folder or a file."""
    if not os.path.exists(path):
        raise RenderError("no such file or folder", file=os.fspath(path))
    folder, file = (os.fspath(path), "") if os.path.isdir(path) else os.path.split(path)
    return folder, [*([f"--file={file}"] if file else []), *args]
