"""Finds the files that a helmfile is made of, and reads the two settings that only they tell."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from manifest_fixups._errors import ConfigError
from manifest_fixups.render._run.process import UNTRUSTED

_DEFAULT_NAMES = ("helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d")
_COMMENT = re.compile(r"(?m)(?:^|[ \t])#.*")
_WORD = re.compile(r"[^\s'\",\[\]{}]+")
# At the start of a line, these can bring in whole sections from elsewhere.
_BRINGS_SECTIONS = re.compile(r"(?m)^\{\{.*\b(readFile|include|template|tpl|toYaml|exec|envExec)\b")
_RENDERED_PART = re.compile(r'(?m)rendering result of "(.*)\.part\.(\d+)":\n((?: *\d+: .*\n)*)')
_RUNS_A_PROGRAM = re.compile(
    r"""events["']?:[-\s\w"',\[]*\b(prepare|cleanup)\b|postRenderer["']?:"""
    r"|\{\{[^}]*(?<![.\w\"])(exec|envExec)\s|ref\+exec:"
)
_FETCHED = re.compile(r'(?m)^fetched remote "(.*)" to local cache "(.*)" and loading')
_CHANGED_FOLDER = re.compile(r'(?m)^changing working directory (?:back )?to "(.*)"')


@dataclass(frozen=True)
class DebugLog:
    """What helmfile's debug log tells of the files whose own text does not tell all.

    Args:
        rendered: By absolute path, a template's text for each time that it was loaded.
        fetched: By URL, the local copy of a remote file.
    """

    rendered: Mapping[str, list[str]] = field(default_factory=dict)
    fetched: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, log: str, folder: str) -> DebugLog:
        rendered: dict[str, list[str]] = {}
        pieces = [folder, *_CHANGED_FOLDER.split(log)]
        for current, piece in zip(pieces[::2], pieces[1::2], strict=True):
            for name, part, numbered in _RENDERED_PART.findall(piece):
                texts = rendered.setdefault(os.path.realpath(os.path.join(current, name)), [])
                text = re.sub(r"(?m)^ *\d+: ", "", numbered)
                if part == "0" or not texts:
                    texts.append(text)
                else:
                    texts[-1] += f"---\n{text}"
        return cls(rendered, dict(_FETCHED.findall(log)))


class StateFiles:
    """The helmfile that `--file` would name, with its bases and nested helmfiles."""

    def __init__(self, folder: str, file: str, log: DebugLog | None = None) -> None:
        self._log = log or DebugLog()
        self.sources: dict[str, str] = {}  # This has each file's own text.
        self.states: list[str] = []  # These are the files that are no mere bases.
        self.is_complete = True  # It is false if there may be more, such as remote files.
        starts = [os.path.join(folder, name) for name in ([file] if file else _DEFAULT_NAMES)]
        for start in list(filter(os.path.exists, starts))[:1]:
            self._add_states(start)
        self.is_complete = bool(log) or (self.is_complete and bool(self.states))

    def may_mention(self, pattern: str) -> bool:
        texts = (text for path in self.sources for text in self._texts(path))
        return not self.is_complete or any(re.search(pattern, text) for text in texts)

    def hides(self, *keys: str) -> bool:
        """Whether a template or a remote file could decide one of these top-level keys."""
        templates = (text for text in self.sources.values() if "{{" in text)
        return not self.is_complete or any(key in text for text in templates for key in keys)

    def helm_binary(self) -> str | None:
        """The shim overrides `helmBinary:`, so the one that the files name is followed here."""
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
        return next(iter(chosen), None)

    def creates_namespaces(self, state: str) -> bool:
        """What `helmDefaults` says for the releases of one file."""
        setting = r"(?m)^helmDefaults:.*?(?:\n(?:[ \t].*?)?)*?\bcreateNamespace: *(\w+)"
        values = self._values_of(state, setting)
        return not any(str(each).lower() in ("false", "no", "off", "n") for each in values)

    def _values_of(self, path: str, setting: str, above: tuple[str, ...] = ()) -> set[str | None]:
        """The last value in a file or else in its bases, for each way in which it is rendered."""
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
            if _BRINGS_SECTIONS.search(text) or re.search(r"\{\{|::|://", sections):
                self.is_complete = False
            for base in self._named_under("bases", text, path):
                if base not in above:
                    self._follow(base, (*above, path))
            for nested in self._named_under("helmfiles", text, path):
                self._add_states(nested)

    def _named_under(self, key: str, text: str, path: str) -> Iterator[str]:
        """The files that a section lists, and for `helmfiles` the folders too."""
        for word in _WORD.findall(_entries(_sections(key, text))):
            pattern = os.path.join(glob.escape(os.path.dirname(path)), word)
            fetched = self._log.fetched.get(word)
            for found in [fetched] if fetched else sorted(glob.glob(pattern)):
                if os.path.isfile(found) or key == "helmfiles":
                    yield os.path.normpath(found)


def _sections(key: str, text: str) -> str:
    return "".join(re.findall(rf"(?m)^{key}:(.*\n(?:(?:[ \t{{]|- ).*\n|\n)*)", text + "\n"))


def _entries(section: str) -> str:
    """The paths of a section, without the values and selectors that an entry may have."""
    section = re.sub(r"\w+: *\[[^]]*\]", "", section)
    return re.sub(r"(?m)^( +)(?:values|selectors):.*\n(?:\1[ -].*\n)*", "", section)


def refuse_programs(sources: Mapping[str, str]) -> None:
    """This gives the plain cases a clear message. The kernel confines whatever it overlooks."""
    for path, text in sources.items():
        text = _COMMENT.sub("", text)
        if found := _RUNS_A_PROGRAM.search(text):
            line = text.count("\n", 0, found.end()) + 1
            raise ConfigError(f"runs a program, and {UNTRUSTED}", file=path, line=line)
