"""How a field of Settings declares its help, and where it is offered."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

Default = TypeVar("Default")

FIXING = ("", "helmfile")  # These commands run the steps. The filter has no name.
SAME_DEFAULT = object()


class Offer(NamedTuple):
    """Where an option can be given. Its names follow from the field's, unless they are set here."""

    help: str
    section: str
    commands: tuple[str, ...] = FIXING
    key: bool = True  # A file in an app's repository must not set what could do harm.
    parameter: bool | str = True
    plugin_default: object = SAME_DEFAULT
    flag: str = ""
    short_flag: str = ""
    metavar: str | None = None
    needs: str = ""  # Without this other field the flag would do nothing, which is an error.


class Option(NamedTuple):
    """A field and its offer, under each of its names."""

    name: str
    annotation: Any
    default: object
    offer: Offer

    @property
    def value_type(self) -> object:
        """The annotation without its `| None`."""
        arguments = get_args(self.annotation)
        return arguments[0] if type(None) in arguments else self.annotation

    @property
    def shape(self) -> object:
        """The option's outermost type, such as bool, str, Literal, Sequence or Mapping."""
        return get_origin(self.value_type) or self.value_type

    @property
    def flag(self) -> str:
        return self.offer.flag or "--" + self.name.replace("_", "-")

    @property
    def key(self) -> str:
        first, *rest = self.name.split("_")
        return first + "".join(word.capitalize() for word in rest)

    @property
    def parameter(self) -> str | None:
        given = self.offer.parameter
        return self.name.replace("_", "-") if given is True else given or None

    @property
    def plugin_default(self) -> object:
        given = self.offer.plugin_default
        return self.default if given is SAME_DEFAULT else given


def option(default: Default, offer: Offer) -> Default:
    """Declare a field of Settings, with its default and where it is offered."""
    return dataclasses.field(default=default, metadata={"offer": offer})


def options_of(settings: type[Any]) -> Iterator[Option]:
    for field in dataclasses.fields(settings):
        if offer := field.metadata.get("offer"):
            yield Option(field.name, field.type, field.default, offer)
