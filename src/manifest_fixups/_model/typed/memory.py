"""Lets a model, and every copy of it, remember the data that it was loaded from."""

from typing import Any

from pydantic import BaseModel

from manifest_fixups._data import JsonValue, dig
from manifest_fixups._model.typed.model_dump import children, dump_model, key_of


class Memory(set[str]):
    """Stands in for a model's `model_fields_set`, with its `source` and its first dump on top.

    That set is the one part of any model that each way of copying takes along, and that has no
    say in how the model compares or is dumped.
    """

    source: JsonValue
    dumped: JsonValue
    assigned: set[str]


def remember(model: BaseModel, source: JsonValue) -> None:
    _remember(model, source, dump_model(model))


def memory_of(live: object) -> Memory | None:
    found = live.model_fields_set if isinstance(live, BaseModel) else None
    return found if isinstance(found, Memory) else None


def assigned_keys(live: BaseModel) -> set[str]:
    """The keys of the fields that were given or assigned, as against left at their defaults."""
    fields = type(live).model_fields
    return {
        key_of(name, fields[name]) if name in fields else name for name in live.model_fields_set
    }


def _remember(live: Any, source: JsonValue, dumped: JsonValue) -> None:
    if isinstance(live, BaseModel) and source is not None:
        memory = Memory(live.model_fields_set)
        memory.source, memory.dumped, memory.assigned = source, dumped, assigned_keys(live)
        object.__setattr__(live, "__pydantic_fields_set__", memory)
    for key, child in children(live).items():
        _remember(child, dig(source, [key]), dig(dumped, [key]))
