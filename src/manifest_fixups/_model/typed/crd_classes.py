"""Works out the model classes for CRDs, which are then built or written as source."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from manifest_fixups._data import JsonObject
from manifest_fixups.kube._api.patterns import for_rust, go_pattern
from manifest_fixups.kube._schema.schema import Schema
from manifest_fixups.kube._schema.schemas import built_in_type, schema_in

# A field of one of these names would hide a type from the fields below it, or a method.
_TAKEN = {*dir(BaseModel), "str", "int", "float", "bool", "list", "dict", "self", "model_config"}
# The source of the models imports these, and the client's classes all start with "V1".
_IMPORTED = re.compile(
    r"Annotated|Any|Literal|Field|BaseModel|ConfigDict|V1[A-Z].*|None|True|False"
)
_PARTS = (
    *("PodTemplateSpec", "PodSpec", "Container", "Volume", "VolumeMount", "EnvVar", "Affinity"),
    *("PodSecurityContext", "SecurityContext", "ResourceRequirements", "Toleration"),
    *("TopologySpreadConstraint", "Probe", "Lifecycle", "EnvFromSource", "ContainerPort"),
    *("NodeSelector", "PersistentVolumeClaimSpec", "ObjectReference"),
)
_TYPES_OF_PARTS = {name: f"core.v1.{name}" for name in _PARTS}
_TYPES_OF_PARTS |= {name: f"meta.v1.{name}" for name in ("LabelSelector", "Condition")}
# These are a schema's keywords for each type, with pydantic's names for them.
_LIMITS = {
    **dict.fromkeys(("integer", "number"), (("minimum", "ge"), ("maximum", "le"))),
    "string": (("minLength", "min_length"), ("maxLength", "max_length")),
    "array": (("minItems", "min_length"), ("maxItems", "max_length")),
}
_SCALARS = ("string", "integer", "boolean", "number")
CONFIG: ConfigDict = {
    "strict": True,
    "extra": "forbid",
    "validate_assignment": True,
    "validate_by_name": True,
    "hide_input_in_errors": True,
    "protected_namespaces": (),
    "defer_build": True,
}


def field_names(keys: Iterable[str]) -> dict[str, str]:
    """Return a Python name for each key, in snake case as the kubernetes client has them."""
    names: dict[str, str] = {}
    for key in sorted(keys, key=lambda key: _snake(key) != key):
        name = _snake(key)
        while name in _TAKEN or keyword.iskeyword(name) or name in names.values():
            name += "_"
        names[key] = name
    return names


def class_name(words: Iterable[str], taken: Collection[str]) -> str:
    parts = (part for word in words for part in re.findall("[A-Za-z0-9]+", word))
    start = "".join(part[0].upper() + part[1:] for part in parts)
    name = start = (
        start if start[:1].isalpha() and not _IMPORTED.fullmatch(start) else f"Own{start}"
    )
    number = 1
    while name in taken:
        name = f"{start}{(number := number + 1)}"
    return name


def _snake(key: str) -> str:
    # A plural such as "URLs" stays one word.
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b|s[A-Z])[a-z])", "_", key)
    name = re.sub("[^a-z0-9]+", "_", parted.lower()).strip("_")
    return name if name[:1].isalpha() else f"field_{name}"


def client_class(schema: Schema) -> str | None:
    """Return the name of the client's model for a schema, if that model accepts all of it."""
    for name, type_name in _TYPES_OF_PARTS.items():
        theirs = built_in_type(type_name)
        shared = schema.properties.keys() & theirs.properties.keys()
        # A CRD may be of an older Kubernetes, but a field of its own would be out of reach.
        if len(shared) == len(schema.properties) >= 0.6 * len(theirs.properties):
            if name == "PodTemplateSpec":
                return (
                    "V1PodTemplateSpec"
                    if client_class(schema.child("spec")) == "V1PodSpec"
                    else None
                )
            verdicts = list(_agreements(schema, theirs))
            if False not in verdicts and verdicts.count(None) <= len(verdicts) / 20:
                return f"V1{name}"
    return None


def _agreements(own: Schema, theirs: Schema) -> Iterator[bool | None]:
    """Yield for each field whether two schemas agree, or None if it is newer than the table."""
    if not theirs.exists:
        yield None
        return
    if own.properties:
        yield bool(theirs.properties) and {*theirs.listed("required")} <= {*own.listed("required")}
        for name in own.properties:
            yield from _agreements(own.child(name), theirs.child(name))
    elif own.type == "array":
        yield theirs.type == "array"
        yield from _agreements(own.items, theirs.items)
    else:
        yield theirs.type == own.type or not (own.type in _SCALARS and theirs.type in _SCALARS)


