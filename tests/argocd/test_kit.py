"""Another renderer, and parameters beside the stock ones."""

import json
import sys

import pytest
from support import eventually, has_ended, obj, write_tree

START = """\
import subprocess, sys
from pydantic import BaseModel
import manifest_fixups as mf
from manifest_fixups import argocd
class Own(BaseModel):
    team: str = "none"
def build(app, own):
    return BUILD
raise SystemExit(argocd.run_plugin(build, parameters=Own, announce_stock=True))
"""
STOCK = (
    "argocd.fix_app(app, argocd.render_app(app).apply(mf.Labels('all', set={'team': own.team})))"
)


@pytest.fixture
def plugin(run_cmp, tmp_path):
    def run(build, phase="generate", **options):
        files = {"plugin.py": START.replace("BUILD", build), "outside": "hunter22"}
        write_tree(tmp_path, files | {"repo/a.yaml": obj("ConfigMap", "a")})
        argv = [sys.executable, tmp_path / "plugin.py", phase]
        return run_cmp(argv, tmp_path / "repo", phase=phase, namespace="shop", **options)

    return run


def test_any_renderer_runs_and_reads_its_repository_alone(plugin, tmp_path):
    assert plugin("argocd.run_renderer(app, ['cat', 'a.yaml'])").manifest.one().name == "a"
    result = plugin(f"argocd.run_renderer(app, ['cat', {str(tmp_path / 'outside')!r}])")
    assert (result.returncode, result.stdout) == (1, "") and "Permission denied" in result.stderr


def test_its_failure_shows_no_secret_of_the_sidecar(plugin):
    build = "argocd.run_renderer(app, ['sh', '-c', 'echo bad $TOKEN >&2; exit 3'])"
    said = plugin(build, sidecar_env={"TOKEN": "hunter22"}).stderr
    assert "sh failed with exit status 3" in said and "bad" in said and "hunter22" not in said
    assert "is a list" in plugin("argocd.run_renderer(app, 'cat a.yaml')").stderr


def test_the_sidecars_timeout_ends_it_and_half_a_render_is_not_used(plugin, tmp_path):
    argv = ["sh", "-c", f"cat a.yaml; sleep 600 & echo $! > {tmp_path / 'pid'}; wait"]
    result = plugin(
        f"argocd.run_renderer(app, {argv!r})", sidecar_env={"MANIFEST_FIXUPS_TIMEOUT": "1"}
    )
    assert (result.returncode, result.stdout) == (1, "") and "did not finish" in result.stderr
    eventually(lambda: has_ended(tmp_path / "pid"))


def test_own_and_stock_parameters_go_together(plugin):
    made = plugin(STOCK, parameters={"team": "blue", "default-namespace": "other"}).manifest.one(
        name="a"
    )
    assert (made.labels["team"], made.namespace) == ("blue", "other")
    names = [each["name"] for each in json.loads(plugin(STOCK, "parameters").stdout)]
    assert names[0] == "team" and "sync-plan" in names


@pytest.mark.parametrize(
    ("build", "name", "words"),
    [
        (STOCK, "taem", "did you mean 'team'"),
        (STOCK, "sync-pln", "did you mean 'sync-plan'"),
        ("mf.load('a.yaml')", "sync-plan", "unknown parameter 'sync-plan'"),
    ],
)
def test_a_parameter_that_nothing_reads_is_an_error(plugin, build, name, words):
    result = plugin(build, parameters={name: "true"})
    assert result.returncode and not result.stdout and words in result.stderr
