"""Go templates as an ApplicationSet has them. They are translated for Helm, which runs them."""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue, dig
from manifest_fixups._errors import RenderError
from manifest_fixups.kube._cluster import Cluster
from manifest_fixups.render._helm.source import ChartSource
from manifest_fixups.render._run.context import Context
from manifest_fixups.render._run.scratch import scratch_folder, with_own_folder

_CHART = "{apiVersion: v2, name: applicationset, version: 1.0.0}"
_RESULTS = """\
{{- $job := .Files.Get "job.json" | fromJson }}
{apiVersion: v1, kind: Results, metadata: {name: all}, texts: [
{{- range $job.programs }}"{{ tpl . $job }}", {{ end }}]}
"""
# Helm would blank "<no value>", which Argo CD prints, so each result leaves in base64.
_LOOP = '{{ range .parameters }}{{ include "text" . | b64enc }},{{ end }}'
_HELPERS = """\
{{ define "normalize" }}
{{- regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}
{{- end }}

{{ define "slugify" }}
{{- $size := 50 }}{{ $smart := true }}
{{- range initial . }}{{ if kindIs "bool" . }}{{ $smart = . }}{{ else }}{{ $size = int . }}{{ end }}
{{- end }}
{{- $slug := regexReplaceAll "[-.]+" (include "normalize" (last .)) "-" }}
{{- $longer := trunc (int (add1 $size)) $slug }}
{{- if and $smart (gt (len $slug) $size) (contains "-" $longer) }}
{{- regexReplaceAll "-[^-]*$" $longer "" }}
{{- else }}{{ trunc $size $slug | trimAll "-" }}{{ end }}
{{- end }}

{{ define "json or null" }}
{{- if hasKey (print `{"a":` (trim .) "}" | fromJson) "a" }}{{ . }}{{ else }}null{{ end }}
{{- end }}

{{ define "a mapping" }}
{{- if get (fromYaml .) "Error" | toString | hasPrefix "error " }}
{{- fail "fromYaml was given no mapping" }}{{ end }}{{ . }}
{{- end }}

{{ define "a list" }}
{{- if fromYamlArray . | first | toString | regexMatch "^error (converting|unmarshaling)" }}
{{- fail "fromYamlArray was given no list" }}{{ end }}{{ . }}
{{- end }}
"""
# Helm lacks these functions of Argo CD, or gives them another meaning. The braces are arguments.
_TRANSLATIONS = {
    "normalize": 'include "normalize" {}',
    "slugify": 'list {} | include "slugify"',
    "fromJson": 'include "json or null" {} | mustFromJson',
    "fromYaml": 'include "a mapping" {} | fromYaml',
    "fromYamlArray": 'include "a list" {} | fromYamlArray',
}
_ONLY_IN_HELM = frozenset(
    (
        *("include", "tpl", "required", "lookup", "getHostByName", "fromJsonArray", "toToml"),
        *("fromToml", "toYamlPretty", "mustToYaml", "mustToToml"),
    )
)
# Go refuses to pass a map of strings to these.
_FOR_ANY_VALUES = frozenset(
    (
        *("get", "set", "unset", "hasKey", "pluck", "dig", "keys", "values", "pick", "omit"),
        *("merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"),
    )
)
_KEYWORDS = ("if", "else", "range", "with")
_LONGEST_EXPRESSION = 1 << 20

_LITERAL = r""" "(?:[^"\\]|\\.)*" | `[^`]*` | '(?:[^'\\]|\\.)+' | /\*.*?\*/ """
_ACTION = re.compile(
    rf"(\{{\{{(?:-\s)?) ((?: {_LITERAL} | [^\"`'] )*?) ((?:\s-)?\}}\}})", re.VERBOSE | re.DOTALL
)
_TOKEN = re.compile(
    rf"{_LITERAL} | \)(?:\.\w+)* | [(|,] | :?= | [^\s()|,:=\"`']+ | \S", re.VERBOSE | re.DOTALL
)
_FIELDS = re.compile(r"(\$?)((?:\.[A-Za-z_]\w*)+)")


class StringMap(dict[str, str]):
    """Parameters that Argo CD keeps as a map of strings, which Go treats unlike other mappings."""


def run_go_templates(
    texts: Iterable[str],
    parameters: Sequence[JsonObject],
    context: Context,
    is_strict: bool = False,
) -> dict[str, list[str]]:
    """Return what each text gives with each of the `parameters`.

    `is_strict` is Argo CD's option missingkey=error.
    """
    texts = list(dict.fromkeys(texts))
    if not (texts and parameters):
        return {text: [] for text in texts}
    translator = _Translator(frozenset(_string_maps(list(parameters))), is_strict)
    job = {"programs": list(map(translator.program, texts)), "parameters": parameters}
    with scratch_folder() as folder:
        Path(folder, "templates").mkdir()
        Path(folder, "Chart.yaml").write_text(_CHART)
        Path(folder, "templates/_helpers.tpl").write_text(_HELPERS)
        Path(folder, "templates/results.yaml").write_text(_RESULTS)
        Path(folder, "job.json").write_text(json.dumps(job))
        try:
            source = ChartSource(chart=folder, release="release", cluster=Cluster())
            [results] = source.render(with_own_folder(context, folder))
        except RenderError as error:
            raise _failure(_cause(error.message)) from None
    return {
        text: [b64decode(result).decode(errors="replace") for result in encoded.split(",")[:-1]]
        for text, encoded in zip(texts, results.get("texts"), strict=True)
    }


