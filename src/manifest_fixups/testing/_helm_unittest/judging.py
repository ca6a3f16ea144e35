"""Runs one test: selects the documents of each assertion, and says how they fail it."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import unified_diff
from functools import partial

from manifest_fixups._data import ABSENT, JsonObject, JsonValue, mapping_at, same
from manifest_fixups._errors import ConfigError, SelectionError
from manifest_fixups.kube._api.patterns import go_pattern
from manifest_fixups.options import suggestion
from manifest_fixups.testing._helm_unittest.assertions import ASSERTIONS, Observed, Subject
from manifest_fixups.testing._helm_unittest.paths import values_at_path
from manifest_fixups.testing._helm_unittest.rendering import Rendered, template_path
from manifest_fixups.testing._helm_unittest.snapshots import Snapshots, as_yaml
from manifest_fixups.testing._helm_unittest.suites import SELECTING, Case, require_keys
from manifest_fixups.testing._template_texts import TemplateError

_KEYS = SELECTING | {"not": bool} | dict.fromkeys(ASSERTIONS, dict)
# Of a snapshot that is longer, a failure shows only what differs.
_MOST_LINES = 20
_Documents = dict[str, list[JsonObject]]


@dataclass(frozen=True)
class Trial:
    """A test, whose suite is in these `subcharts`, and what has been `rendered` for it.

    `warn` takes a line of the suite, and words on why the assertion there checks less than it says.
    """

    case: Case
    subcharts: tuple[str, ...]
    rendered: Rendered
    snapshots: Snapshots
    warn: Callable[[int, str], None]

    def failures(self) -> Iterator[tuple[int, str]]:
        """Yield the line of each assertion that fails, with the reason."""
        for written in filter(None, self.case.test["asserts"]):
            line = getattr(written, "line", self.case.test.line)
            try:
                yield from ((line, words) for words in self._judge(mapping_at(written), line))
            except (ConfigError, SelectionError) as error:
                yield line, error.message

    def _judge(self, written: JsonObject, line: int) -> Iterator[str]:
        require_keys(written, _KEYS, self.case.file)
        if len(names := [key for key in written if key in ASSERTIONS]) != 1:
            raise ConfigError("an assertion needs exactly one type, such as `equal`")
        (plain, sort, is_opposite), warn = ASSERTIONS[names[0]], partial(self.warn, line)
        is_negated = is_opposite != bool(written.get("not"))
        given = _parameters(mapping_at(written, names[0]), sort.parameters.split(), warn)
        title = f"{'not ' * bool(written.get('not'))}{names[0]}"
        templates, failure = self._templates(written), self.rendered.failure
        if plain == "failedTemplate":
            if _has_failed_so(failure, given, templates) == is_negated:
                yield _described(title, given, failure.message if failure else "no failure")
            return
        if failure:
            raise SelectionError(f"the chart does not render: {failure.message}")
        for template, documents in sorted(self._selected(written, templates).items()):
            count = len(self.rendered.documents.get(template, ()))
            observed = list(sort.observe(Subject(given, documents, count, self.snapshots, warn)))
            if not observed and is_negated != plain.startswith("matchSnapshot"):
                warn(f"{title} cannot fail, since {template or 'its selector'} gives no document")
            elif not observed:
                yield _described(f"{title}, in {template}", given, "no document")
            for one in (one for one in observed if one.holds in (None, is_negated)):
                if plain == "greaterOrEqual" and one.holds:
                    warn(f"{title} cannot fail in helm-unittest, and does not hold")
                else:
                    yield _described(f"{title}, in {template}", given, one)

    def _templates(self, written: JsonObject) -> list[str] | None:
        """Return the templates that an assertion is about, or None for all that are rendered."""
        test = self.case.test
        of_suite = list(map(str, self.case.suite.get("templates") or ()))
        named = [written["template"]] if written.get("template") else test.get("templates")
        named = named or ([test["template"]] if test.get("template") else [])
        named = named or ([] if any("*" in name for name in of_suite) else of_suite)
        if self.rendered.is_one_stream or not named:
            return None
        return [template_path(str(name), self.subcharts) for name in named]

    def _selected(self, written: JsonObject, templates: list[str] | None) -> _Documents:
        rendered, test = self.rendered.documents, self.case.test
        if missing := [name for name in templates or () if name not in rendered]:
            problem = f"there is no template {missing[0]}, or the suite's `templates` leave it out"
            raise SelectionError(f"{problem}; {suggestion(missing[0], rendered)}")
        documents = {name: rendered[name] for name in templates or rendered}
        selector = written.get("documentSelector") or test.get("documentSelector")
        if selector and selector.get("path"):
            found = _by_selector(documents, selector)
            # Only the selector of a whole test lets its assertions be passed over.
            is_optional = mapping_at(test, "documentSelector").get("skipEmptyTemplates")
            return found or ({} if is_optional else {"": []})
        indexes = (part.get("documentIndex") for part in (test, written))
        if (index := next((index for index in indexes if index is not None), -1)) < 0:
            return documents or {"": []}
        if short := [name for name, listed in documents.items() if index >= len(listed)]:
            raise SelectionError(f"{short[0]} has no document with the index {index}")
        return {name: [listed[index]] for name, listed in documents.items()}


def _parameters(written: JsonObject, known: list[str], warn: Callable[[str], None]) -> JsonObject:
    """Return an assertion's parameters by their proper names, which may be written in any case."""
    names = {name.lower(): name for name in known}
    for key in (key for key in written if str(key).lower() not in names):
        warn(f"helm-unittest passes over the parameter {key!r}, so that is not checked")
    return {names[key.lower()]: v for key, v in written.items() if str(key).lower() in names}


