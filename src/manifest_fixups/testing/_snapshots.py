"""Golden files, compared by meaning. A snapshot is an ordinary manifest stream."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from manifest_fixups._data import JsonValue, pointer_steps
from manifest_fixups._model import Manifest, Resource, dumps, load
from manifest_fixups._model.output import write_file
from manifest_fixups.options import as_tuple
from manifest_fixups.testing._assertions import fail_with, mismatches
from manifest_fixups.testing._helpers import Objects, each_of
from manifest_fixups.testing._hidden_values import MASKED, masker_for, without_values

__tracebackhide__ = True

Mask = Mapping[str, str | Iterable[str]]
_ADVICE = "if the change is meant, run pytest --update-manifests"


def assert_snapshot(
    objects: Objects,
    path: str | os.PathLike[str],
    *,
    mask: Mask | None = None,
    update: bool = False,
) -> None:
    """The `objects` mean the same as those at `path`, which `update` writes where they do not.

    `mask` maps Kind/name to JSON Pointers whose values are ignored, and both may hold globs. Any
    other value of a Secret is stored as a hash.
    """
    objects = each_of(objects)
    actual = _masked(objects, mask or {})
    if not actual:
        raise AssertionError("there is no object to compare with a snapshot")
    file = Path(path)
    if not update and not file.exists():
        raise AssertionError(
            f"there is no snapshot {file}; run pytest --update-manifests to write it"
        )
    stored = load(file, allow_empty=True) if file.exists() else Manifest()
    # A snapshot may also hold the values themselves, so both sides are treated alike.
    masker = masker_for([*objects, *stored])
    actual, expected = (without_values(each, masker) for each in (actual, stored))
    problems = list(mismatches(list(actual), list(expected)))
    if not update:
        fail_with(problems, f"(snapshot {file}; {_ADVICE})")
    elif problems or expected != stored:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_file(os.fspath(file), [dumps(actual)])


def _masked(resources: list[Resource], mask: Mask) -> Manifest:
    manifest = Manifest(resource.copy() for resource in resources)
    for name, paths in mask.items():
        for path in as_tuple(paths):
            hits = 0
            for resource in manifest:
                if fnmatchcase(str(resource), name):
                    with resource.edit() as body:
                        hits += _overwrite(body, pointer_steps(path))
            if not hits:
                raise AssertionError(f"the mask {name} {path} matches nothing")
    return manifest


def _overwrite(value: JsonValue, steps: list[str]) -> int:
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    matches = [key for key in keys if steps and fnmatchcase(str(key), steps[0])]
    if len(steps) > 1:
        return sum(_overwrite(value[key], steps[1:]) for key in matches)
    for key in matches:
        value[key] = MASKED
    return len(matches)
