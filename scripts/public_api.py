"""Prints every public name, signature and flag. A test compares that with a stored copy."""

import dataclasses
import importlib
import inspect
import re
import subprocess
import sys
import typing
from collections.abc import Iterator

from manifest_fixups.argocd._options import NAMES
from manifest_fixups.checks._rules import RULES

PACKAGES = ("", ".argocd", ".cli", ".render", ".testing")


def signature(function: object) -> str:
    found = inspect.signature(function)
    parameters = [
        p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"
    ]
    return str(found.replace(parameters=parameters, return_annotation=found.empty))


def describe(name: str, value: object) -> Iterator[str]:
    if not isinstance(value, type) or typing.get_origin(value):
        yield name + (signature(value) if inspect.isfunction(value) else "")
        return
    if issubclass(value, Exception):
        bases = (base.__name__ for base in value.__bases__ if base.__name__[0] != "_")
        yield f"{name} < {', '.join(bases)}"
        return
    if dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value)]
    else:
        fields = list(getattr(value, "_fields", ()))
    made_by_users = inspect.isfunction(value.__init__) and value.__name__ != "Resource"
    yield name + (
        f"({', '.join(fields)})" if fields else signature(value.__init__) if made_by_users else "()"
    )
    for member, attribute in inspect.getmembers(value):
        if member[0] != "_" and member not in fields:
            yield from describe(f"{name}.{member}", getattr(attribute, "__func__", attribute))


def lines() -> Iterator[str]:
    for suffix in PACKAGES:
        package = importlib.import_module(f"manifest_fixups{suffix}")
        for name in package.__all__:
            yield from describe(f"mf{suffix}.{name}", getattr(package, name))
    for command in ([], ["helmfile"], ["check"], ["krm"]):
        argv = [sys.executable, "-m", "manifest_fixups", *command, "--help"]
        text = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
        entries = " ".join(entry.split("  ")[0] for entry in re.findall(r"(?m)^  (-.*)", text))
        for flag in sorted(set(re.findall(r"(?<!\S)(-[\w-]+(?: {.*?})?)", entries))):
            yield " ".join(["manifest-fixups", *command, flag])
    yield from (f"rule {name} ({rule.severity})" for name, rule in RULES.items())
    yield from (f"parameter {name}" for name in NAMES)


if __name__ == "__main__":
    print(*lines(), sep="\n")
