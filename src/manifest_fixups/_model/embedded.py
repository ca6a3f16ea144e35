"""YAML or JSON that is the value of a key of a ConfigMap or a Secret."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any, Protocol

from manifest_fixups._data import JsonObject, copy, mapping_at, same
from manifest_fixups._errors import FixupError, InputError, SelectionError
from manifest_fixups.kube._api.kinds import group_kind
from manifest_fixups.options import suggestion

if TYPE_CHECKING:
    from manifest_fixups._yaml.layout import Layout

# For each kind, the fields that hold files, and whether they hold them in base64.
_FIELDS = {
    ("", "ConfigMap"): {"data": False, "binaryData": True},
    ("", "Secret"): {"data": True, "stringData": False},
}


class _Holder(Protocol):
    """What this module needs of a Resource, which imports it."""

    def read(self) -> JsonObject: ...
    def edit(self) -> AbstractContextManager[dict[str, Any]]: ...
    def _locate(self, error: FixupError) -> FixupError: ...


class Embedded:
    """What `Resource.embedded` gives: YAML or JSON under a `key` of a `resource`'s `field`."""

    def __init__(self, resource: _Holder, field: str, key: str) -> None:
        self._resource, self._field, self._key = resource, field, key

    def read(self) -> Any:
        """Return the file as plain data. It is a copy: to change the file, use `edit`."""
        return self._layout(self._resource.read()).value

    @contextmanager
    def edit(self) -> Iterator[Any]:
        """Edit the file as plain data in a `with` block. Its other lines stay as they are."""
        from manifest_fixups._yaml.given_data import plain_change
        from manifest_fixups._yaml.verified import rewrite

        with self._resource.edit() as body:
            layout = self._layout(body)
            yield (value := copy(layout.value))
            if not same(new := plain_change(layout.value, value), layout.value):
                text = rewrite(layout, new)
                if not _text_of(body, self._field, self._key).endswith("\n"):
                    text = text.removesuffix("\n")
                is_encoded = _FIELDS[group_kind(body)][self._field]
                body[self._field][self._key] = (
                    b64encode(text.encode()).decode() if is_encoded else text
                )

    def _layout(self, body: JsonObject) -> Layout:
        try:
            return _layout_of(body, self._field, self._key)
        except FixupError as error:
            raise self._resource._locate(error) from None


def entered(body: JsonObject, steps: Sequence[object]) -> JsonObject:
    """Return an object in which the file that the `steps` lead into, if any, is plain data."""
    field = str(next(iter(steps), ""))
    if field in _FIELDS.get(group_kind(body), ()):
        files = mapping_at(body, field)
        # A key may have dots of its own, and the longest one counts.
        for used in range(len(steps), 1, -1):
            if (key := ".".join(map(str, steps[1:used]))) in files:
                if used == len(steps):
                    return body
                return body | {field: files | {key: _layout_of(body, field, key).value}}
    return body


def _text_of(body: JsonObject, field: str, key: str) -> str:
    fields = _FIELDS.get(group_kind(body), {})
    if field not in fields:
        raise SelectionError(
            "a file is below the data of a ConfigMap or a Secret, as in data.a.yaml"
        )
    if not isinstance(text := mapping_at(body, field).get(key), str):
        raise SelectionError(
            f"has no text at {field}.{key}; {suggestion(key, mapping_at(body, field))}"
        )
    try:
        return b64decode(text.replace("\n", ""), validate=True).decode() if fields[field] else text
    except ValueError:
        raise InputError(f"{field}.{key} is no text in base64") from None


def _layout_of(body: JsonObject, field: str, key: str) -> Layout:
    from manifest_fixups._yaml.layout import Layout

    text = _text_of(body, field, key)
    try:
        layout = Layout(text.removesuffix("\n") + "\n")
    except InputError as error:
        raise InputError(f"{field}.{key}, in its line {error.line or 1}: {error.message}") from None
    if not isinstance(layout.value, (dict, list)):
        raise InputError(f"{field}.{key} holds no mapping and no list in YAML or JSON")
    return layout
