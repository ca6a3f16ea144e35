"""What can be learnt from the text of a helmfile's state files, without running helmfile."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._json import JsonObject, JsonValue
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.split import split_text
from manifest_fixups.kube import mapping_at, mappings_at, values_at

_DEFAULTS = ("helmfile.yaml", "helmfile.yaml.gotmpl", "helmfile.d")
_INCLUDES = re.compile(r"(?m)^(?:bases|helmfiles):.*\n(?:[ \t#{-].*\n|\n)*")
_STATE_FILE = re.compile(r"[^\s'\",\[\]{}]+\.(?:ya?ml|gotmpl)\b")
_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.S)
# Helm's templates have none of these, so an expression with one is meant for helmfile.
_HELMFILES_OWN = re.compile(
    r"\.(?:Environment|StateValues)\b|\.Values\s*\|\s*get(?:OrNil)?\s|(?<![\w.$\"])"
    r"(?:env|requiredEnv|exec|envExec|readFile|fetchSecretValue|expandSecretRefs)\s+[\"`(.$]"
)
# These may be meant for helmfile, or for a chart that passes its values through `tpl`.
_EITHERS = re.compile(r"(?<![\w)])\.(?:Values|Namespace|Release)\b")
# helmfile renders these for each release, in a plain file too.
_RENDERED_KEYS = re.compile(
    r"name|chart|namespace|version|labels|needs|hooks|secrets|postRendererArgs|.*Template"
)


@dataclass(frozen=True)
class StateFiles:
    texts: dict[str, str]
    top: list[str]
    complete: bool  # It is false if there may be more, such as remote or generated ones.

    def may_mention(self, pattern: str) -> bool:
        return not self.complete or any(re.search(pattern, text) for text in self.texts.values())


def state_files(folder: str, file: str) -> StateFiles:
    """The helmfile that `--file` would name, and those that it includes by a literal path."""
    starts = [os.path.join(folder, name) for name in ([file] if file else _DEFAULTS)]
    start = next(filter(os.path.exists, starts), "")
    inside = (
        glob.glob(os.path.join(glob.escape(start), "*.y*ml*")) if os.path.isdir(start) else None
    )
    top = sorted(filter(os.path.isfile, [start] if inside is None else inside))
    texts: dict[str, str] = {}
    waiting, complete = list(top), bool(top)
    while waiting:
        if (path := os.path.normpath(waiting.pop())) in texts:
            continue
        with open(path, encoding="utf-8-sig", errors="replace") as state:
            texts[path] = text = state.read()
        complete &= not re.search(r"\{\{.*\b(readFile|include|template|tpl|toYaml|exec)\b", text)
        for section in _INCLUDES.findall(text + "\n"):
            complete &= "{{" not in section and "://" not in section
            for name in _STATE_FILE.findall(section):
                found = glob.glob(os.path.join(glob.escape(os.path.dirname(path)), name))
                waiting += filter(os.path.isfile, found)
    return StateFiles(texts, [os.path.normpath(path) for path in top], complete)


def declared_helm(states: StateFiles) -> str | None:
    """The shim overrides `helmBinary:`, so the one of the top helmfile is followed from here."""
    for path in states.top:
        if found := re.search(r"(?m)^helmBinary: *([^#\n]*[^#\s])", states.texts[path]):
            if "{{" in found[1]:
                raise ConfigError("helmBinary is a template; pass --helm-binary", file=path)
            name = found[1].strip("'\"")
            return os.path.join(os.path.dirname(path), name) if os.sep in name else name
    return None


def refuse_unrendered(states: StateFiles, output: bytes = b"") -> None:
    """Since 1.0, helmfile leaves most of a .yaml file's templates as they are, and says nothing."""
    own_keys = cache(lambda: set(_keys_of_state_values(states)))
    for path, text in states.texts.items():
        for expression in _unrendered_in(text) if "{{" in text and "gotmpl" not in path else ():
            reaches_output = _EITHERS.search(expression) and expression.encode() in output
            # A chart may test or encode a value, so that the output does not show its template.
            is_of_state = any(
                key in own_keys() for key in re.findall(r"\.Values\.(\w+)", expression)
            )
            if reaches_output or is_of_state or _HELMFILES_OWN.search(expression):
                line = text.count("\n", 0, max(text.find(expression), 0)) + 1
                problem = "holds a template, which helmfile renders only in a file named *.gotmpl"
                remedy = "rename the file, and in it write braces that should stay as {{`{{ }}`}}"
                raise ConfigError(f"{problem}; {remedy}", file=path, line=line)
    if re.search(
        rb"\{\{-? *(?:requiredEnv |\.Environment\.(?:Name|Values)|\.StateValues\b)", output
    ):
        problem = "a helmfile's template came out unrendered"
        raise ConfigError(f"{problem}; helmfile renders one only in a file named *.gotmpl")


def _mappings_in(text: str) -> list[JsonObject]:
    try:
        documents = [read(document + "\n") for _, document, _ in split_text(text)]
    except FixupError:
        return []  # helmfile reads YAML a little differently, and says so if it cannot.
    return [each for each in documents if isinstance(each, dict)]


def _keys_of_state_values(states: StateFiles) -> Iterator[str]:
    """What `.Values` holds for helmfile itself, in any environment."""
    for path, text in states.texts.items():
        for state in _mappings_in(text):
            for holder in (state, *mapping_at(state, "environments").values()):
                for _, given in values_at(holder, ("values", "*")):
                    file = Path(path).parent / given if isinstance(given, str) else None
                    if file and os.path.isfile(file):
                        for values in _mappings_in(file.read_text("utf-8-sig", "replace")):
                            yield from values
                    yield from mapping_at(given)


def _unrendered_in(text: str) -> Iterator[str]:
    for state in (each for each in _mappings_in(text) if "kind" not in each):
        releases = [
            *mappings_at(state, ("releases", "*")),
            *mapping_at(state, "templates").values(),
        ]
        rendered = ("releases", "templates", "helmDefaults", "hooks")
        yield from _expressions_in([value for key, value in state.items() if key not in rendered])
        for release in releases:
            for key, value in mapping_at(release).items():
                if key == "values" and isinstance(value, list):  # The name of a file is rendered.
                    yield from _expressions_in([v for v in value if not isinstance(v, str)])
                elif not _RENDERED_KEYS.fullmatch(key):
                    yield from _expressions_in(value)


def _expressions_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield from _EXPRESSION.findall(value)
    elif isinstance(value, (dict, list)):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _expressions_in(item)
