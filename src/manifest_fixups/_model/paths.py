"""Paths as people type them, such as `spec.containers[name=web].image`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue, dig, mapping_at, pointer
from manifest_fixups._errors import ConfigError, SelectionError
from manifest_fixups._model.embedded import entered
from manifest_fixups._typos import meant_by
from manifest_fixups.options import suggestion

_STEP = re.compile(
    r"""\.?(?: (?P<mark>["'])(?P<marked>.*?)(?P=mark)(?=[.[]|$) | (?P<key>(?:[^.[\\]|\\.)+)
        | \[ (?: (?P<index>\d+) | (?P<quote>["'])(?P<quoted>.*?)(?P=quote)
            | (?:\?\(@\.)? (?P<field>\w+) \s*==?\s* ["']?(?P<value>[^]]*?)["']?\)? | (?P<bare>[^]]+)
        ) \] )""",
    re.VERBOSE,
)
_OF_TEXTS = ("labels", "annotations", "matchLabels", "nodeSelector", "data", "stringData")


class Item(NamedTuple):
    """The item of a list whose `field` has this `value`."""

    field: str
    value: str


class NoSuchItem(LookupError):
    """A list has no such item. The `present` values are those that its items have."""

    def __init__(self, item: Item, present: list[str]) -> None:
        self.item, self.present = item, present


def dotted_steps(text: str) -> list[str | int | Item]:
    steps: list[str | int | Item] = []
    position = 0
    while position < len(text):
        if not (found := _STEP.match(text, position)):
            raise ConfigError(f"{text!r} is no path such as spec.containers[name=web].image")
        if found["field"]:
            steps.append(Item(found["field"], found["value"]))
        elif found["index"]:
            steps.append(int(found["index"]))
        else:
            key = found["key"] and re.sub(r"\\(.)", r"\1", found["key"])
            steps.append(key or found["marked"] or found["bare"] or found["quoted"] or "")
        position = found.end()
    return steps


def paths_in(
    value: JsonValue, steps: Sequence[str | int | Item], holder: str | int = ""
) -> Iterator[tuple[str | int, ...]]:
    """Yield each path in `value` that the `steps` match. `holder` is the key of `value`.

    A path may lead nowhere.
    """
    if not steps:
        yield ()
    elif holder in _OF_TEXTS and _is_one_key(value, steps):
        yield (".".join(map(str, steps)),)
    else:
        for key, used in _choices(value, steps):
            yield from ((key, *rest) for rest in paths_in(dig(value, [key]), steps[used:], key))


def _is_one_key(value: JsonValue, steps: Sequence[str | int | Item]) -> bool:
    """Say whether the remaining `steps` are one key with dots in it, such as a label's."""
    entries = value.values() if isinstance(value, dict) else [value]
    is_flat = not any(isinstance(entry, (dict, list)) for entry in entries)
    return is_flat and all(isinstance(step, str) and step != "*" for step in steps)


def _choices(value: JsonValue, steps: Sequence[str | int | Item]) -> list[tuple[str | int, int]]:
    """Return each key that the first steps may spell, with the number of steps that it takes."""
    step, items = steps[0], value if isinstance(value, list) else []
    if isinstance(step, Item):
        present = [str(dig(item, [step.field])) for item in items]
        if step.value not in present:
            raise NoSuchItem(step, present)
        # Of two variables with one name, the last counts.
        return [(len(items) - 1 - present[::-1].index(step.value), 1)]
    if step == "*" and value and isinstance(value, (dict, list)):
        return [(key, 1) for key in (range(len(items)) if items else value)]
    if isinstance(value, dict):
        # A key may have dots of its own, which nobody should have to escape. The longest wins.
        for used in range(len(steps), 1, -1):
            if (key := ".".join(map(str, steps[:used]))) in value:
                return [(key, used)]
    return [(int(step) if items and str(step).isdigit() else step, 1)]


class _NoSuchField(SelectionError, KeyError):
    """A missing field. It is also a KeyError, which `[]` is expected to raise."""


def value_at(body: JsonObject, text: str, is_needed: bool) -> JsonValue:
    """Return the value at a dotted path. A missing one is None, or an error if it `is_needed`.

    A misspelt list item is always an error.
    """
    steps = _steps(body, text)
    body = entered(body, steps)
    try:
        paths = list(paths_in(body, steps))
    except NoSuchItem as error:
        if is_needed or meant_by(error.item.value, error.present):
            raise _NoSuchField(f"{text}: {about_item(error)}") from None
        return None
    if is_needed:
        for path in paths:
            for depth, step in enumerate(path):
                holder = dig(body, path[:depth])
                keys = range(len(holder)) if isinstance(holder, list) else mapping_at(holder)
                if step not in keys:
                    advice = f"; {suggestion(str(step), map(str, keys))}" if keys else ""
                    raise _NoSuchField(f"has no {pointer(path[: depth + 1])}{advice}")
    values = [dig(body, path) for path in paths if "*" not in path]
    return values if "*" in steps else values[0]


def has_value(body: JsonObject, text: str) -> bool:
    """Say whether a dotted path has a value. A typo is an error, since `not in` would pass it."""
    if value_at(body, text, is_needed=False) is not None:
        return True
    with suppress(NoSuchItem):
        for *above, last in paths_in(body, _steps(body, text)):
            meant = meant_by(str(last), mapping_at(dig(body, above)))
            if meant and kube.has_field(body, map(str, (*above, last))) is False:
                raise _NoSuchField(f"can have no {text}; did you mean {meant}?")
    return False


def _steps(body: JsonObject, text: str) -> Sequence[str | int | Item]:
    return [text] if text in body else dotted_steps(text)


def about_item(error: NoSuchItem) -> str:
    # Any other field may hold a secret.
    shows_others = error.present and error.item.field == "name"
    advice = f"; {suggestion(error.item.value, error.present)}" if shows_others else ""
    return f"no item has the {error.item.field} {error.item.value!r}{advice}"
