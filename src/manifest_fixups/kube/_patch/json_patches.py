"""RFC 6902 through jsonpatch, with other messages, since jsonpatch's quote the document."""

from __future__ import annotations

import re
from itertools import pairwise

from manifest_fixups._data import JsonObject, JsonValue, copy, same
from manifest_fixups._errors import ConfigError, EditError

_NEEDS = {
    "add": "value",
    "replace": "value",
    "test": "value",
    "remove": "path",
    "move": "from",
    "copy": "from",
}
_MISSING = object()
# Each `copy` can double an object, and no cluster stores one that is nearly this large.
_MOST_COPIED = 8 << 20


def require_json_patch(operations: JsonValue) -> None:
    """Raise ConfigError unless `operations` are a well-formed JSON patch (RFC 6902)."""
    if not isinstance(operations, list):
        raise ConfigError("a JSON patch must be a list of operations")
    for number, operation in enumerate(operations, 1):
        name = operation.get("op") if isinstance(operation, dict) else None
        if not isinstance(name, str) or name not in _NEEDS:
            raise ConfigError(f"operation {number} needs an op: one of {', '.join(_NEEDS)}")
        for key in {"path", _NEEDS[name]}:
            if key not in operation:
                raise ConfigError(f"operation {number} ({name}) needs a {key!r}")
            pointer = operation[key]
            if key != "value" and not (isinstance(pointer, str) and _is_pointer(pointer)):
                rule = "start with '/', and write '/' in a key as ~1 and '~' as ~0"
                raise ConfigError(f"the {key} of operation {number} must {rule}")


def json_patch(
    body: JsonValue,
    operations: list[JsonObject],
    *,
    create_parents: bool = False,
    as_kustomize: bool = False,
) -> JsonValue:
    """Apply the `operations` of a JSON patch to `body`, which may be changed in place.

    `create_parents` lets an operation add below keys that are missing. With `as_kustomize`,
    `replace` may add a key, a missing key tests as null, and annotations are always there. Raises
    EditError.
    """
    import jsonpatch
    import jsonpointer

    copied = 0
    for number, operation in enumerate(operations, 1):
        name, steps = operation["op"], jsonpointer.JsonPointer(operation["path"]).parts
        if as_kustomize:
            if steps[:-1] == ["metadata", "annotations"] and name in ("add", "replace"):
                _create_parents(body, steps)
            if (
                steps
                and isinstance(holder := _resolve(body, steps[:-1]), dict)
                and steps[-1] not in holder
            ):
                if name == "test" and operation["value"] is None:
                    continue
                name = "add" if name == "replace" else name
                operation = {**operation, "op": name}
        if create_parents and name in ("add", "copy", "move"):
            _create_parents(body, steps)
        # jsonpatch alone would take 1 for true, index into a string, and trip over a key "-".
        needed = (
            jsonpointer.JsonPointer(operation["from"]).parts if _NEEDS[name] == "from" else steps
        )
        found = _resolve(body, needed)
        if name == "add" and not isinstance(_resolve(body, steps[:-1]), (dict, list)):
            problem = "the parent does not exist; createParents: true would add it"
        elif name != "add" and found is _MISSING:
            problem = "there is nothing at that path"
        elif name == "copy" and (copied := copied + len(repr(found))) > _MOST_COPIED:
            problem = f"the copies exceed the limit of {_MOST_COPIED >> 20} MiB"
        elif name == "test":
            if same(found, operation["value"]):
                continue
            problem = "the value there is another"
        else:
            try:
                body = jsonpatch.apply_patch(body, [copy(operation)], in_place=True)
                continue
            except (
                jsonpatch.JsonPatchException,
                jsonpointer.JsonPointerException,
                TypeError,
                ValueError,
            ):
                problem = "the path does not fit the object"
        raise EditError(f"operation {number} ({name} {operation['path']}) failed: {problem}")
    return body


def _is_pointer(text: str) -> bool:
    return text[:1] in ("", "/") and not re.search(r"~(?![01])", text)


def _resolve(value: JsonValue, steps: list[str]) -> JsonValue:
    for step in steps:
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif (
            isinstance(value, list)
            and re.fullmatch(r"0|[1-9][0-9]{0,9}", step)
            and int(step) < len(value)
        ):
            value = value[int(step)]
        else:
            return _MISSING
    return value


def _create_parents(value: JsonValue, steps: list[str]) -> None:
    for step, following in pairwise(steps):
        if isinstance(value, dict) and value.get(step) is None:
            value[step] = [] if following in ("-", "0") else {}
        value = _resolve(value, [step])
