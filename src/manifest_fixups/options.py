"""Helps a step to declare and check its options."""

import os
from collections.abc import Iterable
from typing import Annotated, TypeAlias

from manifest_fixups._errors import ConfigError
from manifest_fixups._typos import nearest

__all__ = ["FilePath", "RunNamespace", "as_tuple", "require_choice", "suggestion"]

# In fixups.yaml such an option is relative to the file, and under Argo CD it may not leave the
# repository.
FilePath: TypeAlias = Annotated[str | os.PathLike[str], "a path relative to fixups.yaml"]
# In fixups.yaml such an option is no key. It receives the default namespace of the run.
RunNamespace: TypeAlias = Annotated[str | None, "the default namespace of the run"]


def require_choice(what: str, value: object, choices: tuple[str, ...]) -> None:
    """Raise ConfigError unless `value` is one of `choices`. `what` names the option."""
    if value not in choices:
        raise ConfigError(f"{what} must be one of {', '.join(choices)}, not {value!r}")


def as_tuple(names: str | Iterable[str]) -> tuple[str, ...]:
    """Return `names` as a tuple. A single string counts as one name, and not as its letters."""
    return (names,) if isinstance(names, str) else tuple(names)


def suggestion(name: str, valid: Iterable[str]) -> str:
    """Return the end of a message about an unknown `name`: the nearest of `valid`, or all."""

    names = sorted(valid)
    if close := nearest(name, names):
        return f"did you mean {close!r}?"
    return f"the choices are {', '.join(names)}"
