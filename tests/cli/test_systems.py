"""The command on systems that lack something: Windows, a temporary folder, os.memfd_create."""

import sys

import pytest
from gitops import chart
from support import COMMAND, cli, deployment, execute, need, output_of, refusal_of, write_tree

from manifest_fixups.cli._subcommands import SUBCOMMANDS

LIKE_WINDOWS = """\
import os, signal, sys
del signal.SIGHUP, signal.SIGKILL, signal.SIGSTOP, signal.SIGPIPE
del os.fchmod, os.getuid, os.killpg, os.mkfifo
sys.modules.update(dict.fromkeys(("fcntl", "pty", "termios", "resource")))
"""
HELMFILE = {"helmfile.yaml": {"releases": [{"name": "a", "chart": "./web"}]}, **chart("web")}


def python_that_runs(tmp_path, text):
    return {"PYTHONPATH": write_tree(tmp_path / "site", {"sitecustomize.py": text})}


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["--version"], "manifest-fixups"),
        (["-n", "shop", "--sync-plan", "-f", "a.yaml"], "namespace: shop"),
        (["-f", "a.yaml", "-o", "b.yaml"], ""),
        (["-f", "a.yaml", "--output-dir", "out"], ""),
        (["check", "-n", "shop", "-f", "a.yaml"], ""),
        (["diff", "a.yaml", "b.yaml"], "Deployment/other"),
        (["images", "-f", "a.yaml"], "nginx"),
    ],
)
def test_what_works_on_windows(tmp_path, arguments, printed):
    write_tree(tmp_path, {"a.yaml": deployment(), "b.yaml": deployment("other")})
    env = python_that_runs(tmp_path, LIKE_WINDOWS)
    assert printed in output_of(cli(*arguments, cwd=tmp_path, env=env))


@pytest.mark.parametrize("name", sorted(SUBCOMMANDS.keys() - {"check", "diff", "images"}))
def test_the_other_commands_say_that_they_do_not(tmp_path, name):
    said = refusal_of(cli(name, env=python_that_runs(tmp_path, LIKE_WINDOWS)), 2)
    assert "does not work on Windows" in said and said.count("\n") == 1


def test_the_library_imports_on_windows_and_says_that_it_cannot_render(tmp_path):
    program = """
import manifest_fixups as mf, manifest_fixups.testing._plugin
from manifest_fixups import render, testing
[getattr(package, name) for package in (mf, mf.kube, mf.analysis, testing) for name in dir(package)]
try:
    render.kustomize(binary=__import__("sys").executable)
except mf.FixupError as error:
    print(error)
"""
    done = execute(sys.executable, "-c", program, env=python_that_runs(tmp_path, LIKE_WINDOWS))
    assert "does not work on Windows" in output_of(done)


def test_the_plugin_renders_a_helmfile_without_memfd_create(tmp_path):
    need("helm", "helmfile")
    env = python_that_runs(tmp_path, "import os; vars(os).pop('memfd_create', None)")
    env |= {"ARGOCD_APP_NAME": "a", "ARGOCD_APP_NAMESPACE": "a"}
    done = cli("cmp", "generate", cwd=write_tree(tmp_path / "app", HELMFILE), env=env)
    assert "kind: ConfigMap" in output_of(done)


@pytest.mark.parametrize("arguments", [["helmfile"], ["cmp", "generate"], ["apps"]])
def test_a_missing_temporary_folder_is_named_in_words(tmp_path, arguments):
    need("helm", "helmfile")
    env = python_that_runs(tmp_path, "import tempfile; tempfile._candidate_tempdir_list = list")
    done = execute(*COMMAND, *arguments, cwd=write_tree(tmp_path / "app", HELMFILE), env=env)
    assert "TMPDIR" in refusal_of(done) and "Error" not in done.stderr
