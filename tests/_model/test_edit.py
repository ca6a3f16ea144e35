import datetime

import pytest
from support import HEAD

import manifest_fixups as mf


def put(*path, value):
    def change(body):
        for step in path[:-1]:
            body = body[step]
        body[path[-1]] = value

    return change


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [
        ("a: 1  # why\nb: 0755\n", put("a", value=2), "a: 2  # why\nb: 0755\n"),
        ("a: 'x'\n", put("a", value="z"), "a: 'z'\n"),
        ("a: x\n", put("a", value="on"), 'a: "on"\n'),
        ("a: 1\n", put("a", value=True), "a: true\n"),
        ("a:\nb: 1\n", put("a", value="x"), "a: x\nb: 1\n"),
        ("a: {}  # c\n", put("a", "k", value=1), "a:  # c\n  k: 1\n"),
        ("a: {k: 1}\n", put("a", "u", value="p:q"), 'a: {k: 1, u: "p:q"}\n'),
        ("a: [1, 2,  3]\n", lambda b: b["a"].pop(0), "a: [2,  3]\n"),
        (
            "a:\n  k: 1\n# on b\nb: 2\n",
            put("a", "m", value=2),
            "a:\n  k: 1\n  m: 2\n# on b\nb: 2\n",
        ),
        ("a:\n  - 1\n", put("b", value=[{"k": "🍐"}]), "a:\n  - 1\nb:\n  - k: 🍐\n"),
        ("a:\n- 1\n", put("b", value=[2]), "a:\n- 1\nb:\n- 2\n"),
        ("a:\n- k: 1\n  m: 2\n", lambda b: b["a"][0].pop("k"), "a:\n- m: 2\n"),
        ("a:\n- 'x' # 1\n- 0x1\n", lambda b: b["a"].reverse(), "a:\n- 0x1\n- 'x' # 1\n"),
        (
            "a:\n- k: 1 # 1\n  m: {p: 1, q: 2}\n- k: 2 # 2\n  m: {q: 2, p: 1}\n",
            lambda b: b["a"].reverse(),
            "a:\n- k: 2 # 2\n  m: {q: 2, p: 1}\n- k: 1 # 1\n  m: {p: 1, q: 2}\n",
        ),
        ("a:\n- 'x'\n", lambda b: b["a"].insert(0, {"k": [1]}), "a:\n- k:\n  - 1\n- 'x'\n"),
        ("a: |\n  one\n  two\nb: 1\n", put("a", value="one\n2\n"), "a: |\n  one\n  2\nb: 1\n"),
        ("a: |+\n  x\n\n", put("b", value=1), "a: |+\n  x\n\nb: 1\n"),
        ("a: 1\n    # deep\n", put("a", value="x\ny\n"), 'a: "x\\ny\\n"\n    # deep\n'),
        ("a: &s\n  k: 1\nb: *s\n", put("a", "k", value=2), "a: &s\n  k: 2\nb: {k: 1}\n"),
        ("a: &s\n  k: 1\nb: *s\n", put("b", "k", value=2), "a: &s\n  k: 1\nb:\n  k: 2\n"),
        ("a: &s {k: 1}\nb: *s\n", lambda b: b.pop("a"), "b: {k: 1}\n"),
        (
            "a: &s {k: 1}\nb:\n  <<: *s\n",
            put("b", "k", value=2),
            "a: &s {k: 1}\nb:\n  <<: *s\n  k: 2\n",
        ),
        ("a: 1\nb: 0\na: 2\n", lambda b: b.pop("a"), "b: 0\n"),
        ("a:\n  ? k\nb: 0755\n", put("a", "k", value=1), "a:\n  ? k\n  : 1\nb: 0755\n"),
    ],
)
def test_an_edit_touches_the_smallest_node(before, change, after):
    [resource] = mf.loads(HEAD + before)
    with resource.edit() as body:
        change(body)
    assert resource.text == HEAD + after


def test_json_stays_json():
    [resource] = mf.loads(
        '{\n  "apiVersion": "v1",\n  "kind": "A",\n  "metadata": {"name": "a"}\n}'
    )
    resource.set_label("k", "v")
    with resource.edit() as body:
        body["data"] = {"n": [1, None]}
    assert resource.text == (
        '{\n  "apiVersion": "v1",\n  "kind": "A",\n'
        '  "metadata": {"name": "a", "labels": {"k": "v"}},\n  "data": {"n": [1, null]}\n}\n'
    )


def test_header_edits_follow_the_indentation():
    [resource] = mf.loads("apiVersion: v1\nkind: A\nmetadata:\n    name: a\n    uid: u\nb: 1\n")
    resource.set_namespace("shop")
    resource.set_label("k", "1")
    assert resource.text == (
        "apiVersion: v1\nkind: A\nmetadata:\n    name: a\n    namespace: shop\n    uid: u\n"
        '    labels:\n        k: "1"\nb: 1\n'
    )


@pytest.mark.parametrize("value", [datetime.date(2001, 1, 1), {1: 2}, float("nan"), {3}, "\ud800"])
def test_a_value_that_json_cannot_hold_is_refused_with_its_path(value):
    [resource] = mf.loads(HEAD)
    with pytest.raises(mf.EditError, match=r"Probe/probe: .* /spec/x"), resource.edit() as body:
        body["spec"] = {"x": value}
    assert resource.text == HEAD


def test_a_failed_edit_changes_nothing():
    [resource] = mf.loads(HEAD)
    with pytest.raises(KeyError), resource.edit() as body:
        body["a"] = 1
        body["missing"]
    with pytest.raises(mf.EditError, match="apiVersion and kind"), resource.edit() as body:
        del body["kind"]
    assert resource.text == HEAD


def test_no_mistake_is_a_silent_no_op():
    [resource] = mf.loads(HEAD + "  labels: {a: b}\n")
    with pytest.raises(TypeError):
        resource.labels["a"] = "c"
    with pytest.raises(AttributeError):
        resource.namespace = "shop"
    with pytest.raises(mf.EditError, match="a string is needed"):
        resource.set_label("a", 1)
    with resource.edit(), pytest.raises(mf.EditError, match="is open"):
        resource.set_label("a", "c")
    resource.read()["metadata"]["labels"]["a"] = resource.get("metadata", "labels")["a"] = "c"
    assert resource.labels == {"a": "b"}


@pytest.mark.parametrize(
    "labels", ["{a:\n    b}", "\n    {a: b}", "\n    <<: {a: b}", "\n    ? a\n    : b"]
)
def test_a_label_joins_labels_in_any_style(labels):
    [resource] = mf.loads(f"{HEAD}  labels: {labels}\n".replace(" \n", "\n"))
    resource.set_label("c", "d")
    assert resource.read()["metadata"]["labels"] == {"a": "b", "c": "d"}
