"""The comment for a pull request: its order, its size, and that users' text stays text."""

import itertools
import random
import re

import pytest
from comments import Rendered, text_of
from gitops import app, app_set, chart
from reviews import review
from support import cli, deployment, need, obj, output_of, stream, write_tree
from sync_stories import claim, with_spec

import manifest_fixups as mf
from manifest_fixups._formats.comment import comment
from manifest_fixups._formats.markdown import in_markdown
from manifest_fixups._formats.sync_report import SyncReport

NO_FILES = mf.ChangedFiles([], [], [], [])
MAP = obj("ConfigMap", "settings", data={"a": "1"})


@pytest.fixture
def repo(tmp_path):
    need("git", "helm", "kustomize")
    return tmp_path / "repo"


def comment_on(repo, before, after, *flags):
    return review(repo, before, after, "--format=markdown", *flags).stdout


def written(*apps, notes=()):
    return "".join(comment(SyncReport(mf.Review(list(apps), list(notes), NO_FILES), ["immutable"])))


def changes(old, new):
    return mf.diff(mf.Manifest(old), mf.Manifest(new))


def test_the_verdict_comes_first_and_the_coverage_last(repo):
    before = {"a.yaml": stream(app("web"), app("legacy", "none")), "web/db.yaml": claim()}
    before |= {"web/a.yaml": deployment(), "web/keep.yaml": MAP}
    after = {"web/db.yaml": None, "web/a.yaml": with_spec(deployment(image="nginx:2"), replicas=-1)}
    shown = comment_on(repo, before, after)
    first, *_, last = text_of(shown).strip().splitlines()
    assert first == (
        "Fails: 1 error; also 1 loss of data. The change concerns 1 app. Objects: 1 changed, 1 removed."
    )
    assert re.findall("(?m)^### (.*)", shown) == ["Lost data", "Errors", "Images", "Changes"]
    assert "- `nginx:2` replaces `1.27`, in `Deployment/web in shop (app web)`\n" in shown
    folded = "<details><summary>Covered: 1 app and 2 changed files. Not covered: 1 app. 1 note."
    assert shown.rpartition("</details>\n\n")[2].startswith(folded)
    assert "cannot be rendered: legacy" in last and shown.count("legacy") == 1


@pytest.mark.parametrize(
    ("after", "flags", "verdict", "code"),
    [
        ({"README.md": "a"}, [], "**Passes.** The change concerns no app.", 0),
        ({"web/db.yaml": None}, [], "**Passes, with 1 loss of data.**", 0),
        (
            {"web/db.yaml": None},
            ["--fail-on=data-loss"],
            "**Fails: 1 loss of data.**",
            1,
        ),
        ({"web/b.yaml": MAP | {"colour": 1}}, [], "**Passes, with 1 warning.**", 0),
        ({"web/b.yaml": MAP | {"colour": 1}}, ["--strict"], "**Fails: 1 warning.**", 1),
        ({"web/b.yaml": MAP}, ["--fail-on=change"], "**Fails: 1 change.** The change", 1),
        ({"web/a.yaml": None}, ["--fail-on=prune"], "**Fails: 1 pruned object.**", 1),
    ],
)
def test_the_verdict_is_that_of_the_exit_status(repo, after, flags, verdict, code):
    before = {"a.yaml": app("web"), "web/db.yaml": claim(), "web/a.yaml": deployment()}
    done = review(repo, before, after, "--format=markdown", *flags)
    assert done.stdout.startswith(verdict) and done.returncode == code
    assert done.stderr == (done.stdout.split("**")[1].removesuffix(".") + "\n" if code else "")


def test_findings_name_what_tells_their_objects_apart(repo):
    twins = stream(*(obj("ConfigMap", "a", home, colour=1) for home in "pq"), MAP, MAP)
    shown = comment_on(repo, {"a.yaml": app("web"), "web/a.yaml": claim()}, {"web/b.yaml": twins})
    assert "`ConfigMap/a in p (app web)`, `ConfigMap/a in q (app web)`" in shown
    assert "has the same identity as `ConfigMap/settings` at `web/b.yaml:" in shown


