"""Mappings and lists that refuse a change, which would be lost without a word."""

from typing import Any, NoReturn

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import EditError
from manifest_fixups._yaml.given_data import plain


class _CannotChange(EditError, TypeError):
    """A change to a read-only value. It is also a TypeError, as for any such value in Python."""


class _ReadOnly:
    __slots__ = ()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        advice = "to change the object, write `with resource.edit() as body:`"
        raise _CannotChange(f"what resource[...] gives cannot be changed; {advice}")

    __setitem__ = __delitem__ = __ior__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = popitem = remove = reverse = _refuse
    setdefault = sort = update = _refuse

    def copy(self) -> Any:
        return plain(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return plain, (plain(self),)


class _Mapping(_ReadOnly, dict[str, Any]):
    pass


class _List(_ReadOnly, list[Any]):
    pass


def read_only(value: JsonValue) -> JsonValue:
    """Return a value that cannot be changed at any depth. A copy of it can."""
    if isinstance(value, dict):
        return _Mapping({key: read_only(item) for key, item in value.items()})
    return _List(map(read_only, value)) if isinstance(value, list) else value
