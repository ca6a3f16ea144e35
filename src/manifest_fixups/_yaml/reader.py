"""Builds plain data from events, with kubectl's rules for duplicates, aliases and merge keys."""

from __future__ import annotations

from sys import intern

from yaml.error import YAMLError
from yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    StreamEndEvent,
)

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._errors import InputError
from manifest_fixups._yaml.parser import (
    MAX_ALIAS_NODES,
    MAX_ALIAS_NODES_PER_CHARACTER,
    MAX_DEPTH,
    TEMPLATE,
    TOO_DEEP,
    Event,
    NextEvent,
    open_events,
    second_document,
    syntax_error,
)
from manifest_fixups._yaml.scalars import NUMBER_STARTS, WORDS, read_key, read_value

_UNFINISHED = object()


def read(text: str) -> JsonValue:
    """Return the value of one document."""
    return Reader(text).document()


def is_merge_key(event: Event) -> bool:
    if type(event) is not ScalarEvent or event.value != "<<":
        return False
    return event.tag in ("!", "tag:yaml.org,2002:merge") or not (event.tag or event.style)


def refusal(message: str, event: Event) -> InputError:
    return InputError(message, line=event.start_mark.line + 1)


class Reader:
    """Reads one document's events, and remembers what an edit must not disturb."""

    def __init__(self, text: str, next_event: NextEvent | None = None) -> None:
        self.text = text
        self.next_event = next_event or open_events(text)
        self.first_line = 1
        self.duplicates: list[tuple[str, int]] = []  # key and line
        self.aliases: list[tuple[Event, Event, JsonValue]] = []  # the alias, its anchor, the value
        self.merged: dict[Event, set[str]] = {}  # by merge key, the keys that it brings
        self._anchors: dict[str, tuple[Event, JsonValue]] = {}
        self.expanded = 0

    def root(self) -> Event:
        """Return the first event of the content, or None where there are only comments."""
        self.next_event()
        if type(self.next_event()) is StreamEndEvent:
            return None
        event = self.next_event()
        self.first_line = event.start_mark.line + 1
        return event

    def document(self) -> JsonValue:
        try:
            if (root := self.root()) is None:
                return None
            value = self.value(root, 0)
            self.next_event()
            following = self.next_event()
        except (YAMLError, UnicodeError) as error:
            raise syntax_error(self.text, error) from None
        if type(following) is not StreamEndEvent:
            raise second_document(following.start_mark.line + 1)
        return value

    def value(self, event: Event, depth: int) -> JsonValue:
        """Return the value of the node that starts with this event."""
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, depth)
        if anchor := event.anchor:
            self._anchors[anchor] = (event, _UNFINISHED)
        if kind is ScalarEvent:
            try:
                value = read_value(event.value, event.tag, not event.style)
            except ValueError as error:
                raise refusal(str(error), event) from None
        elif depth >= MAX_DEPTH:
            raise refusal(TOO_DEEP, event)
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self.next_event()) is not SequenceEndEvent:
                value.append(self.value(item, depth + 1))
        if anchor and self._anchors[anchor][0] is event:
            self._anchors[anchor] = (event, value)
        return value

    def key(self, event: Event) -> str:
        if type(event) is AliasEvent:
            self._alias(event, 0)
            event = self.aliases[-1][1]
        elif type(event) is ScalarEvent and event.anchor:
            self.value(event, 0)
        if type(event) is not ScalarEvent:
            line = self.text.split("\n")[event.start_mark.line :][:1]
            cause = TEMPLATE if "{{" in "".join(line) else "keys must be scalars"
            raise refusal(f"a mapping or list is used as a key: {cause}", event)
        try:
            return read_key(event.value, event.tag, not event.style)
        except ValueError as error:
            raise refusal(str(error), event) from None

    def _mapping(self, depth: int) -> JsonObject:
        # Most time is spent in this loop, so the commonest case, a bare string, is inlined.
        next_event = self.next_event
        result: JsonObject = {}
        inherited: set[str] | None = None
        while (kind := type(event := next_event())) is not MappingEndEvent:
            if (
                kind is ScalarEvent
                and (key := event.value) not in WORDS
                and key[0] not in NUMBER_STARTS
                and key != "<<"
                and not (event.tag or event.anchor)
            ):
                key = intern(key)
            elif is_merge_key(event):
                merged = self._merge(event, depth)
                inherited = inherited or set()
                inherited.update(name for name in merged if name not in result)
                result.update(merged)  # kubectl lets a merge override the keys above it
                continue
            else:
                key = self.key(event)
            if key in result and not (inherited and key in inherited):
                self.duplicates.append((key, event.start_mark.line + 1))
            event = next_event()
            if (
                type(event) is ScalarEvent
                and (
                    ((text := event.value) not in WORDS and text[0] not in NUMBER_STARTS)
                    or event.style
                )
                and not (event.tag or event.anchor)
            ):
                result[key] = text
            elif type(event) is MappingStartEvent and not event.anchor and depth < MAX_DEPTH:
                result[key] = self._mapping(depth + 1)
            else:
                result[key] = self.value(event, depth)
        return result

    def _merge(self, key: Event, depth: int) -> JsonObject:
        value = self.value(self.next_event(), depth)
        merged: JsonObject = {}
        for source in value if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                raise refusal("'<<' takes a mapping or a list of mappings", key)
            for name, item in source.items():
                merged.setdefault(name, item)
        self.merged[key] = set(merged)
        return merged

    def _alias(self, event: Event, depth: int) -> JsonValue:
        if event.anchor not in self._anchors:
            problem = "an alias has no anchor in its document; quote a value that starts with '*'"
            raise refusal(problem, event)
        anchor, value = self._anchors[event.anchor]
        if value is _UNFINISHED:
            raise refusal("a recursive alias: it stands inside its own anchor", event)
        self.aliases.append((event, anchor, value))
        limit = min(MAX_ALIAS_NODES, MAX_ALIAS_NODES_PER_CHARACTER * len(self.text))
        return self._expand(value, depth, limit, event)

    def _expand(self, value: JsonValue, depth: int, limit: int, alias: Event) -> JsonValue:
        """Return a copy of an anchor's value, so that a change to one use reaches no other."""
        self.expanded += 1 + (len(value) // 64 if type(value) is str else 0)
        if self.expanded > limit:
            raise refusal(f"aliases expand past this document's limit of {limit} nodes", alias)
        if type(value) not in (dict, list):
            return value
        if depth >= MAX_DEPTH:
            raise refusal(TOO_DEEP, alias)
        if type(value) is list:
            return [self._expand(item, depth + 1, limit, alias) for item in value]
        return {key: self._expand(item, depth + 1, limit, alias) for key, item in value.items()}
