"""Writes the models of custom resources as a Python module."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

from manifest_fixups._data import JsonObject, dig, mappings_at
from manifest_fixups._model.typed.crd_classes import CONFIG, Classes, Member, Type

_START = """\
\"""Models of custom resources, written by `manifest-fixups models`. Do not edit them.\"""

from typing import Annotated, Any, Literal

from kubernetes.client import (
{client})
from pydantic import BaseModel, ConfigDict, Field


class _Model(BaseModel):
    model_config = ConfigDict(
{config}    )
"""


def models_source(crds: Iterable[JsonObject]) -> str:
    """Return a Python module with the models of the `crds`.

    A class has its kind's name, with the group or version where that alone is ambiguous.
    """
    crds, classes, kinds = list(crds), Classes(), []
    counts = Counter(str(dig(crd, ("spec", "names", "kind"))) for crd in crds)
    for crd in crds:
        kind, group = str(dig(crd, ("spec", "names", "kind"))), str(dig(crd, ("spec", "group")))
        words = [kind] if counts[kind] == 1 else [group.partition(".")[0], kind]
        versions = list(mappings_at(crd, ("spec", "versions", "*")))
        for entry in versions:
            version, is_main = str(entry.get("name")), entry.get("storage") or len(versions) == 1
            name = classes.reserve(*words, "" if is_main else version)
            kinds.append((crd, f"{group}/{version}", kind, name))
    for each_kind in kinds:
        classes.add_kind(*each_kind)
    used = {n for members in classes.members.values() for m in members for n in _names_in(m.type)}
    start = _START.format(
        client="".join(f"    {name},\n" for name in sorted(used) if name.startswith("V1")),
        config="".join(f"        {key}={_code(value)},\n" for key, value in CONFIG.items()),
    )
    return start + "".join(
        f"\n\nclass {name}(_Model):\n" + "".join(map(_member, members))
        for name, members in classes.members.items()
    )


def _member(member: Member) -> str:
    options = {}
    if member.absent == "empty":
        is_dict = member.type.name == "dict"
        options["default_factory"] = "dict" if is_dict else f"{member.type.name}.model_construct"
    elif member.absent != "required":
        options["default"] = _code(member.type.values[0] if member.absent == "constant" else None)
    if member.key != member.name:
        options |= dict.fromkeys(("validation_alias", "serialization_alias"), _code(member.key))
    given = ", ".join(f"{key}={value}" for key, value in options.items())
    value = options["default"] if options.keys() == {"default"} else f"Field({given})"
    line = f"    {member.name}: {_annotation(member.type)}{f' = {value}' if options else ''}\n"
    # Editors show a string that stands below a field as its help.
    summary = textwrap.shorten(member.description, 300, placeholder=" ...")
    return f"{line}    {_code(summary)}\n" if summary else line


def _annotation(type_: Type) -> str:
    if type_.limits:
        limits = ", ".join(f"{name}={_code(limit)}" for name, limit in type_.limits)
        return f"Annotated[{_annotation(type_._replace(limits=()))}, Field({limits})]"
    parts = [*map(_annotation, type_.parts), *map(_code, type_.values)]
    if type_.name == "|":
        return " | ".join(parts)
    return f"{type_.name}[{', '.join(parts)}]" if parts else type_.name


def _names_in(type_: Type) -> Iterator[str]:
    yield type_.name
    for part in type_.parts:
        yield from _names_in(part)


def _code(value: object) -> str:
    """Return a value as a Python literal, so that no text of a CRD can become code."""
    text = ascii(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text
