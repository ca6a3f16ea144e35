"""An ordered collection of resources."""

from __future__ import annotations

import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from manifest_fixups import kube
from manifest_fixups._data import JsonValue
from manifest_fixups._errors import FixupWarning, SelectionError
from manifest_fixups._model.changes import Change, Journal
from manifest_fixups._model.identity import Origin
from manifest_fixups._model.pod import Pod
from manifest_fixups._model.resource import Model, Resource, new_key
from manifest_fixups._model.runner import run_in_place
from manifest_fixups._model.selector import FIELD_NAMES, Selector, SelectorFields
from manifest_fixups._model.typed_resource import TypedResource
from manifest_fixups.kube import CRD, NAMESPACE

if TYPE_CHECKING:
    from manifest_fixups._model.index import Index
if sys.version_info >= (3, 11):
    from typing import Unpack
else:
    from typing_extensions import Unpack


Predicate = Callable[[Resource], bool]


class Manifest:
    """The objects of a stream, in order. `resources` are Resources or plain data to start with."""

    def __init__(self, resources: Iterable[Resource | Mapping[str, JsonValue]] = ()) -> None:
        # They are kept by key, so that removing one takes constant time.
        self._resources: OrderedDict[int, Resource] = OrderedDict()
        self._journal = Journal()
        self._tail = ""  # empty documents and comments after the last object
        # How to write the stream back exactly, while it still has these documents.
        self._as_read: tuple[list[object], Callable[[str], str]] | None = None
        self._index: Index | None = None
        self._changed: set[int] = set()  # the objects whose header the index has yet to see
        # The harness sets this to its chart's templates, and a misspelt selection then fails.
        self._templates: Sequence[str] | None = None
        for resource in resources:
            self.add(resource)

    def __iter__(self) -> Iterator[Resource]:
        """Iterate over the resources. It is safe to add and remove some meanwhile."""
        return iter(list(self._resources.values()))

    def __len__(self) -> int:
        return len(self._resources)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Manifest) else NotImplemented

    def __repr__(self) -> str:
        return f"<Manifest of {len(self)} objects>"

    def __copy__(self) -> Manifest:
        return self.copy()

    @property
    def warnings(self) -> tuple[FixupWarning, ...]:
        """The warnings from reading the stream, and from every transform since."""
        return tuple(dict.fromkeys(self._journal.warnings))

    @property
    def changes(self) -> tuple[Change, ...]:
        """What `apply(..., explain=True)` recorded."""
        return tuple(self._journal.changes)

    @overload
    def select(
        self, where: type[Model], /, **fields: Unpack[SelectorFields]
    ) -> list[TypedResource[Model]]: ...
    @overload
    def select(
        self, where: Predicate | None = None, /, **fields: Unpack[SelectorFields]
    ) -> list[Resource]: ...
    def select(self, where: Any = None, /, **fields: Unpack[SelectorFields]) -> list[Any]:
        """Return the objects that match `where` and a Selector's `fields`.

        `where` is any predicate, or a model, which selects its kind.
        """
        if isinstance(where, type):
            return _as_models(self.select(**_kind_fields(where) | fields), where)
        if where is not None and not callable(where):
            raise TypeError(f"select by keyword, as in kind={where!r}, or with a predicate")
        if unknown := fields.keys() - FIELD_NAMES:
            raise TypeError(f"select takes {', '.join(FIELD_NAMES)}, not {min(unknown)!r}")
        selector = Selector(**fields)
        candidates = self._candidates(where if isinstance(where, Selector) else selector)
        found = [r for r in candidates if selector(r) and (where is None or where(r))]
        if found:
            return found
        selector = where.replace(**fields) if isinstance(where, Selector) else selector
        if self._templates is not None and self._journal.running is None:
            from manifest_fixups._model.misses import refuse_misspelt

            refuse_misspelt(selector, list(self), self._templates)
        return NoMatch(selector, self)

    @overload
    def one(
        self, where: type[Model], /, **fields: Unpack[SelectorFields]
    ) -> TypedResource[Model]: ...
    @overload
    def one(
        self, where: Predicate | None = None, /, **fields: Unpack[SelectorFields]
    ) -> Resource: ...
    def one(self, where: Any = None, /, **fields: Unpack[SelectorFields]) -> Resource:
        """Return the only match of `where` and `fields`. None or several is a SelectionError."""
        if isinstance(where, type):
            return TypedResource(self.one(**_kind_fields(where) | fields), where)
        found: list[Resource] = self.select(where, **fields)
        if len(found) == 1:
            return found[0]
        selector = where.replace(**fields) if isinstance(where, Selector) else Selector(**fields)
        if found:
            listed = ", ".join(r._with_namespace() for r in found[:10])
            raise SelectionError(f"{len(found)} objects match {selector}, not one: {listed}")
        if where is not None and not isinstance(where, Selector):
            raise SelectionError(f"nothing matches {selector} and the predicate")
        from manifest_fixups._model.misses import nothing_matches

        raise SelectionError(nothing_matches(selector, self))

    def pods(
        self, where: Predicate | None = None, /, **fields: Unpack[SelectorFields]
    ) -> list[Pod]:
        """Return the pods of the objects that match `where` and `fields`, of custom kinds too."""
        holders = (r for r in self.select(where, **fields) if kube.may_hold_pods(r.group_kind))
        return [Pod(r, path) for r in holders for path in kube.pod_spec_paths(r.read())]

    @overload
    def add(self, resource: Model, *, index: int | None = None) -> TypedResource[Model]: ...
    @overload
    def add(
        self, resource: Resource | Mapping[str, JsonValue], *, index: int | None = None
    ) -> Resource: ...
    @overload
    def add(self, resource: Any, *more: Any, index: int | None = None) -> Any: ...
    def add(self, resource: Any, *more: Any, index: int | None = None) -> Any:
        """Add a `resource`, plain data or a model, at `index` or by default at the end.

        One that belongs to a manifest is copied. A model is checked as an edit is, and is returned
        as a TypedResource. With `more` objects, or with a Manifest or a list, a list is returned.
        """
        if not more and type(resource) is Resource:
            return self._add(resource, index)
        given = [resource, *more]
        flat = [
            one for g in given for one in (g if isinstance(g, (Manifest, list, tuple)) else [g])
        ]
        # All are checked before any is added.
        crds = (
            [*self._definitions(), *(one for one in flat if isinstance(one, Resource))]
            if any(map(_is_a_model, flat))
            else []
        )
        resources = [_as_resource(one, crds) for one in flat]
        start = index if index is None or index >= 0 else max(0, len(self) + index)
        added = [
            _viewed_as(self._add(new, None if start is None else start + offset), one)
            for offset, (one, new) in enumerate(zip(flat, resources, strict=True))
        ]
        return added if more or isinstance(resource, (Manifest, list, tuple)) else added[0]

    def _add(self, resource: Resource, index: int | None) -> Resource:
        if resource._owner is not None:
            resource = resource.copy()
        while resource.key in self._resources:  # A copy joins its original.
            resource._key = new_key()
        resource._owner = self
        self._journal.additions += 1
        if index is None or index == 0 or index >= len(self):
            self._resources[resource.key] = resource
            if index == 0:
                self._resources.move_to_end(resource.key, last=False)
            if self._index:
                self._index.add(resource, at_front=index == 0)
        else:
            resources = list(self)
            resources.insert(index, resource)
            self._arrange(resources)
        return resource

    def remove(self, *resources: Resource) -> None:
        """Take these `resources` out."""
        for resource in resources:
            if resource._owner is not self:
                raise resource._locate(
                    SelectionError("cannot be removed: it is not in this manifest")
                )
            del self._resources[resource.key]
            resource._owner = None

    def sort(self, key: Callable[[Resource], Any]) -> None:
        """Sort the objects in place by `key`. Those with equal keys keep their order."""
        self._arrange(sorted(self._resources.values(), key=key))

    def copy(self) -> Manifest:
        """Return an independent copy. It is cheap, because text is shared until it changes."""
        copy = Manifest()
        for resource in map(Resource.copy, self._resources.values()):
            resource._owner = copy
            copy._resources[resource.key] = resource
        journal = self._journal
        copy._journal = Journal(
            list(journal.warnings), list(journal.changes), values=journal.values
        )
        copy._tail, copy._as_read, copy._templates = self._tail, self._as_read, self._templates
        return copy

    def stages(self) -> tuple[Manifest, Manifest]:
        """Split it into the Namespaces and CRDs, and the rest. Never prune against one half."""
        definitions, rest = self.copy(), self.copy()
        kinds = (NAMESPACE, CRD)
        definitions.remove(*(r for r in definitions if r.group_kind not in kinds))
        definitions._tail = ""
        rest.remove(*(r for r in rest if r.group_kind in kinds))
        return definitions, rest

    def warn(self, message: str, resource: Resource | None = None) -> None:
        """Add a warning from a transform, about a `resource` if one is given.

        Keep the values of the object's body out of the `message`.
        """
        origin, name = (Origin(), None) if resource is None else (resource.origin, str(resource))
        warning = FixupWarning(message, origin.file, origin.line, name, self._journal.running)
        self._journal.warnings.append(warning)

    def note(self, resource: Resource, reason: str) -> None:
        """Record for `--explain` the `reason` for what a transform did to a `resource`."""
        if self._journal.notes is not None:
            self._journal.notes.setdefault(resource.key, []).append(reason)

    def apply(self, *transforms: Transform, explain: bool = False) -> Manifest:
        """Run `transforms` in turn on a copy, and return it. With `explain`, fill its `changes`."""
        result = self.copy()
        run_in_place(result, transforms, explain)
        return result

    def _definitions(self) -> list[Resource]:
        return self._candidates(_CRDS)

    def _take_note_of(self, resource: Resource) -> None:
        """Remember the object that was read last, which is the one to name if a transform fails."""
        self._journal.at_hand = resource

    def _arrange(self, resources: list[Resource]) -> None:
        self._resources = OrderedDict((resource.key, resource) for resource in resources)
        self._index = None

    def _candidates(self, selector: Selector) -> list[Resource]:
        if not (lookups := selector._lookups):
            return list(self)
        if not self._index:
            from manifest_fixups._model.index import Index

            self._index = Index(self._resources, self._changed)
        return self._index.candidates(lookups)


