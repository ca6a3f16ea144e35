"""An object that was selected by its model."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from manifest_fixups._model.resource import Model, Resource

if TYPE_CHECKING:
    from pydantic import BaseModel

Other = TypeVar("Other", bound="BaseModel")


class TypedResource(Resource, Generic[Model]):
    """What `select` and `one` give for a `model`: a view of the `resource` itself.

    Its `typed()` and `edit()` use that model, and so a type checker knows what they give.
    """

    __slots__ = ("_model", "_viewed")
    _model: type[Model]
    _viewed: Resource

    def __init__(self, resource: Resource, model: type[Model]) -> None:
        object.__setattr__(self, "_viewed", resource)
        object.__setattr__(self, "_model", model)

    # Hidden from type checkers, which would take any name for an attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in Resource.__slots__:
                raise AttributeError(f"a Resource has no attribute {name!r}; see typed()")
            return getattr(self._viewed, name)

        def __setattr__(self, name, value):
            setattr(self._viewed, name, value)

        def __reduce__(self):
            return TypedResource, (self._viewed, self._model)

    def model(self, *, crds: Iterable[Resource] = ()) -> type[Model]:
        """Return the model that selected the object, whatever the `crds` are."""
        return self._model

    @overload
    def typed(self, *, crds: Iterable[Resource] = ()) -> Model: ...
    @overload
    def typed(self, model: type[Other], *, crds: Iterable[Resource] = ()) -> Other: ...
    def typed(self, model: type[Other] | None = None, *, crds: Iterable[Resource] = ()) -> Any:
        """Return a copy as its own model, or as another `model`. It needs no `crds`."""
        return self._viewed.typed(model or self._model)

    @overload  # type: ignore[override]
    def edit(self, *, crds: Iterable[Resource] = ()) -> AbstractContextManager[Model]: ...
    @overload
    def edit(
        self, model: type[Other], *, crds: Iterable[Resource] = ()
    ) -> AbstractContextManager[Other]: ...
    def edit(
        self, model: type[Other] | None = None, *, crds: Iterable[Resource] = ()
    ) -> AbstractContextManager[Any]:
        """Edit it as `Resource.edit` does with `crds`, but by default as its own `model`."""
        return self._viewed.edit(model or self._model, crds=crds)
