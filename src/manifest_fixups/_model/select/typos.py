"""Tells a misspelt selector from one that merely has nothing to match in this stream."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from manifest_fixups._errors import SelectionError
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.select.selector import Selector
from manifest_fixups._typos import meant_by
from manifest_fixups.kube import BUILT_IN_NAMESPACES
from manifest_fixups.kube._api.scope_tables import known_kinds
from manifest_fixups.kube._apply.turns import HOOK_NAMES
from manifest_fixups.options import suggestion

_TEXT_FIELDS = ("group", "kind", "name", "namespace", "hook", "release", "source")


def first_typo(selector: Selector, resources: Iterable[Resource], is_a_miss: bool) -> str | None:
    """What to say of a word that no object has, but that is one slip from a word that exists.

    Of a selector that is no miss, only lists are looked at, since they can hide such a word.
    """
    for field, words in _words_of(selector):
        if not is_a_miss and len(words) == 1:
            continue
        present = {word for each in resources for word in _present(field, each)}
        for word in sorted(set(words) - present - _vocabulary(field)):
            candidates = sorted(present | _vocabulary(field))
            if meant := meant_by(word, candidates):
                return f"no object has the {field.rstrip('s')} {word!r}; did you mean {meant!r}?"
    return None


def cannot_be_misspelt(selector: Selector, resources: Collection[Resource]) -> bool:
    """Whether it misses for a reason that is no typo, as `kind: Secret` does without Secrets."""
    given = dict(_words_of(selector))
    known = [field for field, words in given.items() if _vocabulary(field).issuperset(words)]
    if not known:
        return False
    return not any(map(Selector(**{field: given[field] for field in known}), resources))


def _words_of(selector: Selector) -> Iterator[tuple[str, list[str]]]:
    for field in _TEXT_FIELDS:
        wanted = getattr(selector, field)
        patterns = wanted if isinstance(wanted, (list, tuple)) else [wanted]
        words = [each for each in patterns if isinstance(each, str) and not set(each) & set("*?[")]
        if words:
            yield field, words
    for field, pairs in selector._lookups:
        if field in ("labels", "annotations"):
            yield field, ["{}={}".format(*pair) for pair in pairs]  # type: ignore[misc]


def _present(field: str, resource: Resource) -> Iterable[str]:
    if field in ("labels", "annotations"):
        return map("=".join, getattr(resource, field).items())
    if field == "hook":
        return resource.hooks
    return [getattr(resource.origin if field in ("release", "source") else resource, field) or ""]


def _vocabulary(field: str) -> frozenset[str]:
    """The words that mean something in any stream."""
    if field == "kind":
        return known_kinds()
    return {"namespace": BUILT_IN_NAMESPACES, "hook": HOOK_NAMES}.get(field, frozenset())


def refuse_misspelt(
    selector: Selector, resources: list[Resource], templates: Sequence[str]
) -> None:
    """In a test, a selection that is empty for a slip would pass for a feature that is off."""
    if selector.kind and (typo := first_typo(Selector(kind=selector.kind), resources, True)):
        raise SelectionError(typo)
    known = {*templates, *(each.origin.source for each in resources if each.origin.source)}
    wanted = selector.source if isinstance(selector.source, (list, tuple)) else [selector.source]
    for glob in (each for each in wanted if templates and isinstance(each, str)):
        if not any(fnmatchcase(each, glob) for each in known):
            raise SelectionError(f"the chart has no template {glob!r}; {suggestion(glob, known)}")
