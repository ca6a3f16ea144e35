"""Go templates as an ApplicationSet has them. Helm's `tpl` is the engine."""

import json
import re
from base64 import b64decode
from collections.abc import Iterable, Sequence
from pathlib import Path

from manifest_fixups._data import JsonObject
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
# These two are Argo CD's own functions, which Helm lacks.
_NORMALIZE = """{{ define "normalize" }}
{{- regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}"""
_SLUGIFY = """{{ define "slugify SIZE SMART" }}
{{- $slug := regexReplaceAll "[-.]+" (include "normalize" .) "-" }}
{{- if and SMART (gt (len $slug) SIZE) (contains "-" (trunc (int (add1 SIZE)) $slug)) }}
{{- regexReplaceAll "-[^-]*$" (trunc (int (add1 SIZE)) $slug) "" }}
{{- else }}{{ trunc SIZE $slug | trimAll "-" }}{{ end }}{{ end }}"""

_LITERAL = r""" "(?:[^"\\]|\\.)*" | `[^`]*` | '(?:[^'\\]|\\.)+' | /\*.*?\*/ """
_ACTION = re.compile(rf"\{{\{{ (?: {_LITERAL} | [^\"`'] )*? \}}\}}", re.VERBOSE | re.DOTALL)
_WORD = re.compile(
    rf"""{_LITERAL} | (?<![\w)$.]) (?:
        (?P<root>\$?) (?P<fields>(?:\.[A-Za-z_]\w*)+)
        | (?P<normalize>normalize) \b
        | (?P<slugify>slugify) \b (?:\s+(?P<size>\d+))? (?:\s+(?P<smart>true|false))?
        | (?P<index>index) (?=\s+\$?\.(?:values|metadata\.(?:labels|annotations))\s)
    )""",
    re.VERBOSE | re.DOTALL,
)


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
    job = {"programs": [_program(text, is_strict) for text in texts], "parameters": parameters}
    with scratch_folder() as folder:
        Path(folder, "templates").mkdir()
        Path(folder, "Chart.yaml").write_text(_CHART)
        Path(folder, "templates/results.yaml").write_text(_RESULTS)
        Path(folder, "job.json").write_text(json.dumps(job))
        try:
            source = ChartSource(chart=folder, release="release", cluster=Cluster())
            [results] = source.render(with_own_folder(context, folder))
        except RenderError as error:
            raise RenderError(f"a Go template fails: {_cause(error.message)}") from None
    return {
        text: [b64decode(result).decode(errors="replace") for result in encoded.split(",")[:-1]]
        for text, encoded in zip(texts, results.get("texts"), strict=True)
    }


def _program(text: str, is_strict: bool) -> str:
    """Translate an ApplicationSet's Go template into one that Helm evaluates the same way."""
    helpers = {_NORMALIZE}

    def for_helm(word: re.Match[str]) -> str:
        if word["fields"]:
            return _lookup(word["root"], word["fields"].split(".")[1:], is_strict)
        if word["slugify"]:
            size, smart = word["size"] or "50", word["smart"] or "true"
            helpers.add(_SLUGIFY.replace("SIZE", size).replace("SMART", smart))
            return f'include "slugify {size} {smart}"'
        # In Argo CD these maps hold strings, so a key that they lack gives an empty one.
        if word["index"]:
            return "get"
        return 'include "normalize"' if word["normalize"] else word[0]

    body = _ACTION.sub(lambda action: _WORD.sub(for_helm, action[0]), text)
    return f'{"".join(helpers)}{{{{ define "text" }}}}{body}{{{{ end }}}}{_LOOP}'


def _lookup(root: str, fields: list[str], is_strict: bool) -> str:
    """Return an expression that reads nested `fields` as Argo CD does.

    Helm ignores a missing key and fails below one. Argo CD does both or neither.
    """
    holder = root or "."
    for field in fields:
        value = f"({holder}).{field}"
        lacks = f'and (kindIs "map" {holder}) (not (hasKey {holder} "{field}"))'
        check = f'(and ({lacks}) (fail "there is no parameter {field}"))'
        holder = f"(or {check} {value})" if is_strict else value
    return holder


def _cause(message: str) -> str:
    """Return the cause in Helm's message, without the quoted template, which may hold a secret."""
    said = [line.strip() for line in message.splitlines() if line.strip()]
    said = [line for line in said if "--debug" not in line]
    return said[-1].rpartition(": ")[2]