def has_all_fields(text: str, parameters: JsonObject) -> bool:
    """Say whether the `parameters` have each of their fields that a template reads."""
    is_at_the_top = True
    for action in _ACTION.finditer(text):
        tokens = _TOKEN.findall(action[2])
        for found in filter(None, map(_FIELDS.fullmatch, tokens)):
            if (found[1] or is_at_the_top) and dig(parameters, found[2].split(".")[1:]) is None:
                return False
        is_at_the_top &= {"range", "with"}.isdisjoint(tokens)
    return True


def _string_maps(value: JsonValue, keys: str = "") -> Iterator[str]:
    """Yield the fields that lead to each StringMap, as in ".metadata.labels"."""
    if isinstance(value, StringMap):
        yield keys
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _string_maps(item, f"{keys}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _string_maps(item)


@dataclass(frozen=True)
class _Translator:
    string_maps: frozenset[str]
    is_strict: bool

    def program(self, text: str) -> str:
        """Return a template that Helm evaluates as Argo CD does `text`, for all parameters."""

        def translated(action: re.Match[str]) -> str:
            tokens = _TOKEN.findall(action[2])
            if not tokens or tokens[0].startswith("/*"):
                return action[0]
            return f"{action[1]} {self._pipeline(iter(tokens))} {action[3]}"

        try:
            return f'{{{{ define "text" }}}}{_ACTION.sub(translated, text)}{{{{ end }}}}{_LOOP}'
        except RecursionError:
            raise _failure("its parentheses are nested too deeply") from None

    def _pipeline(self, tokens: Iterator[str]) -> str:
        """Translate the `tokens` up to their end, or up to and with a closing parenthesis."""
        done, words = list[str](), list[str]()
        for token in tokens:
            if token.startswith(")"):
                return " ".join([*done, self._command(words)]) + token
            if token == "(":
                words.append(f"({self._pipeline(tokens)}")
            elif token in (":=", "=") or (token in _KEYWORDS and not words):
                done += [*words, token]
                words = []
            elif token == "|":
                done += [self._command(words), token]
                words = []
            else:
                words.append(token)
        return " ".join([*done, self._command(words)])

    def _command(self, words: list[str]) -> str:
        if unknown := _ONLY_IN_HELM.intersection(words):
            raise _failure(f"{min(unknown)} is a function of Helm's, which Argo CD does not have")
        if not words:
            return ""
        name, *arguments = words
        translated = " ".join(map(self._operand, arguments))
        if name in _FOR_ANY_VALUES and self._takes_a_string_map(name, arguments):
            return f'fail "{name} cannot take labels, annotations or values; use index"'
        if name == "index" and len(arguments) == 2 and self._is_a_string_map(arguments[0]):
            return f'index {translated} | default ""'
        if name in _TRANSLATIONS:
            return _TRANSLATIONS[name].format(translated)
        return f"{self._operand(name)} {translated}"

    def _is_a_string_map(self, word: str) -> bool:
        return word.removeprefix("$") in self.string_maps

    def _takes_a_string_map(self, name: str, arguments: list[str]) -> bool:
        if name == "dig" and arguments:
            # It goes down from its last argument by all the keys but the last.
            start, keys = arguments[-1].removesuffix("."), arguments[:-3]
            arguments = list(accumulate((start, *("." + key.strip('"`') for key in keys))))
        return any(map(self._is_a_string_map, arguments))

    def _operand(self, word: str) -> str:
        """Return an operand that reads nested fields as Argo CD does.

        Helm ignores a missing key and fails below one. Argo CD does both or neither.
        """
        if not (found := _FIELDS.fullmatch(word)):
            return word
        holder = found[1] or "."
        for field in found[2].split(".")[1:]:
            value = f"({holder}).{field}"
            lacks = f'and (kindIs "map" {holder}) (not (hasKey {holder} "{field}"))'
            check = f'(and ({lacks}) (fail "there is no parameter {field}"))'
            holder = f"(or {check} {value})" if self.is_strict else value
            if len(holder) > _LONGEST_EXPRESSION:
                raise _failure("a parameter is nested too deeply")
        return holder


def _failure(cause: str) -> RenderError:
    return RenderError(f"a Go template fails: {cause}")


def _cause(message: str) -> str:
    """Return the cause in Helm's message, without the quoted template, which may hold a secret."""
    said = [line.strip() for line in message.splitlines() if line.strip()]
    said = [line for line in said if "--debug" not in line]
    return said[-1].rpartition(": ")[2]
