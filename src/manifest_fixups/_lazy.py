"""Lets a package's door import each name on first use, so that a run pays for no others.

A door is an `__init__.py`. It lists its names once, as imports below `if TYPE_CHECKING:`, where
type checkers and editors follow them. At run time those lines are skipped, and read as a table.
"""

import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module

_IMPORT = re.compile(r"(?m)^    from (\S+) import (\([^)]*\)|.*)")


def lazy_exports(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and the `__dir__` of the door of `package`."""

    def get(name: str) -> object:
        homes = _homes(package)
        if name == "__all__":
            return sorted(each for each, home in homes.items() if home != package)
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if homes[name] == package:
            return import_module(f"{package}.{name}")
        value = getattr(import_module(homes[name], package), name)
        setattr(sys.modules[package], name, value)
        return value

    return get, lambda: sorted(_homes(package))


@cache
def _homes(package: str) -> dict[str, str]:
    """The module from which the door imports each name."""
    with open(str(sys.modules[package].__file__), encoding="utf-8") as door:
        imports = _IMPORT.findall(door.read())
    return {
        entry.split()[0]: module
        for module, entries in imports
        for entry in entries.strip("()").split(",")
        if entry.strip()
    }