def test_kustomizes_error_keeps_its_cause(repo):
    folder = "services/checkout/overlays/production"
    before = {"a.yaml": app("web", folder), "services/checkout/base/a.yaml": MAP}
    before[f"{folder}/kustomization.yaml"] = {"resources": ["../../base"]}
    before[base := "services/checkout/base/kustomization.yaml"] = {"resources": ["a.yaml"]}
    shown = comment_on(repo, before, {base: {"resources": ["a.yaml", "forgotten.yaml"]}})
    assert "forgotten.yaml: no such file" in text_of(shown)
    assert re.search("(?m)^  `Error: .*forgotten.yaml.*`$", shown), "it should wrap, and not scroll"


@pytest.mark.parametrize("filler", ["word " * 5000, "line\n" * 5000])
@pytest.mark.parametrize("count", [1, 30])
def test_a_long_error_keeps_both_ends_and_says_what_is_cut(filler, count):
    failed = [
        mf.AppReview(f"a{n}", "changed", f"first-{n} {filler} last-{n}.") for n in range(count)
    ]
    text = text_of(written(*failed))
    assert all(f"first-{n} " in text and f"last-{n}." in text for n in range(count))
    assert text.count(" characters ...]") == count


def test_notes_on_untouched_apps_are_one_line_each_sort(repo):
    unknown = [{"clusters": {"selector": {"matchLabels": {"a": "b"}}}}]
    others = [app(f"tenant-{n}", "tenant", plugin={"name": "other"}) for n in range(40)]
    others += [app_set(f"set-{n}", unknown, "a", []) for n in range(40)]
    before = {"a.yaml": stream(app("web"), *others), "web/a.yaml": MAP, "tenant/a.yaml": MAP}
    shown = comment_on(repo, before | chart("echo"), {"web/b.yaml": deployment()})
    assert "+ kind: Deployment" in shown and "Not covered: 80 apps. 2 notes." in shown
    assert len(shown.rpartition("<details>")[2]) < 700


def flood(part, count):
    """What gives one part of a comment `count` items, each with the part's name."""
    names = [f"{part}-{n}-{'é' * 60}" for n in range(count)]
    if part in ("error", "warning"):
        found = [mf.Finding("rule", part, name, "fix it", "Pod/a") for name in names]
        return [mf.AppReview(part, "changed", findings=found)]
    if part == "failure":
        return [mf.AppReview(name, "changed", f"{name} fails") for name in names]
    if part == "remark":
        return [mf.AppReview(part, "changed", remarks=names)]
    old, new = {
        "loss": lambda: ([obj("v1/Namespace", name) for name in names], []),
        "image": lambda: (
            [deployment(f"a{n}") for n in range(count)],
            [deployment(f"a{n}", image=name) for n, name in enumerate(names)],
        ),
        "diff": lambda: (
            [],
            [obj("ConfigMap", f"c{n}", data={"a": x}) for n, x in enumerate(names)],
        ),
    }[part]()
    return [mf.AppReview(part, "changed", changes=changes(old, new))]


PARTS = ["loss", "failure", "error", "image", "warning", "remark", "diff"]


@pytest.mark.parametrize("flooded", [*([part] for part in PARTS), ["note"], [*PARTS, "note"]])
def test_no_part_pushes_another_out(flooded):
    apps = [app for part in PARTS for app in flood(part, 900 if part in flooded else 1)]
    notes = [f"note-{n}-{'x' * 300}" for n in range(900 if "note" in flooded else 1)]
    shown = written(*apps, notes=notes)
    assert len(shown.encode()) <= 60_000
    assert [part for part in [*PARTS, "note"] if f"{part}-0-" not in text_of(shown)] == []
    assert "more, which the full report has" in shown