Transform = Callable[[Manifest], None]
_CRDS = Selector(kind=CRD[1])


class NoMatch(list[Resource]):
    """An empty selection, which can tell an assertion what came closest."""

    def __init__(self, selector: Selector, among: Manifest) -> None:
        self.selector, self.among = selector, among


def _kind_fields(model: type) -> SelectorFields:
    from manifest_fixups._model.typed.loading import kind_of

    if not (found := kind_of(model)):
        problem = f"{model.__name__} does not say which kind it is"
        raise TypeError(f"{problem}; select with kind=, or give its field `kind` a default")
    api_version, kind = found
    return {"kind": kind, "group": api_version and api_version.rpartition("/")[0]}


def _as_models(found: list[Resource], model: type[Any]) -> list[Any]:
    return [TypedResource(resource, model) for resource in found] if found else found


def _is_a_model(given: object) -> bool:
    return not isinstance(given, (Resource, Mapping))


def _as_resource(given: Any, crds: list[Resource]) -> Resource:
    if isinstance(given, Resource):
        return given._viewed if isinstance(given, TypedResource) else given
    if isinstance(given, Mapping):
        return Resource.from_dict(given)
    from manifest_fixups._model.typed.write_back import body_of

    return Resource.from_dict(
        body_of(given, lambda body: Resource.from_dict(body)._definition(crds))
    )


def _viewed_as(resource: Resource, given: Any) -> Resource:
    if isinstance(given, TypedResource):
        return TypedResource(resource, given.model())
    return TypedResource(resource, type(given)) if hasattr(given, "model_dump") else resource


def as_manifest(resources: Iterable[Resource]) -> Manifest:
    """Return a manifest as it is, or a new manifest with copies of a selection."""
    return resources if isinstance(resources, Manifest) else Manifest(r.copy() for r in resources)
