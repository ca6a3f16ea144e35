"""Kubernetes' strategic merge patch, on plain data."""

from __future__ import annotations

from dataclasses import dataclass

from manifest_fixups._data import JsonObject, JsonValue, mapping_at, mappings_at
from manifest_fixups._errors import EditError
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._patch.merge_rules import (
    KeyedItems,
    after_what_they_use,
    displaced_keys,
    require_images,
)
from manifest_fixups.kube._pods.finding import CONTAINER_LISTS, containers_of, operator_pod_fields
from manifest_fixups.kube._schema.schema import ANYTHING, Schema
from manifest_fixups.kube._schema.schemas import nearest_schema, with_pod_lists

_DELETE_FROM, _ORDER_OF = "$deleteFromPrimitiveList/", "$setElementOrder/"


def strategic_merge(
    body: JsonObject,
    patch: JsonObject,
    *,
    schema: JsonObject | None = None,
    patch_items_first: bool = False,
) -> JsonObject:
    """Return the object `body` after a strategic merge `patch`. Raises EditError.

    Neither argument is changed.

    `schema` is a custom kind's OpenAPI schema, which says by what keys its lists are merged. Lists
    come out in kubectl's order, or with `patch_items_first` in kustomize's.
    """
    kind = group_kind(body)
    built_in = is_built_in(*kind)
    own = nearest_schema(body) if built_in else Schema(schema or {})
    merger = Merger(built_in, patch_items_first, bool(operator_pod_fields(kind)))
    new: JsonObject = merger.merge(body, patch, own, "", "")
    if patch.get("$patch") == "replace":  # This replaces everything but the object's identity.
        metadata = mapping_at(body, "metadata")
        identity = {key: value for key, value in metadata.items() if key in ("name", "namespace")}
        head = {"apiVersion": body["apiVersion"], "kind": body["kind"]}
        new = {**head, **new, "metadata": {**identity, **mapping_at(new, "metadata")}}
    return new


@dataclass(frozen=True)
class Merger:
    built_in: bool
    patch_items_first: bool
    operator_brings_images: bool

    def merge(
        self, original: JsonValue, patch: JsonValue, schema: Schema, path: str, field: str
    ) -> JsonValue:
        """Merge `patch` into `original`. `field` is the key of the value, or of its list."""
        if isinstance(patch, dict):
            return self._mapping(mapping_at(original), patch, schema, path, field)
        if isinstance(patch, list):
            return self._list(
                original if isinstance(original, list) else [], patch, schema, path, field
            )
        return patch

    def _mapping(
        self, original: JsonObject, patch: JsonObject, schema: Schema, path: str, field: str
    ) -> JsonObject:
        if not schema.is_built_in and _is_for_a_lone_nameless_container(original, patch):
            return self._nameless(original, patch, schema, path, field)
        is_operators_pod = self.operator_brings_images and path == "/spec"
        if not schema.is_built_in and (is_operators_pod or _has_named_containers(original)):
            schema = with_pod_lists(schema)
        is_replaced = "replace" in (schema.patch_strategy, _directive(patch, path))
        result = {} if is_replaced else dict(original)
        if schema.is_built_in:
            for key in displaced_keys(field, result, patch):
                result.pop(key, None)
        for key, value in patch.items():
            if key == "$retainKeys" and isinstance(value, list):
                result = {name: item for name, item in result.items() if name in value}
            elif key.startswith(_DELETE_FROM) and isinstance(value, list):
                if isinstance(items := result.get(name := key.removeprefix(_DELETE_FROM)), list):
                    gone = set(map(repr, value))
                    result[name] = [item for item in items if repr(item) not in gone]
            elif value is None or _directive(value, f"{path}/{key}") == "delete":
                result.pop(key, None)
            elif key != "$patch" and not key.startswith(_ORDER_OF):
                result[key] = self.merge(
                    result.get(key), value, schema.child(key), f"{path}/{key}", key
                )
        for key in (key.removeprefix(_ORDER_OF) for key in patch if key.startswith(_ORDER_OF)):
            if isinstance(result.get(key), list):
                lists = (result[key], patch[_ORDER_OF + key], original.get(key) or [])
                result[key] = _in_order(*lists, schema.child(key), f"{path}/{key}")
        if schema.is_built_in:
            self._mend_pod(result, original, patch, path)
        return result

    def _nameless(
        self, original: JsonObject, patch: JsonObject, schema: Schema, path: str, field: str
    ) -> JsonObject:
        """Merge into the one container of a Knative pod, which needs no name."""
        (own,), (given,) = original["containers"], patch["containers"]
        name = {"name": given.get("name", "")}
        named = ({**original, "containers": [own | name]}, {**patch, "containers": [given | name]})
        result = self._mapping(*named, with_pod_lists(schema), path, field)
        if "name" not in given:
            for container in mappings_at(result, ("containers", "*")):
                del container["name"]
        return result

    def _mend_pod(
        self, result: JsonObject, original: JsonObject, patch: JsonObject, path: str
    ) -> None:
        if (
            "env" in patch
            and isinstance(result.get("env"), list)
            and f"{_ORDER_OF}env" not in patch
        ):
            result["env"] = after_what_they_use(
                result["env"], list(mappings_at(original, ("env", "*")))
            )
        for key in patch.keys() & CONTAINER_LISTS:
            # An operator's list of containers may only amend those that it makes by itself.
            amends = self.operator_brings_images or not all(
                "image" in c for c in containers_of(original)
            )
            if isinstance(result.get(key), list) and (self.built_in or not amends):
                others = [str(c.get("name")) for c in containers_of({**original, key: None})]
                require_images(
                    result[key], list(mappings_at(original, (key, "*"))), others, f"{path}/{key}"
                )

    def _list(
        self,
        original: list[JsonValue],
        patch: list[JsonValue],
        schema: Schema,
        path: str,
        field: str,
    ) -> list[JsonValue]:
        items = [item for item in patch if item not in ({"$patch": "replace"}, {"$patch": "merge"})]
        if {"$patch": "delete"} in items:
            return []
        if schema.merge_keys is None:
            if any(_directive(item, path) == "delete" for item in items):
                problem = f"{path} has no merge key to delete by"
                raise EditError(f"{problem}; give the whole list, or a JSON patch")
            return [
                self.merge(None, i, ANYTHING, path, "") if "$patch" in mapping_at(i) else i
                for i in items
            ]
        keyed = KeyedItems([] if {"$patch": "replace"} in patch else original, schema, path)
        result, existing, deleted = keyed.items, len(keyed.items), set()
        named: dict[int, None] = {}  # These are indexes into `result`, in the patch's order.
        for item in items:
            matches = [index for index in keyed.find(item) if index not in deleted]
            if _directive(item, path) == "delete":
                deleted.update(matches)
                continue
            index = matches[0] if matches else len(result)
            merged = self.merge(
                result[index] if matches else None, item, schema.items, f"{path}/{index}", field
            )
            if matches:
                result[index] = merged
            named[index if matches else keyed.append(merged)] = None
        others = [index for index in range(existing) if index not in named]
        order = (
            [*named, *others] if self.patch_items_first else _interleave(others, [*named], existing)
        )
        return [result[index] for index in order if index not in deleted]


