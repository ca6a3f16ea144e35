"""The `with` block of `Resource.edit`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from manifest_fixups._data import JsonObject, JsonValue, copy
from manifest_fixups._errors import FixupError
from manifest_fixups._yaml.document import Document
from manifest_fixups._yaml.given_data import plain_change

if TYPE_CHECKING:
    from pydantic import BaseModel


class _Editable(Protocol):
    """What an edit needs of a Resource, which imports this module."""

    _document: Document
    _editing: bool

    def _be_noted(self) -> None: ...
    def _definition(self, crds: Any) -> JsonObject | None: ...
    def _locate(self, error: FixupError) -> FixupError: ...
    def _refuse_while_editing(self) -> None: ...
    def _replace_document(self, document: Document) -> None: ...


class Edit:
    def __init__(self, resource: _Editable, model: type[BaseModel] | None, crds: object) -> None:
        self._resource, self._model, self._crds = resource, model, crds

    def __enter__(self) -> Any:
        from manifest_fixups._yaml.layout import Layout

        resource = self._resource
        resource._refuse_while_editing()
        resource._be_noted()
        try:
            self._layout = Layout(resource._document.text)
            if self._model is None:
                self._body = copy(self._layout.value)
            else:
                from manifest_fixups._model.typed.loading import load_model

                self._body = load_model(self._model, self._layout.value)
        except FixupError as error:
            raise resource._locate(error) from None
        resource._editing = True
        return self._body

    def __exit__(self, _: object, raised: BaseException | None, __: object) -> None:
        resource = self._resource
        resource._editing = False
        try:
            if raised is None:
                new = plain_change(self._layout.value, self._result())
                resource._replace_document(resource._document.with_value(self._layout, new))
                return
            resource._be_noted()
            if self._model is not None:
                from manifest_fixups._model.typed.error_paths import refuse_without_values

                refuse_without_values(raised)
        except FixupError as error:
            raise resource._locate(error) from None

    def _result(self) -> JsonValue:
        if self._model is None:
            return self._body
        from manifest_fixups._model.typed.write_back import edited

        return edited(
            self._body, self._layout.value, lambda: self._resource._definition(self._crds)
        )
