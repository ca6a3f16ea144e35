"""Events with positions, from libyaml, or from ruamel.yaml where PyYAML has no C extension."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from yaml import events
from yaml.error import MarkedYAMLError

Event: TypeAlias = Any
NextEvent: TypeAlias = Callable[[], Event]

libyaml: Any
try:
    import yaml._yaml as libyaml
except ImportError:
    libyaml = None


def open_events(text: str) -> NextEvent:
    """A function that returns the next event each time, and None after the last."""
    if libyaml:
        return libyaml.CParser(text).get_event  # type: ignore[no-any-return]
    remaining = _ruamel_events(text)
    return lambda: next(remaining, None)


def check_syntax(text: str | bytes) -> int:
    """The number of events, or `yaml.YAMLError`. libyaml builds no objects for this."""
    if libyaml:
        return libyaml.CParser(text).raw_parse()  # type: ignore[no-any-return]
    return sum(1 for _ in _ruamel_events(text))


def _ruamel_events(text: str | bytes) -> Iterator[Event]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        for event in YAML(typ="safe", pure=True).parse(text):
            translated = object.__new__(getattr(events, type(event).__name__))
            for name in ("start_mark", "end_mark", "anchor", "tag", "value", "style", "flow_style"):
                setattr(translated, name, getattr(event, name, None))
            yield translated
    except YAMLError as error:
        # ruamel's own wording quotes the text, which may be a secret.
        mark = getattr(error, "problem_mark", None)
        raise MarkedYAMLError(problem="cannot be parsed", problem_mark=mark) from None
