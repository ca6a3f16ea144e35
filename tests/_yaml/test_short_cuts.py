"""A text search may spare work, and must never change an answer."""

import io
import itertools
import random

import pytest
from support import HEAD, INSTANCE, obj, stream

import manifest_fixups as mf
from manifest_fixups._yaml import parser
from manifest_fixups._yaml.header import scan
from manifest_fixups._yaml.reader import Reader

USUAL = [
    "# Source: chart/templates/web.yaml",
    "apiVersion: v1",
    "kind: Probe",
    "metadata:",
    "  name: probe",
    "  labels:",
    "    app: web",
    "  finalizers:",
    "  - one",
    "spec:",
    "  replicas: 1",
    "status: {}",
]
STRAY_LINES = [
    *("", "  ", "\t", "# note", "  # note", "# \x01", "...", "%YAML 1.1", "- item", "  - item"),
    *("kind: Other", "kind : Other", '"kind": Other', "? kind", ": Other", "apiVersion: v2"),
    *("metadata:", "metadata: {name: other}", "items: []", "<<: {kind: Other}", "spec: 1"),
    *("  name: other", " name: other", "   name: other", "  <<: {name: other}", '  "name": x'),
    *("a: 'open", "  a: 'open", "    a: 'open", "closed'", "  closed'", "k: closed'", "a: |"),
    *("  a: |", "a: [", "  a: [", "]", "  ]", "a: &x 1", "  a: &x 1", "b: *x", "  b: *x"),
    *("  on: 1", "  true: 2", "  more", "\tmore", "a: {{ x }}", "  a: {{ x }}", "k: a\rkind: B"),
]


def by_scan(text):
    found = scan(text)
    return found.top, found.first_line


def by_every_event(text):
    reader = Reader(text)
    return reader.document(), reader.first_line


def header(read, text):
    try:
        top, first_line = read(text)
    except mf.InputError:
        return "refused"
    if not isinstance(top, dict):
        return top
    return first_line, [top.get(key) for key in ("apiVersion", "kind", "metadata", "items")]


def usual_documents_with_stray_lines():
    for stray, place in itertools.product(STRAY_LINES, range(len(USUAL) + 1)):
        yield [*USUAL[:place], stray, *USUAL[place:]]
        yield [*USUAL[:place], stray, *USUAL[place + 1 :]]
    rng = random.Random(0)
    for _ in range(8000):
        lines = USUAL.copy()
        for stray in rng.choices(STRAY_LINES, k=2):
            lines.insert(rng.randrange(len(lines) + 1), stray)
        yield lines


@pytest.mark.parametrize("padding", ["", f"# {'x' * 9000}\n"], ids=["short", "long"])
def test_a_scan_finds_the_header_and_the_faults_that_a_full_read_does(padding):
    for lines in usual_documents_with_stray_lines():
        text = "\n".join(lines) + "\n" + padding
        assert header(by_scan, text) == header(by_every_event, text), lines


@pytest.mark.parametrize("shift", range(8))
@pytest.mark.parametrize(
    "deep",
    [
        "".join(f"{' ' * n}a:\n" for n in range(202)),
        "".join(f"{' ' * n}a:\n{' ' * n}-\n" for n in range(102)),
        "a:\n" + "- " * 202 + "x\n",
        "a:\n  ? k\n  : " + "- " * 202 + "x\n",
    ],
    ids=["mappings", "lists in mappings", "dashes", "after an explicit key"],
)
def test_deep_nesting_is_found_wherever_it_stands_in_a_long_document(deep, shift):
    with pytest.raises(mf.InputError, match="nested deeper"):
        mf.loads(f"{HEAD}b: {'x' * (9000 + shift)}\n{deep}")


def test_a_fault_of_encoding_has_its_line_however_far_down():
    text = HEAD.encode() + "# é\n".encode() * 100_000 + b"a: \xff\n"
    with pytest.raises(mf.InputError, match="UTF-8") as caught:
        mf.load(io.BytesIO(text))
    assert caught.value.line == 100_005


