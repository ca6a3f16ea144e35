"""Errors and warnings. Neither quotes a value from a document's body: it may be a secret."""

from __future__ import annotations

from manifest_fixups._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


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
        return located_text(self.file, self.line, self.resource, self.transform, self.message)


class FixupError(_Located, Exception):
    """The base of every error, with the file, line, object and transform where known."""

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


class FixupWarning(_Located, Record):
    """Something suspect that did not stop the run. It is data, and never raised."""

    message: str
    file: str | None = None
    line: int | None = None
    resource: str | None = None
    transform: str | None = None


def require_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ConfigError(f"{what} must be one of {', '.join(choices)}, not {value!r}")


def as_tuple(names: str | Iterable[str]) -> tuple[str, ...]:
    """One string where several may be given is one name, not its letters."""
    return (names,) if isinstance(names, str) else tuple(names)


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    names = sorted(valid)
    if close := get_close_matches(name, names, n=1):
        return f"did you mean {close[0]!r}?"
    return f"the choices are {', '.join(names)}"