class Type(NamedTuple):
    """The type of a model's field: a `name`, a union of `parts`, or a Literal of `values`.

    `limits` are the arguments of a pydantic Field that narrow it.
    """

    name: str
    parts: tuple[Type, ...] = ()
    values: tuple[str | int, ...] = ()
    limits: tuple[tuple[str, str | float], ...] = ()


_ANY, _NONE, _STR, _INT = map(Type, ("Any", "None", "str", "int"))
_SCALAR_TYPES = {
    "string": _STR,
    "integer": _INT,
    "boolean": Type("bool"),
    "number": Type("|", (_INT, Type("float"))),
    "int-or-string": Type("|", (_INT, _STR)),
}
_METADATA = Type("V1ObjectMeta")


@dataclass(frozen=True)
class Member:
    """One field of a model class. `absent` says what happens if the field is not given."""

    key: str
    name: str
    type: Type
    absent: Literal["required", "none", "constant", "empty"]
    description: str = field(default="", compare=False)


class Classes:
    """The model classes of some CRDs, each after those that it uses."""

    def __init__(self) -> None:
        self.members: dict[str, tuple[Member, ...]] = {}
        self._taken: set[str] = set()

    def reserve(self, *words: str) -> str:
        self._taken.add(name := class_name(words, self._taken))
        return name

    def add_kind(self, crd: JsonObject, api_version: str, kind: str, name: str) -> None:
        """Add the class of one version of a kind, under a `name` that has been reserved."""
        header = [
            Member("apiVersion", "api_version", _literal(api_version), "constant"),
            Member("kind", "kind", _literal(kind), "constant"),
            Member("metadata", "metadata", _METADATA, "empty"),
        ]
        schema, header_keys = Schema(schema_in(crd, api_version)), [member.key for member in header]
        # Without a schema for it, the spec is still there to be edited as a dict.
        if not schema.properties.keys() - header_keys:
            schema = Schema({"properties": {"spec": {"type": "object"}}})
        own = [
            member
            for member in self._members(schema, name, header_keys)
            if member.key not in header_keys
        ]
        self.members[name] = (*header, *map(self._with_a_spec, own))

    def _with_a_spec(self, member: Member) -> Member:
        """Make a `spec` member required, so that no caller has to ask whether it is None."""
        inner = member.type.parts[0] if member.absent == "none" and member.type.parts else _ANY
        if member.key == "spec" and (inner.name in self.members or inner.name == "dict"):
            return replace(member, type=inner, absent="empty")
        return member

    def _members(self, schema: Schema, name: str, header: Sequence[str] = ()) -> tuple[Member, ...]:
        names, found = field_names(dict.fromkeys([*header, *schema.properties])), []
        for key in (key for key in schema.properties if key not in header):
            child = schema.child(key)
            is_required = key in schema.listed("required") and child.default is None
            is_required &= not child.keywords.get("nullable")
            type_ = self._type(child, (name, key))
            found.append(
                Member(
                    key,
                    names[key],
                    type_ if is_required else _or_none(type_),
                    "required" if is_required else "none",
                    str(child.keywords.get("description") or ""),
                )
            )
        return tuple(found)

    def _type(self, schema: Schema, words: tuple[str, ...]) -> Type:
        values = [value for value in schema.listed("enum") if value is not None]
        if values and all(isinstance(value, (str, int)) for value in values):
            return _literal(*dict.fromkeys(values))
        if schema.type == "array":
            return Type("list", (self._inner(schema.items, words),), limits=_limits_of(schema))
        if schema.type != "object":
            return _SCALAR_TYPES.get(schema.type, _ANY)._replace(limits=_limits_of(schema))
        if not schema.properties or schema.keywords.get("x-kubernetes-embedded-resource"):
            return Type("dict", (_STR, self._inner(schema.others, words)))
        if name := client_class(schema):
            return Type(name)
        name = self.reserve(*words)
        self.members[name] = self._members(schema, name)
        return Type(name)

    def _inner(self, schema: Schema, words: tuple[str, ...]) -> Type:
        type_ = self._type(schema, words)
        return _or_none(type_) if schema.keywords.get("nullable") else type_


def _limits_of(schema: Schema) -> tuple[tuple[str, str | float], ...]:
    limits: dict[str, str | float] = {}
    for word, argument in _LIMITS.get(schema.type, ()):
        if isinstance(limit := schema.keywords.get(word), (int, float)):
            is_exclusive = schema.keywords.get(f"exclusive{word.capitalize()}") is True
            limits[{"ge": "gt", "le": "lt"}[argument] if is_exclusive else argument] = limit
    pattern = schema.keywords.get("pattern")
    if schema.type == "string" and isinstance(pattern, str) and go_pattern(pattern):
        limits["pattern"] = for_rust(pattern)
    return tuple(limits.items())


def _literal(*values: str | int) -> Type:
    return Type("Literal", values=values)


def _or_none(type_: Type) -> Type:
    return type_ if type_ == _ANY else Type("|", (type_, _NONE))