@pytest.mark.parametrize(
    ("former", "selector"),
    [
        ("chart", f"matchLabels:\n      {INSTANCE}: chart"),
        ("chart", f"matchLabels:\n      {INSTANCE}:\n        chart"),
        ("chart", f"matchLabels:\n      {INSTANCE} : chart"),
        ("chart", f"matchLabels:\n      {INSTANCE}: >-\n        chart"),
        ("chart", f"matchLabels:\n      {INSTANCE}: !x chart"),
        ("chart", f"matchLabels:\n      ? {INSTANCE}\n      : chart"),
        ("chart", f"matchLabels: {{'{INSTANCE}': 'chart'}}"),
        ("chart", f'matchLabels: {{"{INSTANCE}":"chart"}}'),
        ("chart", f'matchLabels: {{{INSTANCE}: "ch\\x61rt"}}'),
        ("chart", f"matchLabels: {{{INSTANCE}: !!binary Y2hhcnQ=}}"),
        ("chart", f"other: &name chart\n    matchLabels: {{{INSTANCE}: *name}}"),
        ("chart", f"matchExpressions: [{{key: {INSTANCE}, operator: In, values: [chart]}}]"),
        ("chart", f"matchExpressions: [{{key: {INSTANCE}, operator: NotIn, values: [demo]}}]"),
        ("Chart-1.2_b", f"matchLabels: {{{INSTANCE}: Chart-1.2_b}}"),
        ("<path:a#b>", f"matchLabels: {{{INSTANCE}: '<path:a#b>'}}"),
        ("2024", f"matchLabels: {{{INSTANCE}: '2024'}}"),
        ("", f"matchLabels: {{{INSTANCE}: ''}}"),
        ("", f"matchLabels: {{{INSTANCE}: Null}}"),
    ],
)
def test_a_selector_that_is_cut_off_is_found_however_it_is_written(former, selector):
    monitor = stream(obj("monitoring.coreos.com/v1/ServiceMonitor", "cut"))
    text = stream(obj("Service", "web", labels={INSTANCE: former}))
    text += f"{monitor}spec:\n  selector:\n    {selector}\n"
    service, monitor = mf.loads(text).apply(mf.StampInstance("demo"))
    requirements = mf.kube.selector_requirements(monitor.get("spec", "selector"))
    assert requirements and all(each.holds(service.labels) for each in requirements)


@pytest.mark.parametrize("lead", [" ", "\t", "\n ", " &x ", " !x ", "\n- ", "\n  ? k\n  : "])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[", "]"),
        ('{"a":', "}"),
        ('["a",', "]"),
        ('["]",', "]"),
        ('[a"b","]",', "]"),
        ("[#]\n ", "]"),
    ],
)
@pytest.mark.parametrize("strings", [0, 40])
def test_deep_brackets_are_found_however_they_start(lead, opening, closing, strings):
    padding = f"b: {'x' * 9000}{' [ y' * strings}\n"
    [shallow] = mf.loads(f"{HEAD}{padding}a:{lead}{opening * 5}1{closing * 5}\n")
    assert shallow.get("a")
    with pytest.raises(mf.InputError, match="nested deeper"):
        mf.loads(f"{HEAD}{padding}a:{lead}{opening * 201}1{closing * 201}\n")


@pytest.mark.parametrize("strings", [0, 40])
@pytest.mark.parametrize("line", ["a: {{ x }}", "a: [{{ x }}]", "a: [1,{{ x }}]", "{{ x }}: 1"])
def test_a_template_is_found_in_a_long_document(line, strings):
    with pytest.raises(mf.InputError, match="template"):
        mf.loads(f"{HEAD}b: {'x' * 9000}{' [ y' * strings}\n{line}\n")


def test_without_libyaml_deep_brackets_are_found_right_behind_an_anchor(monkeypatch):
    monkeypatch.setattr(parser, "libyaml", None)
    with pytest.raises(mf.InputError, match="nested deeper"):
        mf.loads(f"{HEAD}b: {'x' * 9000}\na: &x{'[' * 201}{']' * 201}\n")
