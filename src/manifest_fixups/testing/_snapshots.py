"""Snapshots: manifest streams that are compared by meaning, and hold no Secret's value."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from manifest_fixups._data import JsonValue, mapping_at, pointer_steps
from manifest_fixups._model import Manifest, Resource, dumps, load
from manifest_fixups._model.output import write_file
from manifest_fixups.analysis._diff.masker import Masker
from manifest_fixups.kube._api.secrets import DATA_FIELDS, is_secret, secret_values, spells_a_secret
from manifest_fixups.options import as_tuple
from manifest_fixups.testing._assertions import fail_with, mismatches
from manifest_fixups.testing._helpers import Objects, each_of

MASKED = "<masked>"
_HIDDEN = re.compile(rf"{MASKED}|<hash [0-9a-f]{{16}}>")
_ROUNDS = 20_000  # A slow hash makes it dear to guess a password from a repository.
__tracebackhide__ = True

Mask = Mapping[str, str | Iterable[str]]
_ADVICE = "if the change is meant, run pytest --update-manifests"


def masker_for(resources: Iterable[Resource]) -> Masker:
    values = (text for resource in resources for text in secret_values(resource.read()))
    return Masker(text for text in values if not _HIDDEN.fullmatch(text))


def without_values(resources: Iterable[Resource], masker: Masker) -> Manifest:
    """Return copies with a hash for each value of a Secret, and a mask where one is repeated."""
    result = Manifest()
    for resource in resources:
        body = resource.read()
        identity = {k: v for k, v in mapping_at(body, "metadata").items() if k.startswith("name")}
        hidden = {
            **_hidden(body, str(resource), masker),
            "apiVersion": resource.api_version,
            "kind": resource.kind,
        }
        if identity:
            hidden["metadata"] |= identity
        # It is rewritten from the data, since a comment or an anchor could hold a value.
        has_one = spells_a_secret(resource.text) or masker.text(resource.text) != resource.text
        result.add(hidden if has_one or hidden != body else resource.copy())
    return result


def _hidden(value: JsonValue, salt: str, masker: Masker) -> JsonValue:
    if isinstance(value, list):
        return [_hidden(item, salt, masker) for item in value]
    if not isinstance(value, dict):
        return _hash(value, salt) if is_secret(value) else masker.value(value)
    holds_values = DATA_FIELDS if is_secret(value) else ()
    return {
        key: _hashes(item, salt) if key in holds_values else _hidden(item, salt, masker)
        for key, item in value.items()
    }


def _hashes(data: JsonValue, salt: str) -> JsonValue:
    if not isinstance(data, dict):
        return _hash(data, salt)
    return {key: _hash(value, f"{salt}/{key}") for key, value in data.items()}


def _hash(value: JsonValue, salt: str) -> JsonValue:
    if value in (None, "") or _HIDDEN.fullmatch(str(value)):
        return value
    digest = hashlib.pbkdf2_hmac("sha256", ascii(value).encode(), salt.encode(), _ROUNDS)
    return f"<hash {digest.hex()[:16]}>"


def assert_snapshot(
    objects: Objects,
    path: str | os.PathLike[str],
    *,
    mask: Mask | None = None,
    update: bool = False,
) -> None:
    """Assert that the `objects` mean the same as the snapshot at `path`, or `update` that.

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
    actual, expected = (without_values(manifest, masker) for manifest in (actual, stored))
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
