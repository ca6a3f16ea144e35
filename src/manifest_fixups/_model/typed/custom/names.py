"""Python's names for a CRD's fields and classes."""

import keyword
import re
from collections.abc import Collection, Iterable

from pydantic import BaseModel

# A field of one of these names would hide a type from the fields below it, or a method.
_TAKEN = {*dir(BaseModel), "str", "int", "float", "bool", "list", "dict", "self", "model_config"}
# The source of the models imports these, and the client's classes all start with "V1".
_IMPORTED = re.compile(r"Any|Literal|Field|BaseModel|ConfigDict|V1[A-Z].*|None|True|False")


def field_names(keys: Iterable[str]) -> dict[str, str]:
    """In snake case, as the kubernetes client has them. A key that is such a name keeps it."""
    names: dict[str, str] = {}
    for key in sorted(keys, key=lambda key: _snake(key) != key):
        name = _snake(key)
        while name in _TAKEN or keyword.iskeyword(name) or name in names.values():
            name += "_"
        names[key] = name
    return names


def class_name(words: Iterable[str], taken: Collection[str]) -> str:
    parts = (part for word in words for part in re.findall("[A-Za-z0-9]+", word))
    start = "".join(part[0].upper() + part[1:] for part in parts)
    name = start = (
        start if start[:1].isalpha() and not _IMPORTED.fullmatch(start) else f"Own{start}"
    )
    number = 1
    while name in taken:
        name = f"{start}{(number := number + 1)}"
    return name


def _snake(key: str) -> str:
    # A plural such as "URLs" stays one word.
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b|s[A-Z])[a-z])", "_", key)
    name = re.sub("[^a-z0-9]+", "_", parted.lower()).strip("_")
    return name if name[:1].isalpha() else f"field_{name}"
