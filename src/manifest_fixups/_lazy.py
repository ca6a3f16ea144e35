"""Lets a package import its public names on first use, so that a run pays for no others."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_exports(
    package: str, *tables: dict[str, str], submodules: tuple[str, ...] = ()
) -> tuple[list[str], Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__all__`, `__getattr__` and `__dir__`. A table gives each module's names."""
    homes = {
        name: home for each in tables for home, names in each.items() for name in names.split()
    }

    def get(name: str) -> object:
        if name in submodules:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        value = getattr(import_module(f"{package}.{homes[name]}"), name)
        setattr(sys.modules[package], name, value)
        return value

    return sorted(homes), get, lambda: sorted([*homes, *submodules])