def _by_selector(documents: _Documents, selector: JsonObject) -> _Documents:
    def fits(document: JsonObject) -> bool:
        values, wanted = values_at_path(document, str(selector["path"])), selector.get("value")
        return any(wanted is None or same(value, wanted) for value in values)

    found = {name: list(filter(fits, listed)) for name, listed in documents.items()}
    if not (selector.get("skipEmptyTemplates") or all(found.values())):
        empty = next(name for name in found if not found[name])
        raise SelectionError(f"its documentSelector finds no document in {empty}")
    if sum(map(len, found.values())) > 1 and not selector.get("matchMany"):
        raise SelectionError(
            "its documentSelector finds several documents; narrow it, or set matchMany"
        )
    return {name: listed for name, listed in found.items() if listed}


def _has_failed_so(
    failure: TemplateError | None, given: JsonObject, templates: list[str] | None
) -> bool:
    message, pattern = (str(given.get(key) or "") for key in ("errorMessage", "errorPattern"))
    if message and pattern:
        raise ConfigError("it takes errorMessage or errorPattern, and not both")
    if not failure:
        return False
    # An error in a partial template counts for every template.
    is_in_a_partial = re.search(r"/_[^/\s]*:\d", failure.words)
    if templates and failure.template not in (None, *templates) and not is_in_a_partial:
        return False
    words = failure.words
    if not words.startswith("execution error"):
        words = re.sub(r"(?<=>:)\n *|(?<=include:)\n *", " ", words)  # Helm 4 breaks these lines.
    cause = re.sub(r"(?s)\A(?:execution error at \(.*?\)|.*>):\s", "", words)
    forms = [failure.words, words, f"{words}\n", cause, cause.strip(), words.partition("\n")[2]]
    if not pattern:
        return not message or message in forms
    search = go_pattern(pattern) or (lambda _: False)
    return pattern in words or any(map(search, filter(None, forms)))


def _described(title: str, given: JsonObject, found: Observed | str) -> str:
    def shown(value: JsonValue) -> str:
        return textwrap.indent("nothing\n" if value is ABSENT else as_yaml(value), "    ")

    if isinstance(found, str):
        return f"{title}\n  expected:\n{shown(given)}  rendered:\n{textwrap.indent(found, '    ')}"
    expected = given if found.expected is ABSENT else found.expected
    sides = [shown(side).splitlines() for side in (expected, found.value)]
    if found.expected is not ABSENT and min(map(len, sides)) > _MOST_LINES:
        return "\n".join(
            [title, *unified_diff(sides[0], sides[1], "expected", "rendered", lineterm="")]
        )
    unfit = ", which is of the wrong type for it" if found.holds is None else ""
    return (
        f"{title}\n  expected:\n{shown(expected)}  rendered{unfit}:\n{shown(found.value)}".rstrip()
    )
