"""Plain data: the dicts, lists and scalars of JSON."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum

from manifest_fixups._errors import EditError
from manifest_fixups._yaml.limits import MAX_DEPTH
from manifest_fixups._yaml.scalars import json_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_COLLECTIONS = frozenset((dict, list))
_ABSENT = object()


def same(one: Any, other: Any) -> bool:
    """Equality that tells 1 from true."""
    return one is other or (bool(one == other) and _same_types(one, other))


def _same_types(one: Any, other: Any) -> bool:
    if type(one) is dict:
        for key, value in one.items():
            if (
                type(value) is not str
                and value is not other[key]
                and not _same_types(value, other[key])
            ):
                return False
        return True
    if type(one) is list:
        return all(map(_same_types, one, other))
    return (type(one) is bool) == (type(other) is bool)


def copy(value: Any) -> Any:
    """New dicts and lists around the same scalars, which makes comparing them afterwards quick."""
    if type(value) is dict:
        value = value.copy()
        for key, item in value.items():
            if type(item) in _COLLECTIONS:
                value[key] = copy(item)
    elif type(value) is list:
        value = list(map(copy, value))
    return value


def _is_untouched(old: Any, new: Any) -> bool:
    """Of the very same types and in the same order, since `new` may be anything."""
    if (kind := type(old)) is not type(new):
        return False
    if kind is list:
        return len(old) == len(new) and all(map(_is_untouched, old, new))
    if kind is not dict:
        return bool(old == new)
    for key, item in old.items():
        if item is not (other := new.get(key, _ABSENT)) and not _is_untouched(item, other):
            return False
    return list(old) == list(new)


def dig(value: Any, path: Iterable[str | int]) -> Any:
    """The value at a path of keys and indexes, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def plain_change(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Any:
    """`plain(new)`, sharing with `old` each part that is unchanged, which is most."""
    if type(old) is type(new) is list and len(old) == len(new):
        return [
            before if _is_untouched(before, item) else plain_change(before, item, (*path, index))
            for index, (before, item) in enumerate(zip(old, new, strict=True))
        ]
    if type(old) is not dict or type(new) is not dict or set(map(type, new)) != {str}:
        return plain(new, path)
    result = {}
    for key, item in new.items():
        if key not in old:
            result.update(plain({key: item}, path))
        elif (before := old[key]) is item or _is_untouched(before, item):
            result[key] = before
        else:
            result[key] = plain_change(before, item, (*path, key))
    return result


def plain(value: Any, path: tuple[str | int, ...] = ()) -> Any:
    """A caller's data as Kubernetes would read it back, or an error that names the place."""
    if type(value) is str:
        if not value.isascii() and value.encode(errors="ignore").decode() != value:
            raise _unfit(path, "is not valid Unicode")
        return value
    if value is None or type(value) is bool:
        return value
    if len(path) > MAX_DEPTH:
        raise _unfit(path[:5], f"contains itself, or is nested deeper than {MAX_DEPTH} levels")
    if isinstance(value, (dict, Mapping)):
        result = {}
        for key, item in value.items():
            if not (type(key) is str and key.isascii()):
                key = plain(key, path)
                if type(key) is not str:
                    raise _unfit(path, "has a key that is not a string")
            ordinary = type(item) is str and item.isascii()
            result[key] = item if ordinary else plain(item, (*path, key))
        return result
    if isinstance(value, (list, tuple)):
        items = []
        for index, item in enumerate(value):
            items.append(plain(item, (*path, index)))
        return items
    if isinstance(value, Enum):
        return plain(value.value, path)
    if isinstance(value, str):
        return plain(str.__str__(value), path)
    if isinstance(value, (int, float)):
        try:
            return json_number(int(value) if isinstance(value, int) else value)
        except ValueError:
            raise _unfit(path, "is not a finite number") from None
    raise _unfit(path, f"is a {type(value).__name__}; use dict, list, str, a number, bool or None")


def _unfit(path: tuple[str | int, ...], problem: str) -> EditError:
    return EditError(f"the value at /{'/'.join(map(str, path))} {problem}")
