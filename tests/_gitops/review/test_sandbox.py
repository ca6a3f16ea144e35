"""A pull request's chart or kustomization reads nothing outside, with Landlock or without."""

import io
import json
import tarfile

import pytest
from gitops import app, chart, commit
from support import COMMAND, NO_LANDLOCK, execute, need, obj, output_of, write_tree

CANARY = "canary-Zq8"
KERNELS = pytest.mark.parametrize("kernel", [[], NO_LANDLOCK], ids=["landlock", "no landlock"])
BASE = {"kustomization.yaml": {"resources": ["a.yaml"]}, "a.yaml": obj("ConfigMap", "a")}


@pytest.fixture(autouse=True)
def _programs():
    need("git", "helm", "kustomize", "helmfile")


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.fixture
def outside(tmp_path):
    files = {
        **chart("private", values={"v": CANARY}),
        **below("base", BASE | {"a.yaml": obj("ConfigMap", CANARY.lower(), data={"a": CANARY})}),
        "schema.json": {"const": CANARY},
        "values.yaml": {"v": CANARY},
    }
    return commit(tmp_path / "outside", files)


def schema_with(reference):
    return {"properties": {"v": {"$ref": reference}}}


def inflating(**fields):
    entry = {"name": "inner", "releaseName": "a", **fields}
    return {"web/kustomization.yaml": {"helmCharts": [entry]}, **chart("web/charts/inner")}


def attacks(out):
    dependency = {"name": "private", "version": "1.0.0"}
    return {
        "a dependency": chart(
            "web", Dependencies=[dependency | {"Repository": f"file://{out}/private"}]
        ),
        "a schema": chart("web", values={"v": 1})
        | {"web/values.schema.json": schema_with(f"file://{out}/schema.json")},
        "a subchart's schema": chart("web")
        | chart("web/charts/inner", values={"v": 1})
        | {"web/charts/inner/values.schema.json": schema_with(f"{out}/schema.json")},
        "a base": {"web/kustomization.yaml": {"Resources": [f"{'../' * 20}{out}/base"]}},
        "a repository": {"web/kustomization.yaml": {"resources": [f"file://{out}//base"]}},
        "a chart's home": {
            "web/kustomization.yaml": {
                "helmGlobals": {"chartHome": str(out)},
                "helmCharts": [{"name": "private", "releaseName": "a", "valuesFile": "a.yaml"}],
            },
            "web/a.yaml": {"a": 1},
        },
        "an inflated chart's schema": inflating(valuesInline={"v": 1})
        | {"web/charts/inner/values.schema.json": schema_with(f"file://{out}/schema.json")},
    }


def review(repo, kernel, *flags):
    argv = ["review", "--base=main", "--kustomize-option=--enable-helm", *flags]
    return execute(*kernel, *COMMAND, *argv, cwd=repo)


def changed(tmp_path, files):
    return write_tree(commit(tmp_path / "repo", {"app.yaml": app("web"), "web/keep": ""}), files)


@KERNELS
@pytest.mark.parametrize("attack", attacks("/"))
def test_review_reads_nothing_outside(tmp_path, outside, attack, kernel):
    done = review(changed(tmp_path, attacks(outside)[attack]), kernel)
    assert done.returncode == 1 and "web" in done.stdout and "Traceback" not in done.stderr
    assert CANARY not in done.stdout + done.stderr


@pytest.mark.parametrize("attack", ["a schema", "a chart's home", "an inflated chart's schema"])
def test_those_files_do_read_outside_if_they_are_trusted(tmp_path, outside, attack):
    assert CANARY in review(changed(tmp_path, attacks(outside)[attack]), [], "--trust").stdout


@KERNELS
def test_a_packed_subchart_cannot_hide_its_schema_under_another_spelling(tmp_path, outside, kernel):
    repo = changed(tmp_path, chart("web") | {"web/charts/keep.prov": ""})
    files = {
        "inner/Chart.yaml": {"apiVersion": "v2", "name": "inner", "version": "1.0.0"},
        "inner/values.yaml": {"v": 1},
        "inner/a/../values.schema.json": schema_with(f"file://{outside}/schema.json"),
    }
    with tarfile.open(repo / "web/charts/inner-1.0.0.tgz", "w:gz") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), json.dumps(content).encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    assert CANARY not in review(repo, kernel).stdout
    assert CANARY in review(repo, kernel, "--trust").stdout


HARMLESS = {
    "a chart": chart(
        "web", "", dependencies=[{"name": "lib", "version": "1.0.0", "repository": "file://../lib"}]
    )
    | chart("lib")
    | {"web/values.schema.json": {"$defs": {"a": {}}, **schema_with("#/$defs/a")}},
    "a kustomization": below("base", BASE) | {"web/kustomization.yaml": {"resources": ["../base"]}},
    "an inflated chart": inflating(),
}


@KERNELS
@pytest.mark.parametrize("files", HARMLESS.values(), ids=HARMLESS)
def test_harmless_files_render_in_review_and_in_the_plugin(tmp_path, files, kernel):
    repo = changed(tmp_path, files)
    assert "ConfigMap" in output_of(review(repo, kernel))
    assert "kind: ConfigMap" in output_of(generate(repo, kernel))


def generate(repo, kernel, **env):
    env |= {"ARGOCD_APP_NAME": "web", "ARGOCD_APP_NAMESPACE": "a", "ARGOCD_APP_SOURCE_PATH": "web"}
    env["MANIFEST_FIXUPS_KUSTOMIZE_OPTIONS"] = "--enable-helm"
    return execute(*kernel, *COMMAND, "cmp", "generate", cwd=repo / "web", env=env)


@KERNELS
@pytest.mark.parametrize("attack", attacks("/"))
def test_the_plugin_reads_nothing_outside(tmp_path, outside, attack, kernel):
    done = generate(changed(tmp_path, attacks(outside)[attack]), kernel)
    assert done.returncode and CANARY not in done.stdout + done.stderr


def test_a_helmfile_needs_landlock(tmp_path):
    state = {"releases": [{"name": "a", "chart": "./chart"}]}
    repo = changed(tmp_path, {"web/helmfile.yaml": state, **chart("web/chart")})
    assert "--trust" in review(repo, NO_LANDLOCK).stdout
    assert "MANIFEST_FIXUPS_READABLE=/" in generate(repo, NO_LANDLOCK).stderr
    assert "kind: ConfigMap" in output_of(generate(repo, NO_LANDLOCK, MANIFEST_FIXUPS_READABLE="/"))
