"""Refuses a helmfile whose templates helmfile would leave as they are."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at, values_at
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.stream import split_text

_EXPRESSION = re.compile(r"\{\{.*?\}\}", re.S)
# Helm's templates have none of these, so an expression with one is meant for helmfile.
_HELMFILES_OWN = re.compile(
    r"\.(?:Environment|StateValues)\b|\.Values\s*\|\s*get(?:OrNil)?\s|(?<![\w.$\"])"
    r"(?:env|requiredEnv|exec|envExec|readFile|fetchSecretValue|expandSecretRefs)\s+[\"`(.$]"
)
# Vault Agent, Consul Template and Alertmanager have `env` too. A string is theirs if it has a field
# that helmfile lacks, or starts an expression with a function that helmfiles do not start one with.
_ANOTHER_PROGRAMS = re.compile(
    r"(?<![\w)\]$])\.(?!(?:Values|StateValues|Environment|Namespace|Release|Chart|Path)\b)[A-Z]"
    r"|(?:\{\{-?|:=|\() *(?:(?:else +)?(?:if|with|range) +(?:\$\w+(?:, *\$\w+)? *:= *)?)?"
    r"(?!(?:if|with|range|else|end|env|requiredEnv|exec|envExec|readFile|readDir|fetchSecretValue"
    r"|expandSecretRefs|default|required|coalesce|ternary|empty|not|and|or|eq|ne|list|dict|tpl"
    r"|print|printf|cat|quote|squote|lower|upper|trim\w*|replace|split\w*|join|int|atoi|n?indent"
    r"|b64(?:en|de)c|sha\d+sum|(?:to|from)[A-Z]\w+|get|getOrNil|is(?:File|Dir)|has\w+)\b)[a-z]"
)
# These may be meant for helmfile, or for a chart that passes its values through `tpl`.
_EITHERS = re.compile(r"(?<![\w)])\.(?:Values|Namespace|Release)\b")
# helmfile renders these for each release, in a plain file too.
_RENDERED_KEYS = re.compile(
    r"name|chart|namespace|version|labels|needs|hooks|secrets|postRendererArgs|.*Template"
)
_UNMISTAKABLE = re.compile(
    rb"\{\{-? *(?:requiredEnv |\.Environment\.(?:Name|Values)|\.StateValues\b)"
)
_NEEDS_ANOTHER_NAME = (
    "holds a template, which helmfile renders only in a file named *.gotmpl;"
    " rename the file, and in it write braces that should stay as {{`{{ }}`}}"
)


def refuse_unrendered(sources: Mapping[str, str], output: bytes = b"") -> None:
    """Fail if a plain .yaml file has a template, which helmfile would silently leave as it is.

    Args:
        sources: The text of each file of the helmfile, by its path.
        output: The render, once there is one.
    """
    own_keys = cache(lambda: set(_keys_of_state_values(sources)))

    def is_meant_for_helmfile(expression: str, string: str) -> bool:
        reaches_output = _EITHERS.search(expression) and expression.encode() in output
        # A chart may test or encode a value, so that the output does not show its template.
        is_of_state = any(key in own_keys() for key in re.findall(r"\.Values\.(\w+)", expression))
        if reaches_output or is_of_state:
            return True
        code = re.sub(r'"[^"]*"', '""', " ".join(_EXPRESSION.findall(string)))
        return bool(_HELMFILES_OWN.search(expression)) and not _ANOTHER_PROGRAMS.search(code)

    for path, text in sources.items():
        if "{{" not in text or path.endswith(".gotmpl"):
            continue
        for string in _unrendered_in(text):
            for expression in _EXPRESSION.findall(string):
                if is_meant_for_helmfile(expression, string):
                    line = text.count("\n", 0, max(text.find(expression), 0)) + 1
                    raise ConfigError(_NEEDS_ANOTHER_NAME, file=path, line=line)
    if _UNMISTAKABLE.search(output):
        problem = "a helmfile's template came out unrendered"
        raise ConfigError(f"{problem}; helmfile renders one only in a file named *.gotmpl")


def _mappings_in(text: str) -> list[JsonObject]:
    try:
        documents = [read(document + "\n") for _, document, _ in split_text(text)]
    except FixupError:
        return []  # helmfile reads YAML a little differently, and says so if it cannot.
    return [document for document in documents if isinstance(document, dict)]


def _keys_of_state_values(sources: Mapping[str, str]) -> Iterator[str]:
    """Yield what `.Values` holds for helmfile itself, in any environment."""
    for path, text in sources.items():
        for state in _mappings_in(text):
            for holder in (state, *mapping_at(state, "environments").values()):
                for _, given in values_at(holder, ("values", "*")):
                    file = Path(path).parent / given if isinstance(given, str) else None
                    if file and os.path.isfile(file):
                        for values in _mappings_in(file.read_text("utf-8-sig", "replace")):
                            yield from values
                    yield from mapping_at(given)


def _unrendered_in(text: str) -> Iterator[str]:
    for state in (mapping for mapping in _mappings_in(text) if "kind" not in mapping):
        releases = [
            *mappings_at(state, ("releases", "*")),
            *mapping_at(state, "templates").values(),
        ]
        rendered = ("releases", "templates", "helmDefaults", "hooks")
        yield from _strings_in([value for key, value in state.items() if key not in rendered])
        for release in releases:
            for key, value in mapping_at(release).items():
                if key == "values" and isinstance(value, list):  # The name of a file is rendered.
                    yield from _strings_in([v for v in value if not isinstance(v, str)])
                elif not _RENDERED_KEYS.fullmatch(key):
                    yield from _strings_in(value)


def _strings_in(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings_in(item)
