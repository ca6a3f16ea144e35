"""Lists every public name, signature and flag, and adds the new ones to the pinned list.

A pinned line goes only with an upgrade step in the changelog. When a signature gains an optional
parameter, the new line joins the old one, and a test holds that the old one's calls stay valid.
"""

import ast
import dataclasses
import importlib
import inspect
import re
import subprocess
import sys
import typing
from collections.abc import Iterator
from pathlib import Path

from manifest_fixups.argocd._options import NAMES
from manifest_fixups.checks.rules.registry import RULES
from manifest_fixups.cli._subcommands import SUBCOMMANDS
from manifest_fixups.config._steps import BUILT_IN_STEPS

PACKAGES = ("", ".analysis", ".argocd", ".cli", ".kube", ".options", ".render", ".testing")
PINNED = Path(__file__).parents[1] / "tests/fixtures/public-api.txt"


def signature(function: object) -> str:
    found = inspect.signature(function)
    parameters = [
        p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"
    ]
    return str(found.replace(parameters=parameters, return_annotation=found.empty))


def describe(name: str, value: object) -> Iterator[str]:
    if not isinstance(value, type) or value is typing.Any or typing.get_origin(value):
        yield name + (signature(value) if inspect.isfunction(value) else "")
        return
    if issubclass(value, Exception):
        bases = (base.__name__ for base in value.__bases__ if base.__name__[0] != "_")
        yield f"{name} < {', '.join(bases)}"
        return
    declared = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    fields = [field.name for field in declared if field.name[0] != "_"]
    made_by_users = inspect.isfunction(value.__init__) and value.__name__ != "Resource"
    yield name + (
        f"({', '.join(fields)})" if fields else signature(value.__init__) if made_by_users else "()"
    )
    for member, attribute in inspect.getmembers(value):
        if member[0] != "_" and member not in fields:
            yield from describe(f"{name}.{member}", getattr(attribute, "__func__", attribute))


def public_names() -> Iterator[tuple[str, object]]:
    for suffix in PACKAGES:
        package = importlib.import_module(f"manifest_fixups{suffix}")
        yield from ((f"mf{suffix}.{name}", getattr(package, name)) for name in package.__all__)


def still_holds(pinned: str, current: str) -> bool:
    """Whether every call that the pinned line allows is allowed by the current one."""
    if " {" in pinned and pinned.partition("{")[0] == current.partition("{")[0]:
        was, now = (set(re.findall(r"[\w-]+", line)) for line in (pinned, current))
        return was <= now  # A flag may gain choices.
    (name, _, old), (other, _, new) = pinned.partition("("), current.partition("(")
    if not old and name.rpartition(".")[0] == other:  # A property may have become a field.
        return name.rpartition(".")[2] in new.rstrip(")").split(", ")
    if pinned == current or name != other or not (old and new) or name.startswith("rule "):
        return pinned == current
    before, after = (ast.parse(f"def f({text}: ...").body[0].args for text in (old, new))
    was, now = (_parameters(arguments) for arguments in (before, after))
    # The fields of a record are listed without their defaults.
    is_record = "=" not in new and "*" not in new
    return (
        [each.arg for each in before.args] == [each.arg for each in after.args[: len(before.args)]]
        and was.items() <= now.items()
        and all(now[name] is not None or is_record for name in now.keys() - was.keys())
    )


def _parameters(arguments: ast.arguments) -> dict[str, str | None]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    pairs = zip([*positional, *arguments.kwonlyargs], defaults + arguments.kw_defaults, strict=True)
    stars = {star: "" for star, each in (("*", arguments.vararg), ("**", arguments.kwarg)) if each}
    return {each.arg: default and ast.unparse(default) for each, default in pairs} | stars


def lines() -> Iterator[str]:
    for name, value in public_names():
        yield from describe(name, value)
    yield from (f"step {name}" for name in BUILT_IN_STEPS)
    for command in ([], *([name] for name in SUBCOMMANDS if name not in ("cmp", "helm-plugin"))):
        argv = [sys.executable, "-m", "manifest_fixups", *command, "--help"]
        text = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
        entries = " ".join(entry.split("  ")[0] for entry in re.findall(r"(?m)^  (-.*)", text))
        for flag in sorted(set(re.findall(r"(?<!\S)(-[\w-]+(?: {.*?})?)", entries))):
            yield " ".join(["manifest-fixups", *command, flag])
    yield from (f"rule {name} ({rule.severity})" for name, rule in RULES.items())
    yield from (f"parameter {name}" for name in NAMES)


if __name__ == "__main__":
    pinned = PINNED.read_text().splitlines()
    PINNED.write_text("".join(f"{line}\n" for line in dict.fromkeys([*pinned, *lines()])))
