"""Finds the files that a helmfile is made of, and reads the settings that only they tell."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._helmfile.debug_log import DebugLog, LoadedFiles
from manifest_fixups.render._run.process import UNTRUSTED

_DEFAULT_NAMES = ("helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d")
_COMMENT = re.compile(r"(?m)(?:^|[ \t])#.*")
_WORD = re.compile(r"[^\s'\",\[\]{}]+")
# At the start of a line, these can bring in whole sections from elsewhere.
_BRINGS_SECTIONS = re.compile(r"(?m)^\{\{.*\b(readFile|include|template|tpl|toYaml|exec|envExec)\b")
_RUNS_A_PROGRAM = re.compile(
    r"""events["']?:[-\s\w"',\[]*\b(prepare|cleanup)\b|postRenderer["']?:"""
    r"|\{\{[^}]*(?<![.\w\"])(exec|envExec)\s|ref\+exec:"
)


class StateFiles:
    """The helmfile that `--file` would name, with its bases and nested helmfiles."""

    def __init__(self, folder: str, file: str, loaded: LoadedFiles | None = None) -> None:
        self._folder, self._file = folder, file
        self._has_log, self._log = loaded is not None, loaded or LoadedFiles({}, {})
        self.sources: dict[str, str] = {}  # This has each file's own text.
        self.states: list[str] = []  # These are the files that are no mere bases.
        self.is_complete = True  # It is false if there may be more, such as remote files.
        starts = [os.path.join(folder, name) for name in ([file] if file else _DEFAULT_NAMES)]
        for start in list(filter(os.path.exists, starts))[:1]:
            self._add_states(start)
        self.is_complete = self.is_complete and bool(self.states)

    def as_loaded(self, log: DebugLog) -> StateFiles:
        """Return the same files, with what the `log` tells of their templates so far."""
        return StateFiles(self._folder, self._file, log.loaded_files())

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, text) for text in self._all_texts())

    def release_names(self) -> frozenset[str]:
        """Return the names of all releases, also of those that selectors leave out."""
        sections = "".join(_sections("releases", text) for text in self._all_texts())
        return frozenset(re.findall(r"""\bname["']?: *["']?([\w.-]+)""", sections))

    def hides(self, key: str) -> bool:
        """Say whether a template or a remote file could decide a top-level `key`."""
        templates = (text for text in self.sources.values() if "{{" in text)
        return not self.is_complete or any(key in text for text in templates)

    def helm_binary(self) -> str:
        """Return the Helm that the files name in `helmBinary:`. Two different ones are an error."""
        chosen: dict[str, str] = {}
        for state in self.states:
            if self._values_of(state, r"(?m)^(releases):") != {None}:
                for name in self._values_of(state, r"(?m)^helmBinary: *(\S.*)"):
                    name = (name or "helm").strip().strip("'\"")
                    is_a_path = os.sep in name
                    beside = os.path.abspath(os.path.join(os.path.dirname(state), name))
                    chosen.setdefault(beside if is_a_path else name, state)
        if len(chosen) > 1:
            first, second, *_ = chosen.values()
            problem = f"has another helmBinary than {first}, and one run has one Helm"
            raise ConfigError(f"{problem}; give both the same, or pass --helm-binary", file=second)
        return next(iter(chosen), "helm")

    def creates_namespaces(self, state: str) -> bool:
        """Say whether `helmDefaults` lets the releases of one file create their namespaces."""
        setting = r"(?m)^helmDefaults:.*?(?:\n(?:[ \t].*?)?)*?\bcreateNamespace: *(\w+)"
        values = self._values_of(state, setting)
        return not any(str(value).lower() in ("false", "no", "off", "n") for value in values)

    def _values_of(self, path: str, setting: str, above: tuple[str, ...] = ()) -> set[str | None]:
        """Return a setting's last value in a file or its bases, for each render of that file."""
        is_pending = self._has_log and os.path.realpath(path) not in self._log.rendered
        if is_pending and path.endswith(".gotmpl"):
            return {None}
        values: set[str | None] = set()
        for text in self._texts(path):
            last: set[str | None] = {None}
            for part in text.split("\n---"):
                for base in self._named_under("bases", part, path):
                    if base not in above:
                        last = self._values_of(base, setting, (*above, path)) - {None} or last
                if own := re.search(setting, part):
                    last = {own[1]}
            values |= last
        return values

    def _all_texts(self) -> list[str]:
        return [text for path in self.sources for text in self._texts(path)]

    def _texts(self, path: str) -> list[str]:
        if path not in self.sources:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                self.sources[path] = file.read()
        texts = self._log.rendered.get(os.path.realpath(path)) or [self.sources[path]]
        return [_COMMENT.sub("", text) for text in texts]

    def _add_states(self, path: str) -> None:
        inside = os.path.join(glob.escape(path), "*.y*ml*")
        for state in sorted(glob.glob(inside)) if os.path.isdir(path) else [path]:
            state = os.path.normpath(state)
            if state not in self.states and os.path.isfile(state):
                self.states.append(state)
                self._follow(state, ())

    def _follow(self, path: str, above: tuple[str, ...]) -> None:
        for text in self._texts(path):
            sections = _sections("bases", text) + _sections("helmfiles", text)
            remote = {word for word in _WORD.findall(sections) if "::" in word or "://" in word}
            is_templated = _BRINGS_SECTIONS.search(text) or "{{" in sections
            if is_templated or remote - self._log.fetched.keys():
                self.is_complete = False
            for base in self._named_under("bases", text, path):
                if base not in above:
                    self._follow(base, (*above, path))
            for nested in self._named_under("helmfiles", text, path):
                self._add_states(nested)

    def _named_under(self, key: str, text: str, path: str) -> Iterator[str]:
        """Yield the files that a section lists, and for `helmfiles` the folders too."""
        for word in _WORD.findall(_entries(_sections(key, text))):
            pattern = os.path.join(glob.escape(os.path.dirname(path)), word)
            fetched = self._log.fetched.get(word)
            for found in [fetched] if fetched else sorted(glob.glob(pattern)):
                if os.path.isfile(found) or key == "helmfiles":
                    yield os.path.normpath(found)


def _sections(key: str, text: str) -> str:
    return "".join(re.findall(rf"(?m)^{key}:(.*\n(?:(?:[ \t{{]|- ).*\n|\n)*)", text + "\n"))


def _entries(section: str) -> str:
    """Return the paths of a section, without the values and selectors that an entry may have."""
    section = re.sub(r"\w+: *\[[^]]*\]", "", section)
    return re.sub(r"(?m)^( +)(?:values|selectors):.*\n(?:\1[ -].*\n)*", "", section)


def refuse_programs(sources: Mapping[str, str]) -> None:
    """Fail with a clear message if a helmfile plainly runs a program.

    The kernel confines whatever this overlooks.
    """
    for path, text in sources.items():
        text = _COMMENT.sub("", text)
        if found := _RUNS_A_PROGRAM.search(text):
            line = text.count("\n", 0, found.end()) + 1
            raise ConfigError(f"runs a program, and {UNTRUSTED}", file=path, line=line)
