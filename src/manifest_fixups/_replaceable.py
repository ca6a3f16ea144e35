"""Gives a frozen dataclass a `replace` method."""

import dataclasses
from typing import Any, ClassVar, TypeVar

Record = TypeVar("Record", bound="Replaceable")


class Replaceable:
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def replace(self: Record, **changes: object) -> Record:
        """Return a copy in which the fields named in `changes` have new values."""
        return dataclasses.replace(self, **changes)