def _has_named_containers(mapping: JsonObject) -> bool:
    found = containers_of(mapping) if not mapping.keys().isdisjoint(CONTAINER_LISTS) else []
    return bool(found) and all("name" in container for container in found)


def _is_for_a_lone_nameless_container(original: JsonObject, patch: JsonObject) -> bool:
    lists = [mapping.get("containers") for mapping in (original, patch)]
    if not all(
        isinstance(items, list) and len(items) == 1 and isinstance(items[0], dict)
        for items in lists
    ):
        return False
    own, given = original["containers"][0], patch["containers"][0]
    return "image" in own and "name" not in own and "$patch" not in given


def _directive(value: JsonValue, path: str) -> str:
    name = value.get("$patch", "merge") if isinstance(value, dict) else "merge"
    if name not in ("merge", "replace", "delete"):
        raise EditError(f"$patch at {path or '/'} must be delete, replace or merge")
    return str(name)


def _in_order(
    merged: list[JsonValue], order: JsonValue, original: JsonValue, schema: Schema, path: str
) -> list[JsonValue]:
    """Order a list by $setElementOrder. An item that it omits keeps its place if it can."""
    if not isinstance(order, list):
        raise EditError(f"$setElementOrder for {path} must be a list")
    before = KeyedItems(original if isinstance(original, list) else [], schema, path)
    # Each item gets the number of its former place, and a new one gets a number after those.
    numbered: dict[int, JsonValue] = {}
    for position, item in enumerate(merged):
        former = (index for index in before.find(item) if index not in numbered)
        numbered[next(former, len(before.items) + position)] = item
    numbers, now = list(numbered), KeyedItems(merged, schema, path)
    named = dict.fromkeys(numbers[index] for item in order for index in now.find(item))
    others = sorted(number for number in numbers if number not in named)
    return [numbered[number] for number in _interleave(others, [*named], len(before.items))]


def _interleave(others: list[int], named: list[int], existing: int) -> list[int]:
    """Order items as kubectl does: one outside the patch comes first only if it did before."""
    order, waiting = [], others[::-1]
    for index in named:
        while waiting and waiting[-1] < index < existing:
            order.append(waiting.pop())
        order.append(index)
    return order + waiting[::-1]
