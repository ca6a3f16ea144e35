"""A user's own post-renderer, as the manual has it."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from gitops import chart
from support import (
    ROOT,
    deployment,
    execute,
    need,
    needs_models,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf

EXAMPLE = ROOT / "examples/post-renderer/harden.py"
READ_ONLY = "spec.template.spec.containers[0].securityContext.readOnlyRootFilesystem"
SECRET = "hunter2-hunter2"
pytestmark = needs_models


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(EXAMPLE, tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("HELM_DATA_HOME", str(tmp_path / "helm-data"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_it_runs_under_helm_and_helmfile(folder, helm, monkeypatch):
    need("helmfile")
    monkeypatch.setenv("PATH", str(Path(helm).parent), prepend=os.pathsep)
    renderer = "./harden.py"
    if output_of(execute(helm, "version", "--short")).startswith("v4"):
        plugin, renderer = output_of(execute(renderer, "helm-plugin")).strip(), "harden"
        output_of(execute(helm, "plugin", "install", plugin))
    release = {"name": "shop", "chart": "./shop", "postRenderer": renderer}
    write_tree(folder, chart("shop", deployment()) | {"helmfile.yaml": {"releases": [release]}})
    for argv in ([helm, "template", "shop", "--post-renderer", renderer], ["helmfile", "template"]):
        assert mf.loads(output_of(execute(*argv))).one()[READ_ONLY] is True


def test_it_runs_as_a_krm_function(folder):
    need("kustomize")
    function = {"config.kubernetes.io/function": "exec: {path: ./harden.py}"}
    files = {
        "kustomization.yaml": {"resources": ["web.yaml"], "transformers": ["harden.yaml"]},
        "web.yaml": deployment(),
        "harden.yaml": obj("shop.example/v1/Harden", "harden", annotations=function),
    }
    write_tree(folder, files)
    built = output_of(execute("kustomize", "build", "--enable-alpha-plugins", "--enable-exec"))
    assert mf.loads(built).one()[READ_ONLY] is True


@pytest.mark.parametrize(
    "given",
    [
        obj("ConfigMap", "agent", data={"agent.yaml": f"level: [{SECRET}"}),
        obj("ConfigMap", "agent", data={"agent.yaml": f"- {SECRET}"}),
        deployment(securityContext={"runAsUser": SECRET}),
    ],
    ids=["no YAML", "a list", "a wrong type"],
)
def test_no_failure_shows_a_value(given):
    said = refusal_of(execute(EXAMPLE, stdin=stream(given)))
    assert given["metadata"]["name"] in said and SECRET not in said


def test_an_exception_is_named_by_its_type_and_line(tmp_path):
    script = tmp_path / "own.py"
    script.write_text(
        "import manifest_fixups as mf\n"
        "mf.run_filter(lambda manifest: int(manifest.one()['stringData.a']))\n"
    )
    given = stream(obj("Secret", "a", stringData={"a": SECRET}))
    said = refusal_of(execute(sys.executable, script, stdin=given))
    assert "ValueError" in said and "own.py:2" in said and SECRET not in said


def test_the_example_passes_strict_mypy(tmp_path):
    output_of(execute("mypy", "--strict", EXAMPLE, cwd=ROOT, timeout=300))
