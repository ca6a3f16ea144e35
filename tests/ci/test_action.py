"""action.yml: its own shell steps, and what actionlint says of it."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from github_runner import ACTION, PAGE_URL, REPOSITORY, bodies, run_action
from pull_requests import BASE, PullRequest
from support import EXAMPLES, ROOT, deployment, execute, need, obj, output_of, write_tree

MARK = "<!-- manifest-fixups next-sync -->\n"


@pytest.fixture
def request_(tmp_path):
    need("git", "jq")
    return PullRequest(tmp_path)


@pytest.fixture
def comments(tmp_path):
    return write_tree(tmp_path, {"comments.json": []}) / "comments.json"


@pytest.fixture
def push(request_, comments):
    def run(files, ref="refs/pull/7/merge", fork=False, installed=sys.prefix, event=None, **inputs):
        request_.push(files)
        head = {"sha": request_.head, "repo": {"full_name": "else/fork" if fork else REPOSITORY}}
        if event is None:
            event = {"pull_request": {"number": 7, "base": {"ref": BASE}, "head": head}}
        workspace = request_.check_out(ref, "--depth=1")
        return run_action(workspace, event, comments, installed, **inputs)

    return run


def image(tag):
    return {"web/a.yaml": deployment(image=f"nginx:{tag}")}


def test_each_push_updates_the_one_comment(push, comments):
    first = push(image("first"))
    [body] = bodies(comments)
    assert first.status == 0 and body == MARK + first.summary, first.log
    assert "+ image: nginx:first" in body and f"[Full report]({PAGE_URL})" in body
    assert "theirs" not in body
    page = Path(first.used["actions/upload-artifact"]["path"])
    assert page.name == "next-sync.html" and "nginx:first" in page.read_text()
    assert json.loads(Path(first.outputs["sarif"]).read_text())["runs"]
    assert os.listdir(first.used["actions/cache/save"]["path"]) == ["manifest-fixups"]

    second = push({"web/db.yaml": None}, args="--fail-on data-loss")
    [body] = bodies(comments)
    assert second.status == 1 and "**Fails: 1 loss of data" in body and "nginx:first" not in body
    assert "::error file=a.yaml,line=1,title=data-loss::" in second.log

    assert push({"README.md": "a"}).status == 0
    [body] = bodies(comments)
    assert "**Passes.** The change concerns no app." in body


def test_a_push_that_changes_nothing_gets_a_summary_and_no_first_comment(push, comments):
    run = push({"README.md": "a"})
    assert run.status == 0 and "concerns no app" in run.summary and bodies(comments) == []


@pytest.mark.parametrize(("args", "status"), [("", 0), ("--fail-on=change", 1)])
def test_a_fork_gets_the_verdict_without_a_comment(push, comments, args, status):
    run = push(image("2"), fork=True, token="reads-only", args=args)
    assert run.status == status and "nginx:2" in run.summary
    assert bodies(comments) == [] and "::warning" not in run.log and "403" not in run.log


def test_a_token_that_cannot_write_gets_a_warning(push):
    run = push(image("2"), token="reads-only")
    assert run.status == 0 and "pull-requests: write" in run.log


def test_no_other_comment_is_touched(push, comments):
    others = [
        {"url": "#issuecomment-0", "viewerDidAuthor": False, "body": MARK},
        {"url": "#issuecomment-1", "viewerDidAuthor": True, "body": f"Another job's {MARK}"},
    ]
    comments.write_text(json.dumps(others))
    for name in ("next-sync", "next-sync-2", "next-sync"):
        push(image("2"), name=name)
    assert json.loads(comments.read_text())[:2] == others and len(bodies(comments)) == 4


def test_a_checkout_of_the_pull_requests_own_commit_is_compared_with_its_merge_base(push):
    run = push(image("2"), ref="refs/pull/7/head")
    assert "concerns 1 app" in run.summary and "theirs" not in run.summary


def test_a_merge_queue_is_reviewed_and_saves_no_cache(request_, comments):
    request_.push(image("2"))
    event = {"merge_group": {"base_ref": f"refs/heads/{BASE}", "head_sha": request_.head}}
    workspace = request_.check_out("refs/pull/7/merge", "--depth=1")
    run = run_action(workspace, event, comments, sys.prefix, event_name="merge_group")
    assert run.status == 0 and "concerns 1 app" in run.summary
    assert bodies(comments) == [] and "actions/cache/save" not in run.used


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"args": "--fail-on data-los"}, "invalid choice"),
        ({"args": "--app 'web"}, "quote"),
        ({"ref": f"refs/heads/{BASE}"}, "lacks the pull request's commits"),
    ],
)
def test_a_review_that_does_not_finish_fails_and_replaces_the_former_verdict(
    push, comments, options, advice
):
    push(image("1"))
    run = push(image("2"), **options)
    [body] = bodies(comments)
    assert run.status and advice in run.log and "did not finish" in body and "Passes" not in body


@pytest.mark.parametrize(
    ("options", "advice"),
    [({"event": {}}, "on pull_request"), ({"name": "a --> b", "installed": None}, "input name")],
)
def test_a_wrong_workflow_is_told_what_to_do(push, options, advice):
    run = push(image("2"), **options)
    assert run.status == 2 and advice in run.log


def test_no_text_of_a_pull_request_is_run(push, comments, tmp_path):
    command = f"touch {tmp_path}/made"
    text = f"$({command}) `{command}` '; {command}; '"
    files = {"web/$(touch made).yaml": obj("ConfigMap", "new", data={"a": text})}
    assert push(files).status == 0 and f"`{command}`" in bodies(comments)[0]
    assert f"'$({command}) *'" in push(files, args=f'--app "$({command}) *"').log
    assert list(tmp_path.rglob("made")) == []
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


@pytest.mark.skipif(not os.environ.get("CI"), reason="it needs a package index; set CI to run it")
def test_it_installs_the_package_and_imports_no_file_of_the_pull_request(push, tmp_path):
    script = f"open({str(tmp_path / 'made')!r}, 'w')"
    run = push(
        image("2") | {f"{name}.py": script for name in ("venv", "pip", "json")}, installed=None
    )
    assert run.status == 0 and "+ image: nginx:2" in run.summary, run.log
    assert not (tmp_path / "made").exists()


def test_actionlint_passes(tmp_path):
    """It reads only the steps of workflows, so it also gets the Action's steps as one."""
    need("actionlint", "shellcheck", "git")
    example = (EXAMPLES / "pull-request/workflow.yaml").read_text()
    local, count = re.subn(r"OWNER/manifest-fixups@\S+", "./", example)
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    workflows = {"example.yaml": example, "local.yaml": local, "steps.yaml": steps}
    write_tree(tmp_path / ".github/workflows", workflows)
    shutil.copy(ROOT / "action.yml", tmp_path)
    output_of(execute("git", "init", "-q", cwd=tmp_path))
    done = execute("actionlint", "-oneline", cwd=tmp_path)
    assert (count, done.returncode, done.stdout) == (1, 0, "")
