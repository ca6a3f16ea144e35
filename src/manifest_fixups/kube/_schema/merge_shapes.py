"""How the lists of a kind are merged: by the generated table, or by a CRD's schema."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from manifest_fixups._data import JsonObject, JsonValue, mapping_at


@dataclass(frozen=True)
class Shape:
    """A field's rules. The shape of a list is also that of its items."""

    child: Callable[[str], Shape]
    # With None the list is replaced whole. Without any key it is a set of scalars.
    keys: tuple[str, ...] | None = None
    defaults: Mapping[str, JsonValue] = field(
        default_factory=dict
    )  # for keys that an item leaves out
    replace: bool = False
    is_kubernetes: bool = False  # This is true within Kubernetes' own types.


# With this, a strategic merge is a JSON merge patch.
UNKNOWN: Shape = Shape(lambda _: UNKNOWN)


def built_in_shape(api_version: str, kind: str) -> Shape:
    kinds: dict[str, str] = _table()["kinds"]
    # A version that the server no longer has merges as today's does.
    type_name = kinds.get(f"{api_version}/{kind}") or next(
        (name for key, name in kinds.items() if key.endswith(f"/v1/{kind}")), _ANY_OBJECT
    )
    return _from_table({"type": type_name})


@cache
def pod_shape() -> Shape:
    return _from_table({"type": _POD_SPEC})


def with_pod_rules(own: Shape) -> Shape:
    """For a mapping in a custom resource that has containers, and may have other fields too."""
    fields = _table()["types"][_POD_SPEC]
    return Shape(
        lambda name: (pod_shape() if name in fields else own).child(name), is_kubernetes=True
    )


_POD_SPEC = "io.k8s.api.core.v1.PodSpec"
_ANY_OBJECT = "io.k8s.api.core.v1.ConfigMap"  # This one has merge rules for its metadata only.


def _from_table(entry: JsonObject) -> Shape:
    fields = _table()["types"].get(entry.get("type"), {})
    keys = entry.get("keys")
    # kubectl goes by the first key alone, which confuses a TCP port with its UDP twin.
    keys = None if keys is None else (*keys[:1], *(key for key in keys if key == "protocol"))
    return Shape(
        lambda name: _from_table(fields.get(name, {})),
        keys,
        {"protocol": "TCP"},
        "replace" in entry,
        is_kubernetes=True,
    )


def schema_shape(schema: JsonObject) -> Shape:
    item = mapping_at(schema, "items") or schema
    keys = None
    if schema.get("x-kubernetes-list-type") in ("map", "set"):
        named = schema.get("x-kubernetes-list-map-keys") or []
        if isinstance(named, list) and all(isinstance(key, str) for key in named):
            keys = tuple(named)
    defaults = {key: mapping_at(item, "properties", key).get("default") for key in keys or ()}

    def child(name: str) -> Shape:
        return schema_shape(
            mapping_at(item, "properties", name) or mapping_at(item, "additionalProperties")
        )

    return Shape(child, keys, {key: value for key, value in defaults.items() if value is not None})


@cache
def _table() -> JsonValue:
    return json.loads(Path(__file__).with_name("merge_keys.json").read_text("utf-8"))
