"""Errors and warnings. Neither quotes a value from a document's body: it may be a secret."""

from __future__ import annotations

from dataclasses import dataclass

from manifest_fixups._replaceable import Replaceable
from manifest_fixups._text import harmless_lines, one_line


def located_text(file: str | None, line: int | None, *parts: str | None) -> str:
    place = file
    if line:
        place = f"{file}:{line}" if file else f"line {line}"
    return ": ".join(filter(None, (place, *parts)))


class _Located:
    message: str
    file: str | None
    line: int | None
    resource: str | None
    transform: str | None

    def __str__(self) -> str:
        return one_line(self._as_written())

    def _as_written(self) -> str:
        return located_text(self.file, self.line, self.resource, self.transform, self.message)


class FixupError(_Located, Exception):
    """The base of every error.

    Beside its `message`, it has the `file`, `line`, `resource` and `transform` where they are
    known.
    """

    def __init__(
        self,
        message: str,
        *,
        file: str | None = None,
        line: int | None = None,
        resource: str | None = None,
        transform: str | None = None,
    ) -> None:
        Exception.__init__(self, message)
        self.message = message
        self.file = file
        self.line = line
        self.resource = resource
        self.transform = transform


class InputError(FixupError):
    """A stream cannot be read as Kubernetes objects."""


class OutputError(FixupError):
    """The result cannot be written."""


class ConfigError(FixupError, ValueError):
    """A flag, an argument or a configuration file is wrong."""

    def __str__(self) -> str:
        return harmless_lines(self._as_written())  # It may end in the command's help.


class SelectionError(FixupError, LookupError):
    """A selector matched no object, or several where one was wanted."""


class EditError(FixupError):
    """A change cannot be made to an object."""


class ModelError(FixupError):
    """An object does not fit its typed model, or has none."""


class TransformError(FixupError):
    """A transform failed."""


class RenderError(FixupError):
    """Helm, helmfile, kustomize or another program failed."""

    def __str__(self) -> str:
        return harmless_lines(self._as_written())  # It ends in the program's own message.


@dataclass(frozen=True)
class FixupWarning(_Located, Replaceable):
    """Something suspect that did not stop the run. It is data, and is never raised.

    Beside its `message`, it has the `file`, `line`, `resource` and `transform` where they are
    known.
    """

    message: str
    file: str | None = None
    line: int | None = None
    resource: str | None = None
    transform: str | None = None
