"""Reads the YAML that configures an app as Argo CD and Helm do, for whom a key may be repeated."""

from manifest_fixups._data import JsonValue
from manifest_fixups._errors import ConfigError, InputError
from manifest_fixups._model.files import parts_of, read_text


def value_in(text: str, name: str) -> JsonValue:
    """That of the first document, or None. `name` stands for the text in a message."""
    try:
        return next((value for value, _, _ in parts_of(text, may_repeat=True)), None)
    except ConfigError as error:
        raise InputError(error.message, file=name, line=error.line) from None


def value_of(path: str) -> JsonValue:
    return value_in(read_text(path), path)
