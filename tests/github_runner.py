"""Runs the shell steps of action.yml as a runner of GitHub does, with a stand-in for `gh`."""

import json
import os
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from support import ROOT, execute, write_tree

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
REPOSITORY = "shop/platform"
PAGE_URL = "https://github.example/shop/platform/actions/runs/1/artifacts/2"

# It knows the three calls of the Action, and keeps the pull request's comments in a file.
GH = f"""#!{sys.executable}
import json, os, pathlib, re, sys
import jq
store = pathlib.Path(os.environ["COMMENTS"])
comments, words = json.loads(store.read_text()), sys.argv[1:]
assert os.environ["GH_REPO"] == "{REPOSITORY}"
if words[:-1] == ["pr", "view", "7", "--json", "comments", "--jq"]:
    print(*jq.compile(words[-1]).input({{"comments": comments}}), sep="\\n")
    sys.exit()
if os.environ["GH_TOKEN"] != "may-write":
    sys.exit("HTTP 403: Resource not accessible by integration")
if words[:-1] == ["pr", "comment", "7", "--body-file"]:
    url = f"https://github.example/{REPOSITORY}/pull/7#issuecomment-{{len(comments)}}"
    comments.append({{"url": url, "viewerDidAuthor": True, "body": open(words[-1]).read()}})
else:
    call = r"api --silent --method PATCH repos/.owner./.repo./issues/comments/(\\d+) --field body=@(.+)"
    number, file = re.fullmatch(call, " ".join(words)).groups()
    comments[int(number)]["body"] = open(file).read()
store.write_text(json.dumps(comments))
"""


def evaluated(expression, context):
    """The value of an expression. It knows the few operators that the Action uses."""
    expression = expression.strip().removeprefix("${{").removesuffix("}}").strip()
    if "||" in expression:
        return next(filter(None, (evaluated(part, context) for part in expression.split("||"))), "")
    if "&&" in expression:
        return all(evaluated(part, context) for part in expression.split("&&"))
    if "==" in expression:
        left, right = (evaluated(part, context) for part in expression.split("=="))
        return left == right
    if expression == "!cancelled()" or expression.startswith("'"):
        return expression.strip("'")
    assert re.fullmatch(r"[\w.-]+", expression), expression
    for key in expression.split("."):
        context = (context or {}).get(key, "")
    return context


def filled(text, context):
    return re.sub(r"\$\{\{.*?\}\}", lambda found: str(evaluated(found[0], context)), str(text))


@dataclass
class Run:
    """What a run of the Action has left: `used` has the inputs of the other actions in it."""

    status: int = 0
    log: str = ""
    summary: str = ""
    used: dict = field(default_factory=dict)
    outputs: dict = field(default_factory=dict)


def run_action(workspace, event, comments, installed=None, event_name="pull_request", **inputs):
    """Run the Action on a checkout. `comments` is a JSON file.

    The step that installs is left out if a virtual environment is `installed` already.
    """
    temp = Path(tempfile.mkdtemp(dir=workspace.parent, prefix="runner temp"))
    write_tree(temp, {"bin/gh": GH, "summary": ""})
    github = {"event": event, "event_name": event_name, "repository": REPOSITORY, "run_id": 1}
    github |= {"server_url": "https://github.example", "token": "may-write"}
    context = {"github": github, "runner": {"temp": temp}, "steps": {}}
    defaults = {name: filled(given["default"], context) for name, given in ACTION["inputs"].items()}
    context["inputs"] = defaults | inputs
    env = {"PATH": f"{temp / 'bin'}{os.pathsep}{os.environ['PATH']}", "COMMENTS": comments}
    env |= {"RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": ROOT, "GITHUB_OUTPUT": temp / "output"}
    env |= {"GITHUB_STEP_SUMMARY": temp / "summary", "GITHUB_RUN_ID": 1}
    env |= {"GITHUB_SERVER_URL": github["server_url"], "GITHUB_REPOSITORY": REPOSITORY}
    run = Run()
    for step in ACTION["runs"]["steps"]:
        condition = step.get("if", "'always'")
        if (run.status and "cancelled()" not in condition) or not evaluated(condition, context):
            continue
        outputs, code = {}, 0
        if "uses" in step:
            given = {name: filled(value, context) for name, value in step["with"].items()}
            run.used[step["uses"].partition("@")[0]] = given
            outputs = {"artifact-url": PAGE_URL} if os.path.isfile(given["path"]) else {}
        elif step.get("id") == "install" and installed:
            (temp / "venv").symlink_to(installed)
            outputs = {"folder": temp}
        else:
            write_tree(temp, {"step.sh": step["run"], "output": ""})
            own = {name: filled(value, context) for name, value in step["env"].items()}
            done = execute(
                *("bash", "--noprofile", "--norc", "-eo", "pipefail", temp / "step.sh"),
                cwd=workspace / filled(step.get("working-directory", "."), context),
                env=env | own,
                timeout=600,
            )
            outputs = dict(
                line.split("=", 1) for line in (temp / "output").read_text().splitlines()
            )
            code, run.log = done.returncode, run.log + done.stdout + done.stderr
        outcome = "failure" if code else "success"
        context["steps"][step.get("id")] = {"outputs": outputs, "outcome": outcome}
        run.status = run.status or code
    run.summary = (temp / "summary").read_text()
    run.outputs = {
        name: filled(given["value"], context) for name, given in ACTION["outputs"].items()
    }
    return run


def bodies(comments):
    return [comment["body"] for comment in json.loads(comments.read_text())]
