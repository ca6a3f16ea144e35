"""Fills an ApplicationSet's parameters in, in either of its two styles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._gitops.app import texts_at
from manifest_fixups._gitops.go_templates import has_all_fields, run_go_templates
from manifest_fixups._yaml.scalars import as_text
from manifest_fixups.render._run.context import Context

_TAG = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)


@dataclass(frozen=True)
class Style:
    """How a set's templates are written: in Go, or with plain tags for dotted names."""

    is_go: bool
    is_strict: bool
    context: Context  # Go templates are run by Helm.

    @classmethod
    def of(cls, spec: JsonObject, context: Context) -> "Style":
        options = texts_at(spec, "goTemplateOptions")
        return cls(spec.get("goTemplate") is True, "missingkey=error" in options, context)

    def fill(self, template: JsonValue, parameters: Sequence[JsonObject]) -> list[JsonValue]:
        """Return the template filled in with each of the `parameters`, and without its nulls."""
        texts = {text for text in _strings(template) if "{{" in text}
        if self.is_go:
            filled = run_go_templates(sorted(texts), parameters, self.context, self.is_strict)
        else:
            filled = {text: [_tags_filled(text, given) for given in parameters] for text in texts}
        return [_filled(template, filled, number) for number in range(len(parameters))]

    def fill_known(self, values: JsonObject, parameters: Sequence[JsonObject]) -> list[JsonObject]:
        """Return `values` for each of the `parameters`. A value that needs others stays."""
        results = [dict(values) for _ in parameters]
        for key, text in values.items():
            knowing = [
                number
                for number, given in enumerate(parameters)
                if not self.is_go or has_all_fields(str(text), given)
            ]
            filled = self.fill(text, [parameters[number] for number in knowing])
            for number, value in zip(knowing, filled, strict=True):
                results[number][key] = value
        return results

    def shaped(self, parameters: JsonObject) -> JsonObject:
        return parameters if self.is_go else flattened(parameters)


def flattened(value: JsonValue, start: str = "") -> dict[str, str]:
    if not isinstance(value, (dict, list)):
        return {start: _as_go_prints(value)}
    flat: dict[str, str] = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        flat |= flattened(item, f"{start}.{key}" if start else str(key))
    return flat


def _as_go_prints(value: JsonValue) -> str:
    """Format a value as Go prints it in Argo CD, where every number is a float."""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        number = Decimal(repr(float(value))).normalize()
        if -4 <= number.adjusted() < 6:
            return f"{number:f}"
        return f"{number.scaleb(-number.adjusted()):f}e{number.adjusted():+03}"
    return "<nil>" if value is None else as_text(value)


def _tags_filled(text: str, parameters: JsonObject) -> str:
    """Replace each {{tag}} in a text. A tag that names no string stays."""

    def value_of(tag: re.Match[str]) -> str:
        value = parameters.get(tag[1].strip())
        return value if isinstance(value, str) else tag[0]

    return _TAG.sub(value_of, text)


def _strings(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)


def _filled(value: JsonValue, texts: dict[str, list[str]], number: int) -> JsonValue:
    if isinstance(value, dict):
        entries = ((key, item) for key, item in value.items() if item is not None)
        return {_filled(k, texts, number): _filled(v, texts, number) for k, v in entries}
    if isinstance(value, list):
        return [_filled(item, texts, number) for item in value]
    return texts[value][number] if isinstance(value, str) and value in texts else value
