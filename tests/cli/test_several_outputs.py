"""`--output FORMAT=FILE`."""

import os
import pty
import subprocess

import pytest
from gitops import app
from reviews import review
from support import COMMAND, cli, deployment, need, output_of, refusal_of, write_tree
from sync_stories import with_spec

FAULTY = with_spec(deployment(image="web:2"), replicas=-1)


@pytest.fixture
def renders(tmp_path):
    return write_tree(tmp_path, {"old.yaml": deployment(), "new.yaml": FAULTY, "values.yaml": {}})


def test_one_review_writes_what_a_run_for_each_format_prints(tmp_path):
    need("git")
    repo, formats = tmp_path / "repo", ["text", "markdown", "json", "github", "sarif", "html"]
    flags = [f"--output={form}={tmp_path / form}" for form in formats]
    before = {"a.yaml": app("web"), "web/a.yaml": deployment()}
    done = review(repo, before, {"web/a.yaml": FAULTY}, *flags)
    assert done.returncode == 1 and done.stdout == (tmp_path / "text").read_text()
    for form in formats[1:]:
        assert review(repo, None, {}, "--format", form).stdout == (tmp_path / form).read_text()


@pytest.mark.parametrize(
    "command", [["diff", "old.yaml", "new.yaml"], ["check", "-n=a", "new.yaml"]]
)
def test_diff_and_check_take_it_too(renders, command):
    done = cli(*command, "--format=json", "--output=markdown=a=b.md", cwd=renders)
    assert done.stdout == cli(*command, "--format=json", cwd=renders).stdout
    assert (renders / "a=b.md").read_text() == cli(
        *command, "--format=markdown", cwd=renders
    ).stdout


def test_a_diff_without_changes_replaces_the_former_file(renders):
    write_tree(renders, {"a.md": "former"})
    assert (
        output_of(cli("diff", "old.yaml", "old.yaml", "--output=markdown=a.md", cwd=renders)) == ""
    )
    assert (renders / "a.md").read_text() == "No object changes.\n"


def test_only_the_terminal_gets_colours(renders, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    leader, follower = pty.openpty()
    argv = [*COMMAND, "diff", "old.yaml", "new.yaml", "--output=text=a.txt"]
    subprocess.run(argv, cwd=renders, stdout=follower, check=True)
    assert b"\x1b[32m    + image: web:2" in os.read(leader, 1 << 16)
    os.close(leader), os.close(follower)
    assert "\n    + image: web:2\n" in (renders / "a.txt").read_text()


@pytest.mark.parametrize(
    ("values", "advice"),
    [
        (["a.md"], "FORMAT=FILE"),
        (["markdwon=a.md"], "did you mean"),
        (["html=-"], "--format html"),
        (["html=none/a.html"], "a folder that exists"),
        (["html=."], "a folder that exists"),
        (["html=a", "json=./a"], "name another file"),
        (["ignore-differences=new.yaml"], "is an input"),
        (["html=values.yaml"], "replaces no YAML file"),
    ],
)
def test_a_wrong_output_is_refused_and_nothing_is_written(renders, values, advice):
    before = {path: path.read_text() for path in renders.iterdir()}
    flags = (f"--output={value}" for value in values)
    assert advice in refusal_of(cli("diff", "old.yaml", "new.yaml", *flags, cwd=renders), 2)
    assert {path: path.read_text() for path in renders.iterdir()} == before


def test_stdout_is_empty_if_a_file_cannot_be_written(renders):
    done = cli("diff", "old.yaml", "new.yaml", "--output=json=/dev/full", cwd=renders)
    assert "cannot be written" in refusal_of(done)


def test_a_baseline_is_not_replaced(renders):
    write_tree(renders, {"base.json": deployment()})
    flags = ["--baseline=base.json", "--output=json=base.json"]
    assert "is an input" in refusal_of(cli("check", "new.yaml", *flags, cwd=renders), 2)
