"""One Kubernetes object. Its text is its only state."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import count
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar, overload

from manifest_fixups._data import JsonObject, JsonValue, dig, same
from manifest_fixups._errors import EditError, FixupError, TransformError
from manifest_fixups._model.definitions import crd_text
from manifest_fixups._model.editing import Edit
from manifest_fixups._model.embedded import Embedded
from manifest_fixups._model.identity import Identity, Origin
from manifest_fixups._text import one_line, shown_word
from manifest_fixups._yaml.document import Document
from manifest_fixups._yaml.given_data import plain
from manifest_fixups._yaml.reader import read
from manifest_fixups._yaml.scalars import as_text
from manifest_fixups._yaml.stream import SEPARATOR
from manifest_fixups.kube import ARGOCD_HOOK, is_built_in
from manifest_fixups.kube._apply.annotations import HELM_HOOK, comma_list

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")
Error = TypeVar("Error", bound=FixupError)
_NO_DEFAULT = "get takes no default; write `get(...) or DEFAULT`"
new_key = count(1).__next__


class Owner(Protocol):
    """What a resource needs of its Manifest, which imports this module."""

    _changed: set[int]

    def _definitions(self) -> Iterable[Resource]: ...
    def _take_note_of(self, resource: Resource) -> None: ...


class Resource:
    """One document of a stream. Make one with `loads`, `load` or `Resource.from_dict`.

    The constructor's `document`, `origin` and `lead` are for the loader alone.
    """

    __slots__ = ("_document", "_editing", "_first_header", "_key", "_lead", "_origin", "_owner")
    __iter__: ClassVar[None] = None  # Python would otherwise count up through `__getitem__`.

    def __init__(self, document: Document, origin: Origin, lead: str = SEPARATOR) -> None:
        self._key = new_key()
        self._document = document
        self._origin = origin
        self._first_header = document.group_kind, document.metadata
        self._lead = lead  # the separator, and any empty documents, ahead of this one
        self._editing = False
        self._owner: Owner | None = None

    @classmethod
    def from_dict(cls, body: Mapping[str, JsonValue]) -> Resource:
        """Return a new object, from the plain data `body`."""
        return cls(Document.from_value(plain(body)), Origin())

    def copy(self) -> Resource:
        """Return an independent copy that belongs to no manifest."""
        copy = Resource(self._document, self._origin, self._lead)
        copy._key, copy._first_header = self._key, self._first_header
        return copy

    @property
    def key(self) -> int:
        """A number that tells it from the others in its manifest, whatever their names are.

        Its copies have the same key, so an object can be followed through `Manifest.apply`.
        """
        return self._key

    @property
    def text(self) -> str:
        """The document as it would be written, with its comments."""
        return self._document.text

    @property
    def origin(self) -> Origin:
        """Where it was read, and which release and template rendered it."""
        return self._origin

    @property
    def api_version(self) -> str:
        """Its `apiVersion`, such as "apps/v1"."""
        return self._document.api_version

    @property
    def group(self) -> str:
        """The API group; empty for the core group."""
        return self.group_kind[0]

    @property
    def version(self) -> str:
        """The version without the group, such as "v1"."""
        return self._document.api_version.rpartition("/")[2]

    @property
    def kind(self) -> str:
        """Its `kind`, such as "Deployment"."""
        return self._document.kind

    @property
    def group_kind(self) -> tuple[str, str]:
        """The API group and the kind, as a pair."""
        return self._document.group_kind

    @property
    def name(self) -> str:
        """Its name, which is empty if it has only a `generateName`."""
        name = self._document.metadata.get("name")
        return name if type(name) is str else as_text(name)

    @property
    def namespace(self) -> str | None:
        """Its namespace, or None if that is missing, empty or null."""
        namespace = self._document.metadata.get("namespace")
        return (namespace if type(namespace) is str else as_text(namespace)) or None

    @property
    def identity(self) -> Identity:
        """What makes it one object in a cluster."""
        return Identity(*self.group_kind, self.namespace, self.name)

    @property
    def original_identity(self) -> Identity:
        """The identity that it was read or made with, before any step renamed or moved it."""
        kind, metadata = self._first_header
        return Identity(
            *kind, as_text(metadata.get("namespace")) or None, as_text(metadata.get("name"))
        )

    @property
    def labels(self) -> Mapping[str, str]:
        """Its labels, read-only. See `set_label` and `remove_label`."""
        return self._strings("labels")

    @property
    def annotations(self) -> Mapping[str, str]:
        """Its annotations, read-only. See `set_annotation` and `remove_annotation`."""
        return self._strings("annotations")

    @property
    def hooks(self) -> tuple[str, ...]:
        """The Helm and Argo CD hook types that the object is marked with."""
        marks = ",".join(self.annotations.get(key, "") for key in (HELM_HOOK, ARGOCD_HOOK))
        return tuple(comma_list(marks))

    def set_namespace(self, namespace: str | None) -> None:
        """Set its `namespace`, or with None remove it."""
        self._set_metadata(("namespace",), None if namespace is None else self._string(namespace))

    def set_label(self, key: str, value: str) -> None:
        """Set the label `key` to `value`."""
        self._set_metadata(("labels", self._string(key)), self._string(value))

    def remove_label(self, key: str) -> None:
        """Remove the label `key`, if it is there."""
        self._set_metadata(("labels", key), None)

    def set_annotation(self, key: str, value: str) -> None:
        """Set the annotation `key` to `value`."""
        self._set_metadata(("annotations", self._string(key)), self._string(value))

    def remove_annotation(self, key: str) -> None:
        """Remove the annotation `key`, if it is there."""
        self._set_metadata(("annotations", key), None)

    def read(self) -> JsonObject:
        """Return the whole object as plain data. It is a copy: to change the object, use `edit`."""
        self._be_noted()
        try:
            return read(self.text)  # type: ignore[no-any-return]
        except FixupError as error:
            raise self._locate(error) from None

    def get(self, *path: str | int) -> JsonValue:
        """Return a copy of the value at `path`, or None. Only that part of the text is parsed.

        The path is given step by step, or as one text such as "spec.containers[name=web].image".
        """
        self._be_noted()
        first = str(path[0]) if path else ""
        if path and type(path[-1]) is not int and not isinstance(path[-1], str):
            raise TypeError(_NO_DEFAULT)
        if first.startswith("/") and first not in self.read():
            raise TypeError('get takes a path step by step, as in get("spec", "replicas")')
        try:
            if ("." not in first and "[" not in first) or (path[1:] and first in self.read()):
                return self._document.get(path, partial(self._dig_without_default, path))
            if path[1:]:
                raise TypeError("get takes no default, and nothing else after a path with dots")
            from manifest_fixups._model.paths import value_at

            return value_at(self.read(), first, is_needed=False)
        except FixupError as error:
            raise self._locate(error) from None

    def __getitem__(self, path: str) -> JsonValue:
        """Return the value at a dotted `path`. It is read-only, and a missing one is an error."""
        from manifest_fixups._model.paths import value_at
        from manifest_fixups._model.read_only import read_only

        try:
            return read_only(value_at(self.read(), path, is_needed=True))
        except FixupError as error:
            raise self._locate(error) from None

    def __contains__(self, path: str) -> bool:
        from manifest_fixups._model.paths import has_value

        try:
            return has_value(self.read(), path)
        except FixupError as error:
            raise self._locate(error) from None

    def model(self, *, crds: Iterable[Resource] = ()) -> type[Any]:
        """Return the pydantic class of its kind: the client's, or one made from its CRD.

        The CRD is in this object's manifest, or among `crds`.
        """
        from manifest_fixups._model.typed.choosing import model_for

        try:
            return model_for(self.api_version, self.kind, self._crd_text(crds))
        except FixupError as error:
            raise self._locate(error) from None

    @overload
    def typed(self, *, crds: Iterable[Resource] = ()) -> Any: ...
    @overload
    def typed(self, model: type[Model], *, crds: Iterable[Resource] = ()) -> Model: ...
    def typed(self, model: type[Model] | None = None, *, crds: Iterable[Resource] = ()) -> Any:
        """Return a copy as a pydantic `model`, by default the one that `Resource.model` gives."""
        from manifest_fixups._model.typed.loading import load_model

        body = self.read()
        try:
            return load_model(model or self.model(crds=crds), body)
        except FixupError as error:
            raise self._locate(error) from None

    @overload
    def edit(self) -> AbstractContextManager[dict[str, Any]]: ...
    @overload
    def edit(
        self, model: type[Model], *, crds: Iterable[Resource] = ()
    ) -> AbstractContextManager[Model]: ...
    def edit(
        self, model: type[Model] | None = None, *, crds: Iterable[Resource] = ()
    ) -> AbstractContextManager[Any]:
        """Edit it in a `with` block, as plain data or as a `model`.

        The difference is written to its text when the block ends.

        With a model, a custom resource is then held to its CRD, from its manifest or from `crds`.
        """
        return Edit(self, model, crds)

    def embedded(self, path: str) -> Embedded:
        """Return the YAML or JSON at a `path` of a ConfigMap or a Secret, such as "data.a.yaml"."""
        from manifest_fixups._model.paths import dotted_steps

        field, *key = map(str, dotted_steps(path) or [""])
        return Embedded(self, field, ".".join(key))

    def error(self, problem: str) -> TransformError:
        """Return an error to raise about this object, with its name, file and line.

        `problem` says what is wrong and what to do. Keep the values of the body out of it.
        """
        return self._locate(TransformError(problem))

    def line_of(self, *path: str | int) -> int | None:
        """Return the line of the field at `path` in the file that the object was read from, if any.

        For a missing field it is the line of what should hold it.
        """
        from manifest_fixups._yaml.layout import line_of

        if not (path and (start := self._origin.line)):
            return self._origin.line
        return start + line_of(self.text, path) - self._document.first_line

    def __eq__(self, other: object) -> bool:
        """Say whether two objects mean the same to Kubernetes, however they are written."""
        if not isinstance(other, Resource):
            return NotImplemented
        if self.text == other.text:
            return True
        return self.identity == other.identity and same(self.read(), other.read())

    def __str__(self) -> str:
        name = self.name or as_text(self._document.metadata.get("generateName"))
        kind, name = shown_word(self.kind, self.kind), shown_word(self.kind, name)
        return one_line(f"{kind}/{name if name.isprintable() else ascii(name)}")

    def __repr__(self) -> str:
        return f"<Resource {self._with_namespace()}>"

    def _dig_without_default(
        self, path: tuple[str | int, ...], value: JsonValue, rest: Sequence[str | int]
    ) -> JsonValue:
        """Take the `rest` of a path. It may not go on past a scalar field, as in `dict.get`."""
        found = dig(value, rest)
        if found is None and rest and isinstance(dig(value, rest[:-1]), (str, int, float)):
            from manifest_fixups.kube._schema.schemas import nearest_schema

            schema = nearest_schema({"apiVersion": self.api_version, "kind": self.kind})
            if schema.at(path[:-1]).type not in ("object", "array", "any"):
                raise TypeError(_NO_DEFAULT)
        return found

    def _be_noted(self) -> None:
        if self._owner is not None:
            self._owner._take_note_of(self)

    def _crd_text(self, crds: Iterable[Resource]) -> str | None:
        if is_built_in(*self.group_kind):
            return None
        if isinstance(crds, (str, os.PathLike)):
            raise TypeError("crds takes objects, as in crds=mf.load(path)")
        near = () if self._owner is None else self._owner._definitions()
        given = [crds] if isinstance(crds, Resource) else crds
        return crd_text(self.group_kind, (resource._document for resource in (*near, *given)))

    def _definition(self, crds: Iterable[Resource] = ()) -> JsonObject | None:
        from manifest_fixups._model.typed.choosing import definition_for

        return definition_for(self.api_version, self.kind, self._crd_text(crds))

    def _with_namespace(self) -> str:
        namespace = one_line(shown_word(self.kind, self.namespace or ""))
        return f"{self} in {namespace}" if namespace else str(self)

    def _strings(self, field: str) -> Mapping[str, str]:
        values = self._document.metadata.get(field)
        if type(values) is not dict:
            return _NO_STRINGS
        for value in values.values():
            if type(value) is not str:
                return MappingProxyType({key: as_text(value) for key, value in values.items()})
        return MappingProxyType(values)

    def _string(self, value: object) -> str:
        if type(value) is str and value.isascii():
            return value
        if not isinstance(value, str):
            raise self._locate(EditError(f"a string is needed, not {type(value).__name__}"))
        return plain(value)  # type: ignore[no-any-return]

    def _set_metadata(self, path: tuple[str, ...], value: str | None) -> None:
        self._refuse_while_editing()
        holder: JsonValue = self._document.metadata
        if len(path) > 1:
            holder = holder.get(path[0]) or {}
        if type(holder) is not dict:
            raise self._locate(EditError(f"metadata.{path[0]} is not a mapping"))
        already_removed = value is None and path[-1] not in holder
        already_set = value is not None and holder.get(path[-1]) == value
        if already_removed or already_set:
            return
        try:
            self._replace_document(self._document.with_metadata(path, value))
        except FixupError as error:
            raise self._locate(error) from None

    def _replace_document(self, document: Document) -> None:
        """Replace its text, and tell the manifest's index. Every change goes through here."""
        self._document = document
        if self._owner is not None:
            self._owner._changed.add(self._key)

    def _refuse_while_editing(self) -> None:
        if self._editing:
            raise self._locate(EditError("an edit() is open; make this change to its body"))

    def _locate(self, error: Error) -> Error:
        """Say which object an error is about. Its line, if any, counts within the document."""
        if error.resource is None:
            error.resource, error.file, line = str(self), self._origin.file, self._origin.line
            if line and error.line:
                line += error.line - self._document.first_line
            error.line = line
        return error


_NO_STRINGS: Mapping[str, str] = MappingProxyType({})
