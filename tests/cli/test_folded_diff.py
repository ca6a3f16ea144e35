"""A diff as a reviewer reads it."""

import difflib
import json
import random

import pytest
from support import cli, deployment, obj, output_of, stream, write_tree
from sync_stories import claim

from manifest_fixups._formats.lines import changed_lines


@pytest.fixture
def shown(tmp_path):
    def run(old, new, form="text"):
        write_tree(tmp_path, {"old": stream(*old), "new": stream(*new)})
        return output_of(cli("diff", "old", "new", "--format", form, cwd=tmp_path))

    return run


def release(version, count):
    labels = {"helm.sh/chart": f"shop-{version}", "app.kubernetes.io/version": version}
    web = deployment(image=f"web:{version}")
    web["spec"]["template"]["metadata"]["annotations"] = {"checksum/config": version}
    return [*(obj("ServiceAccount", f"a{n}", labels=labels) for n in range(count)), web]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_version_labels_and_checksums_come_last_and_once(shown, form):
    text = shown(release("1.0", 900), release("1.1", 900), form)
    assert text.index("web:1.1") < text.index("shop-1.0 to shop-1.1, in 900 objects")
    assert "checksums (pods restart), in 1 object" in text
    assert len(list(filter(None, text.splitlines()))) <= 15


def test_an_equal_change_is_shown_once_and_another_is_not_hidden_behind_it(shown):
    new = [deployment(name, image="b:2" if name != "d" else "b:3") for name in "abcd"]
    text = shown([deployment(name) for name in "abcd"], new)
    assert text.count("b:2") == text.count("b:3") == 1 and "these 3 objects" in text


def test_a_cut_comment_keeps_every_object_and_what_does_harm(shown):
    def maps(word):
        return [
            obj("ConfigMap", f"c{n}", data={f"k{k}": f"{word}-{n}" for k in range(50)})
            for n in range(100)
        ]

    text = shown([claim(), *maps("old")], maps("new"), "markdown")
    assert len(text) < 65_536 and "deleted with it" in text.splitlines()[4] and "new-99" in text


def test_a_change_at_the_end_of_a_long_line_is_seen(shown):
    old, new = ([obj("ConfigMap", "a", data={"a": "x" * 500 + end})] for end in ("one", "two"))
    assert "xtwo" in shown(old, new, "markdown")


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_new_object_is_shown_but_for_its_secrets(shown, form):
    new = [
        obj("Secret", "a", stringData={"a": "hunter22"}),
        obj("ConfigMap", "b", data={"url": "u:hunter22@db-host"}),
    ]
    text = shown([], new, form)
    assert "db-host" in text and "hunter22" not in text and "aHVudGVy" not in text


@pytest.mark.parametrize(
    ("old", "new"), [("app-7g2mt5b9hd", "app-bcdfghkmtt"), ("app-v1", "app-v2"), ("app", "app-1.2")]
)
def test_a_renamed_object_is_a_change(shown, old, new):
    data = {"kept": "same"}
    before = [
        obj("ConfigMap", old, data=data | {"a": "x"}),
        obj("ConfigMap", "other", data={"b": "b"}),
    ]
    after = [obj("ConfigMap", new, data=data | {"a": "y"})]
    text = shown(before, after)
    assert (
        f"renamed from {old}, which is pruned" in text
        and "+ a: 'y'" in text.replace('"', "'")
        and "same" not in text
    )
    assert "ConfigMap/other: removed" in text
    assert sorted(each["action"] for each in json.loads(shown(before, after, "json"))) == [
        "added",
        "removed",
        "removed",
    ]


def test_a_renamed_claim_still_loses_its_data(shown):
    renamed = claim() | {"metadata": {"name": "new"}}
    assert shown([claim()], [renamed]).startswith("! PersistentVolumeClaim/new: renamed from")


@pytest.mark.parametrize("seed", range(40))
def test_the_lines_of_a_diff_lead_from_one_text_to_the_other(seed):
    rng = random.Random(seed)
    old = [str(rng.randrange(rng.choice([3, 30, 9999]))) for _ in range(rng.randrange(600))]
    new = list(old)
    for _ in range(rng.randrange(8)):
        at = rng.randrange(len(new) + 1)
        new[at : at + rng.choice([0, 1, 90])] = map(
            str, rng.choices(range(9), k=rng.choice([0, 1, 90]))
        )
    made, done = [], 0
    for line in changed_lines(*("".join(f"{each}\n" for each in text) for text in (old, new)))[2:]:
        if line[0] == "@":
            start, _, length = line.split()[1][1:].partition(",")
            made, done = made + old[done : (at := int(start) - (length != "0"))], at
        else:
            assert line[0] == "+" or old[done] == line[1:]
            made, done = made + [line[1:]] * (line[0] != "-"), done + (line[0] != "+")
    assert made + old[done:] == new


def test_a_small_change_to_a_long_text_is_shown_as_difflib_shows_it():
    old = [f"line {n}" for n in range(500)]
    new = [*old[:100], "new", *old[100:300], *old[301:]]
    expected = list(difflib.unified_diff(old, new, lineterm=""))
    assert changed_lines("\n".join(old) + "\n", "\n".join(new) + "\n") == expected
