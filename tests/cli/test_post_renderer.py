import pytest
from support import (
    EXAMPLES,
    INSTANCE,
    cli,
    crd,
    execute,
    names,
    need,
    output_of,
    refusal_of,
    stream,
    through_us,
    write_tree,
)

import manifest_fixups as mf

APP = EXAMPLES / "helmfile/charts/app"


def test_the_same_flags_work_on_both_majors(helm_with_plugin):
    flags = through_us("--namespace=shop", "--instance=demo")
    output = output_of(execute(helm_with_plugin, "template", "web", APP, *flags))
    deployment = mf.loads(output).one(kind="Deployment")
    assert (deployment.namespace, deployment.labels[INSTANCE]) == ("shop", "demo")
    assert deployment.origin.source == "app/templates/app.yaml"
    assert "postrender" not in output


def test_a_chart_of_only_crds(helm_with_plugin, tmp_path):
    chart = {
        "Chart.yaml": {"apiVersion": "v2", "name": "c", "version": "1.0.0"},
        "crds/a.yaml": stream(crd("Tree")),
    }
    command = [
        helm_with_plugin,
        "template",
        "r",
        write_tree(tmp_path / "c", chart),
        *through_us("-n=a"),
    ]
    assert not mf.loads(output_of(execute(*command)), allow_empty=True)
    output = output_of(execute(*command, "--include-crds"))
    assert names(mf.loads(output)) == ["CustomResourceDefinition/trees.shop.example"]


def test_the_log_file_has_what_helm_hides(helm_with_plugin, tmp_path):
    flags = through_us("--bogus", f"--log-file={tmp_path / 'log'}")
    assert execute(helm_with_plugin, "template", "web", APP, *flags).returncode == 1
    assert "unknown argument '--bogus'" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("in_defaults", [True, False])
def test_helmfile_passes_each_releases_namespace(helm_with_plugin, tmp_path, in_defaults):
    need("helmfile")
    arguments = ["--namespace={{ .Release.Namespace }}", "--instance={{ .Release.Name }}"]
    setting = {"postRenderer": "manifest-fixups", "postRendererArgs": arguments}
    releases = [{"name": "a", "namespace": "one"}, {"name": "b", "namespace": "two"}, {"name": "c"}]
    releases = [
        {**each, "chart": str(APP), **({} if in_defaults else setting)} for each in releases
    ]
    write_tree(
        tmp_path,
        {"helmfile.yaml": {"helmDefaults": setting if in_defaults else {}, "releases": releases}},
    )
    plain = execute("helmfile", "-b", helm_with_plugin, "template", cwd=tmp_path)
    ours = cli("helmfile", "--helm-binary", helm_with_plugin, cwd=tmp_path)
    for done in (plain, ours):
        found = mf.loads(output_of(done)).select(kind="Deployment")
        assert [(r.namespace, r.labels[INSTANCE]) for r in found] == [
            ("one", "a"),
            ("two", "b"),
            (None, "c"),
        ]


@pytest.mark.parametrize("flag", ["--diff", "--stage=rest", "--output=elsewhere"])
def test_helm_never_gets_a_partial_stream(flag, tmp_path):
    done = cli(
        flag, stdin=stream(crd("Tree")), env={"HELM_PLUGIN_NAME": "manifest-fixups"}, cwd=tmp_path
    )
    assert "partial stream" in refusal_of(done, 2)
