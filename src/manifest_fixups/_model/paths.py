"""Reads an object at a dotted path, and says what was probably meant where that leads nowhere."""

from collections.abc import Sequence
from contextlib import suppress

from manifest_fixups import kube
from manifest_fixups._data.dotted import Item, NoSuchItem, dotted_steps, paths_in
from manifest_fixups._data.paths import mapping_at, pointer
from manifest_fixups._data.slips import meant_by
from manifest_fixups._data.values import JsonObject, JsonValue, dig
from manifest_fixups._errors import SelectionError
from manifest_fixups.options import suggestion


class _NoSuchField(SelectionError, KeyError):
    """A KeyError is what `[]` is expected to raise."""


def value_at(body: JsonObject, text: str, is_needed: bool) -> JsonValue:
    """Unless it `is_needed`, what is missing is None. A misspelt item is always an error."""
    steps = _steps(body, text)
    try:
        paths = list(paths_in(body, steps))
    except NoSuchItem as error:
        if is_needed or meant_by(error.item.value, error.present):
            raise _NoSuchField(f"{text}: {about_item(error)}") from None
        return None
    for path in paths if is_needed else ():
        for depth, step in enumerate(path):
            holder = dig(body, path[:depth])
            keys = range(len(holder)) if isinstance(holder, list) else mapping_at(holder)
            if step not in keys:
                advice = f"; {suggestion(str(step), map(str, keys))}" if keys else ""
                raise _NoSuchField(f"has no {pointer(path[: depth + 1])}{advice}")
    values = [dig(body, path) for path in paths if "*" not in path]
    return values if "*" in steps else values[0]


def has_value(body: JsonObject, text: str) -> bool:
    """A slip for a field that is there is an error, since `not in` would pass on it."""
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