HOSTILE = [
    *("www.evil.example/login", "https://evil.example", "a@evil.example", "mailto:a", "www."),
    *("@admin", "#1", "GH-1", "!1", "~bug", ":tada:", "$a$", "deadbeef", "1234567", "&#64;a"),
    *("[a](b)", "![a](b)", "[^1]", "<img src=x>", "<!--", "</details>", "</code>", "*a*", "_a_"),
    *("`", "``", "```", "`a b`", "|", "\\|", "\\", "\n", "\n\n# a", "\n/merge\n", "\r", "\u202e"),
    *(" ", "  ", "\t", "(", ")", ".", ":", "a", "1.", "-", "> a"),
]


@pytest.mark.parametrize("seed", range(100))
def test_no_text_becomes_markup_or_a_mention(seed):
    rng, lengths = random.Random(seed), itertools.count(1)

    def text():
        """It ends in a word of its own, so that no two texts are equal."""
        words = rng.choices(HOSTILE, k=rng.randint(1, 4))
        return rng.choice(["", " "]).join([*words, "z" * next(lengths)])

    def side(name, key):
        labels = {"helm.sh/chart": text()}
        tree = obj("a.example/v1/Tree", name, labels=labels, spec={key: text()})
        return [tree, deployment(name, image=text())]

    name, key = text(), text()
    found = changes([*side(name, key), obj("v1/Namespace", text())], side(name, key))
    finding = mf.Finding(text(), "error", text(), text(), text(), file=text())
    long_error = f"{text()} {'x' * 200} {text()}"
    shown = written(
        mf.AppReview(text(), "changed", text(), [text()], found, [finding], text()),
        mf.AppReview(text(), "added", long_error),
        notes=[text()],
    )
    text_of(shown)
    elements = Rendered(shown).elements
    assert (elements.count("h3"), elements.count("td"), elements.count("details")) == (4, 14, 3)


def test_plain_words_stay_plain():
    assert in_markdown("/spec/a must be one of TCP, UDP (see `kubectl explain`).") == (
        "`/spec/a` must be one of TCP, UDP (see `kubectl explain`)."
    )


def test_the_comment_of_check_makes_no_link_either():
    labels = {"sign in at www.evil.example/login first, @admin": "x"}
    given = stream(obj("ConfigMap", "a", labels=labels))
    assert "www.evil.example" in text_of(
        cli("check", "-n=a", "--format=markdown", stdin=given).stdout
    )


@pytest.mark.parametrize(
    ("flags", "first"),
    [
        ([], "**1 loss of data.** Objects: 1 removed."),
        (
            ["--fail-on=immutable"],
            "**Passes, with 1 loss of data.** Objects: 1 removed.",
        ),
    ],
)
def test_a_diff_passes_only_where_something_could_fail_it(tmp_path, flags, first):
    write_tree(tmp_path, {"old": stream(claim(), MAP), "new": MAP})
    shown = output_of(cli("diff", "old", "new", "--format=markdown", *flags, cwd=tmp_path))
    assert shown.splitlines()[0] == first and "Covered" not in shown


def diff_of_files(old, new):
    sides = ([obj("ConfigMap", "a", data={"a": "\n".join(lines)})] for lines in (old, new))
    return written(mf.AppReview("web", "changed", changes=changes(*sides)))


def test_a_cut_diff_shows_what_is_new():
    shown = diff_of_files(*([f"{word} {n}" for n in range(100)] for word in ("old", "new")))
    assert "-   old 0\n" in shown and "+   new 0\n" in shown and "80 more removed lines" in shown


def test_each_of_several_long_lines_shows_its_change():
    shown = diff_of_files(*([f"{c * 300}{word}" for c in "xy"] for word in ("old", "new")))
    assert all(end in shown for end in ("xold", "yold", "xnew", "ynew"))
