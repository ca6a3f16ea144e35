"""Validates part of a configuration, and says in plain words, and on which line, what is wrong."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from typing import TypeVar, get_args, get_type_hints

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from manifest_fixups._data import JsonPath, JsonValue
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model.target import Target
from manifest_fixups._model.target_fields import TargetFields
from manifest_fixups._model.typed.error_paths import data_path
from manifest_fixups._yaml.layout import Layout
from manifest_fixups.config._steps import FileContext
from manifest_fixups.options import suggestion

Model = TypeVar("Model", bound=BaseModel)

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_WORDING = {
    "string_type": "must be a string; quote it",
    "model_type": "must be a mapping",
    "dataclass_type": "must be a mapping",
    "dict_type": "must be a mapping",
    "list_type": "must be a list",
    "bool_type": "must be true or false",
    "int_type": "must be an integer",
}


@dataclass(frozen=True)
class FileSource:
    file: str
    layout: Layout
    first_line: int = 1

    def line_of(self, path: Sequence[str | int]) -> int:
        """Return the line of the last key or item on the path that exists."""
        node = marked = self.layout.root
        for step in path:
            if node.is_list and isinstance(step, int):
                node = marked = node.children()[step]
            elif node.is_mapping:
                entries = [
                    entry
                    for entry in node.entries()
                    if getattr(entry[0].event, "value", None) == step
                ]
                marked, node = entries[-1] if entries else (marked, node)
        return self.first_line + int(marked.event.start_mark.line)

    def error(self, path: JsonPath, message: str) -> ConfigError:
        return ConfigError(message, file=self.file, line=self.line_of(path))

    @contextmanager
    def blamed_on(self, path: JsonPath) -> Iterator[None]:
        try:
            yield
        except FixupError as error:
            raise self.error(path, str(error)) from None

    def validate(
        self,
        model: type[Model],
        data: JsonValue,
        at: JsonPath,
        context: FileContext,
        *,
        strict: bool,
    ) -> Model:
        extra = model.model_config.get("extra") or "forbid"
        try:
            with self.blamed_on(at):
                if not strict:
                    return model.model_validate(data, extra=extra, context=context)
                # As JSON, a mapping can be a dataclass even where nothing else is converted.
                text = json.dumps(data)
                return model.model_validate_json(text, strict=True, extra=extra, context=context)
        except ValidationError as error:
            problems = error.errors()
        # A misspelt key also makes the right one missing. Of a union, the deepest error is meant.
        paths = [data_path(data, problem["loc"]) for problem in problems]
        path, problem = max(
            zip(paths, problems, strict=True),
            key=lambda pair: (pair[1]["type"] in _UNKNOWN_KEY, len(pair[0])),
        )
        name = next((step for step in reversed((*at, *path)) if isinstance(step, str)), "the file")
        if problem["type"] in _UNKNOWN_KEY:
            message = f"unknown key {name!r}; {suggestion(name, _keys_at(model, path[:-1]))}"
        elif problem["type"] == "missing":
            message = f"{name} needs {problem['loc'][-1]!r}"
            message += '; "target: all" is everything' if problem["loc"][-1] == "target" else ""
        elif isinstance(cause := problem.get("ctx", {}).get("error"), FixupError):
            message = str(cause)
        else:
            wording = _WORDING.get(problem["type"]) or problem["msg"].removeprefix("Input ")
            message = f"{name} {wording}"
        raise self.error((*at, *path), message)


def _keys_at(annotation: object, path: JsonPath) -> list[str]:
    """Return the keys that are allowed at a path below a model or a dataclass."""
    fields = _fields_in(annotation)
    for index, step in enumerate(path):
        if step in fields and _fields_in(fields[str(step)]):
            return _keys_at(fields[str(step)], path[index + 1 :])
    return list(fields)


def _fields_in(annotation: object) -> dict[str, object]:
    """Return each key and its annotation, for the first model or dataclass in an annotation."""
    if arguments := get_args(annotation):
        return next(filter(None, map(_fields_in, arguments)), {})
    if annotation is Target:
        return _fields_in(TargetFields)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {
            field.alias or name: field.annotation for name, field in annotation.model_fields.items()
        }
    if isinstance(annotation, type) and is_dataclass(annotation):
        return {to_camel(name): hint for name, hint in get_type_hints(annotation).items()}
    return {}
