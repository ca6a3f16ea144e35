"""Chooses objects as an entry of a kustomization's `patches` does."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._errors import ConfigError, SelectionError
from manifest_fixups._model import Manifest, Resource, Scopes
from manifest_fixups._model.selector import Selector
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.options import as_tuple


@dataclass(frozen=True)
class _Regex:
    text: str

    def fullmatch(self, value: str) -> bool:
        if not (is_found_in := kube.go_pattern(f"^(?:{self.text})$")):
            raise ConfigError(f"{self.text!r} in a kustomize target is no regular expression")
        return is_found_in(value)

    def __repr__(self) -> str:
        return repr(self.text)


def _has_regex(wanted: JsonValue) -> bool:
    return any(
        isinstance(item, _Regex) for item in (wanted if isinstance(wanted, list) else [wanted])
    )


@dataclass(frozen=True)
class KustomizeTarget:
    """kustomize also knows an object by the name and the namespace that it was read with."""

    fields: JsonObject
    exclude: TargetLike | None
    optional: bool
    names_one_object: bool = False

    def find(self, manifest: Manifest) -> list[Resource]:
        fields = dict(self.fields)
        name, namespace = fields.pop("name", None), fields.pop("namespace", None)
        types = {
            key: fields.pop(key)
            for key in ("group", "version", "kind")
            if _has_regex(fields.get(key))
        }
        rest = Target(Selector(**fields) if fields else "all", exclude=self.exclude, optional=True)
        if self.exclude and not self.optional:
            Target("all", exclude=self.exclude).find(manifest)  # This finds a misspelt exclude.
        found = [r for r in rest.find(manifest) if _fits(name, r.name, r.original_identity.name)]
        found = [r for r in found if all(_fits(types[key], getattr(r, key)) for key in types)]
        scopes = Scopes().resolve(manifest) if namespace and found else {}

        def is_in_namespace(resource: Resource) -> bool:
            if scopes[resource.group_kind].cluster:
                return self.names_one_object or _fits(namespace, "_non_namespaceable_")
            return _fits(
                namespace,
                resource.namespace or "default",
                resource.original_identity.namespace or "default",
            )

        found = list(filter(is_in_namespace, found)) if namespace else found
        if self.names_one_object and len({resource.identity for resource in found}) > 1:
            raise SelectionError("the patch fits several objects; give it a namespace or a target")
        return found or self._nothing(manifest)

    def _nothing(self, manifest: Manifest) -> list[Resource]:
        """Handle a miss as an ordinary target does, whose error names the closest objects."""
        if not any(map(_has_regex, self.fields.values())):
            Target(self.fields, exclude=self.exclude, optional=self.optional).find(manifest)
        elif not self.optional:
            problem = f"nothing matches the target {self.fields}"
            raise SelectionError(f"{problem}; set optional: true if that is expected")
        return []


def from_target(
    target: Mapping[str, JsonValue], exclude: TargetLike | None, optional: bool
) -> KustomizeTarget:
    """Read a kustomize `target`, whose fields are regular expressions that may be empty."""
    fields = {name: value for name, value in target.items() if value != ""}
    Target(fields)  # This refuses an unknown field, and a target that says nothing.
    for name in fields.keys() & {"group", "version", "kind", "name", "namespace"}:
        patterns = [t if re.fullmatch(r"[\w-]+", t) else _Regex(t) for t in as_tuple(fields[name])]
        for pattern in patterns:
            _fits(pattern, "")  # This refuses an invalid one before any input is read.
        fields[name] = patterns[0] if len(patterns) == 1 else patterns
    return KustomizeTarget(fields, exclude, optional)


def from_patch(
    patch: JsonObject, namespace: str | None, exclude: TargetLike | None, optional: bool
) -> KustomizeTarget:
    """Aim at the object that a patch names. Without a namespace it may be in `namespace`."""
    metadata = kube.mapping_at(patch, "metadata")
    own = metadata.get("namespace")
    fields = {"kind": str(patch["kind"]), "name": str(metadata["name"])}
    if patch.get("apiVersion"):
        fields["group"], _, fields["version"] = str(patch["apiVersion"]).rpartition("/")
    homes = str(own) if own else ["default", namespace] if namespace else "default"
    return KustomizeTarget({**fields, "namespace": homes}, exclude, optional, True)


def _fits(wanted: JsonValue, *texts: str) -> bool:
    patterns = wanted if isinstance(wanted, list) else [wanted]
    return wanted is None or any(
        pattern == text if isinstance(pattern, str) else pattern.fullmatch(text)
        for pattern in patterns
        for text in texts
    )
