"""Validates part of a configuration, and says in plain words, and on which line, what is wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from manifest_fixups._errors import ConfigError, FixupError, suggestion
from manifest_fixups._model.typed import data_path
from manifest_fixups._yaml.layout import Layout

Model = TypeVar("Model", bound=BaseModel)
Path = tuple[str | int, ...]

_WORDING = {
    "string_type": "must be a string; quote it",
    "model_type": "must be a mapping",
    "dict_type": "must be a mapping",
    "list_type": "must be a list",
    "bool_type": "must be true or false",
    "int_type": "must be an integer",
}


@dataclass(frozen=True)
class Source:
    file: str
    layout: Layout
    first_line: int = 1

    def line_of(self, path: Sequence[str | int]) -> int:
        """Of the last key or item of the path that exists."""
        node = marked = self.layout.root
        for step in path:
            if node.is_list and isinstance(step, int):
                node = marked = node.children()[step]
            elif node.is_mapping:
                entries = [e for e in node.entries() if getattr(e[0].event, "value", None) == step]
                marked, node = entries[-1] if entries else (marked, node)
        return self.first_line + int(marked.event.start_mark.line)

    def error(self, path: Path, message: str) -> ConfigError:
        return ConfigError(message, file=self.file, line=self.line_of(path))

    @contextmanager
    def blamed_on(self, path: Path) -> Iterator[None]:
        try:
            yield
        except FixupError as error:
            raise self.error(path, str(error)) from None

    def validate(self, model: type[Model], data: Any, at: Path) -> Model:
        try:
            return model.model_validate(data, extra=model.model_config.get("extra") or "forbid")
        except ValidationError as error:
            problems = error.errors()
        # A misspelt key also makes the right one missing. Of a union, the deepest error is meant.
        paths = [data_path(data, problem["loc"]) for problem in problems]
        path, problem = max(
            zip(paths, problems, strict=True),
            key=lambda pair: (pair[1]["type"] == "extra_forbidden", len(pair[0])),
        )
        name = next((step for step in reversed((*at, *path)) if isinstance(step, str)), "the file")
        if problem["type"] == "extra_forbidden":
            message = f"unknown key {name!r}; {suggestion(name, _keys_at(model, path[:-1]))}"
        elif problem["type"] == "missing":
            message = f"{name} needs {problem['loc'][-1]!r}"
            message += '; "target: all" is everything' if problem["loc"][-1] == "target" else ""
        else:
            message = (
                f"{name} {_WORDING.get(problem['type']) or problem['msg'].removeprefix('Input ')}"
            )
        raise self.error((*at, *path), message)


def _keys_at(model: type[BaseModel], path: Path) -> list[str]:
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    for index, step in enumerate(path):
        if step in fields and (inner := _model_in(fields[str(step)].annotation)):
            return _keys_at(inner, path[index + 1 :])
    return list(fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if arguments := get_args(annotation):
        return next(filter(None, map(_model_in, arguments)), None)
    return (
        annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    )
