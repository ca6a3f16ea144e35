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


def through_helm(helm, tmp_path, template):
    files = {"Chart.yaml": {"apiVersion": "v2", "name": "c", "version": "1.0.0"}}
    chart = write_tree(tmp_path / "c", {**files, "templates/a.yaml": template})
    flags = through_us("-n=a", f"--log-file={tmp_path / 'log'}")
    plain, ours = (
        {
            each.name: each.get("data")
            for each in mf.loads(output_of(execute(helm, "template", "r", chart, *more)))
        }
        for more in ([], flags)
    )
    return plain, ours, (tmp_path / "log").read_text()


def config_map(name, data):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:{data}\n"


@pytest.mark.parametrize("use", [" *all", "\n  <<: *all\n  more: x", "\n  again: *one"])
def test_aliases_between_a_lists_items_survive(helm_with_plugin, tmp_path, use):
    items = [config_map("first", " &all\n  colour: &one red"), config_map("second", use)]
    template = "apiVersion: v1\nkind: List\nitems:\n"
    template += "".join("- " + each.rstrip().replace("\n", "\n  ") + "\n" for each in items)
    plain, ours, _ = through_helm(helm_with_plugin, tmp_path, template)
    assert ours == plain and len(ours) == 2


@pytest.mark.parametrize(
    "data", ["\n  a: |\n    text", "\n  a: >\n    text", "\n  a: |\n    text\n  b: c"]
)
def test_a_line_break_that_helm_cuts_off_is_named(helm_with_plugin, tmp_path, data):
    template = config_map("first", data) + "---\n" + config_map("second", " {}")
    plain, ours, log = through_helm(helm_with_plugin, tmp_path, template)
    assert ("ConfigMap/first: ends in a block of text" in log) == (ours != plain)
