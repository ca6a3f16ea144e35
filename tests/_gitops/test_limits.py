"""Input past a limit gets a quick refusal, and no program outlives a run."""

import resource
import signal
import sys

import pytest
from gitops import app, app_set, chart, commit, rendered
from support import (
    cli,
    eventually,
    execute,
    has_ended,
    interrupted,
    obj,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf


def listed(key, count):
    return {"list": {"elements": [{key: str(number)} for number in range(count)]}}


def matrix(*generators):
    return {"matrix": {"generators": list(generators)}}


def test_a_matrix_has_a_limit(repo):
    huge = matrix(matrix(listed("a", 200), listed("b", 200)), listed("c", 200))
    found = rendered(repo, {"a.yaml": app_set("all", [huge], "{{a}}", [], go=False)})
    assert found == {"all": "a matrix gives more than the limit of 20,000 results"}


def test_the_number_of_apps_has_a_limit(repo):
    many = [matrix(listed("a", 110), listed("b", 100))]
    sets = stream(*(app_set(name, many, "{{a}}-{{b}}", [], go=False) for name in "xy"))
    with pytest.raises(mf.ConfigError) as caught:
        rendered(repo, {"a.yaml": sets})
    assert (
        str(caught.value)
        == "sets and parents make more than the limit of 20,000 apps; divide them among environments"
    )


@pytest.mark.parametrize(("groups", "is_refused"), [(9, False), (30, True)])
def test_the_alternatives_of_a_glob_have_a_limit(repo, groups, is_refused):
    body = app("web", directory={"include": "{a,b}" * groups + ".yaml"})
    found = rendered(repo, {"a.yaml": body, "web/abababbab.yaml": obj("ConfigMap", "a")})["web"]
    refusal = "a glob has more than the limit of 1,000 alternatives; use * in place of some"
    assert found == (refusal if is_refused else [obj("ConfigMap", "a")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{{ " + "(" * 2000 + "1" + ")" * 2000 + " }}", "its parentheses are nested too deeply"),
        ("{{ " + ".a" * 40 + " }}", "a parameter is nested too deeply"),
    ],
    ids=["parentheses", "fields"],
)
def test_a_template_that_is_nested_without_end(repo, text, cause):
    body = app_set("all", [listed("a", 1)], "a", [text], goTemplateOptions=["missingkey=error"])
    assert rendered(repo, {"a.yaml": body}) == {"all": f"a Go template fails: {cause}"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which programs are a run's")
def test_a_renderer_ends_when_the_command_is_killed(repo, tmp_path, monkeypatch):
    pid = tmp_path / "pid"
    write_tree(
        tmp_path, {"hangs": f"#!/bin/sh\necho $$ > {pid}.new; mv {pid}.new {pid}; exec sleep 60\n"}
    )
    monkeypatch.setenv("HELM_BINARY", str(tmp_path / "hangs"))
    commit(repo, {"a.yaml": app("web"), **chart("web")})
    assert interrupted(["apps"], signal.SIGKILL, pid.exists, cwd=repo) == (b"", -signal.SIGKILL)
    eventually(lambda: has_ended(pid))


def test_sigterm_ends_a_run_whose_thread_never_does():
    code = """
import os, threading
from concurrent.futures import ThreadPoolExecutor
from manifest_fixups import _report
_report._SECONDS_TO_CLEAN_UP = 1
def job():
    with ThreadPoolExecutor() as pool:
        pool.submit(threading.Event().wait)
        os.kill(os.getpid(), 15)
_report.interruptibly(job)
"""
    assert execute(sys.executable, "-c", code).returncode == -signal.SIGALRM


def test_a_full_temporary_folder_is_not_blamed_on_a_file(repo):
    commit(repo, {"a.yaml": app("web"), "web/logo.png": "x" * 300_000})
    limit = (100_000, 100_000)
    done = cli(
        "apps", cwd=repo, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert refusal_of(done) == (
        "manifest-fixups: error: the repository cannot be copied to the temporary folder:"
        " File too large; make room there, or name another in TMPDIR\n"
    )


def test_a_file_in_another_encoding_is_named_and_the_others_go_on(repo):
    commit(repo, {"a.yaml": app("web"), "web/keep": ""})
    (repo / "b.yaml").write_bytes(b"# Caf\xe9\n" + stream(app("cafe")).encode())
    found = rendered(repo)
    assert found["web"] == [] and found["b.yaml"].startswith("b.yaml:1: not valid UTF-8")
