"""The plugin gives what Argo CD's own renderers give, or refuses."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from support import (
    EXAMPLES,
    crd,
    execute,
    names,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

from manifest_fixups import argocd
from manifest_fixups.argocd import BuildEnvironment
from manifest_fixups.testing import run_cmp

PLUGIN = EXAMPLES / "argocd/plugin.yaml"
SEES = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {kube: "{{ .Capabilities.KubeVersion.Minor }}", home: {{ .Release.Namespace }}, size: {{ quote .Values.size }},
  api: {{ .Capabilities.APIVersions.Has "x/v1/Tree" }}}
"""


def chart(folder, template=SEES, **fields):
    about = {"apiVersion": "v2", "name": os.path.basename(folder), "version": "1.0.0", **fields}
    return {
        f"{folder}/Chart.yaml": about,
        f"{folder}/values.yaml": "size: 1\n",
        f"{folder}/templates/a.yaml": template,
    }


def release(name, **fields):
    return {"name": name, "namespace": name, "chart": "./c", **fields}


@pytest.fixture
def generate(tmp_path):
    need("helm", "helmfile", "kustomize")
    return lambda files, **options: run_cmp(PLUGIN, write_tree(tmp_path / "repo", files), **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sub/b.jsonnet", "{}", "each with a kind"),
        ("B.YAML", stream(obj("Secret", "b")), "lower case"),
        ("b.yaml", stream(obj("Secret", "b")) + "a: [\n", "invalid YAML"),
        ("b.yaml", "kind: Secret\n", "no apiVersion"),
        ("package.json", {"name": "x"}, "no apiVersion"),
    ],
)
def test_a_directory_refuses_what_it_would_get_wrong(generate, name, content, message):
    said = refusal_of(
        generate({"a.yaml": obj("Secret", "a"), name: content}, parameters={"recurse": "true"})
    )
    assert name in said and message in said


def test_a_directory_says_what_it_skips(generate):
    done = generate(
        {
            "a.yaml": obj("Secret", "a"),
            "values.yaml": "a: {kind: b}\n",
            ".argocd-source.yaml": "kind: x\n",
        }
    )
    assert names(done.manifest) == ["Secret/a"] and "values.yaml is no manifest" in done.stderr


def test_every_sort_of_release_sees_the_cluster(generate, helm):
    patch = obj("ConfigMap", "patched", labels={"a": "b"})
    releases = [
        release("plain"),
        release("own", kubeVersion="1.27.0"),
        release("patched", strategicMergePatches=[patch]),
        release("forced", forceNamespace="forced", kubeVersion="1.28.0"),
        release("built", chart="./k"),
    ]
    files = {**chart("c"), **chart("k/charts/c"), "helmfile.yaml": {"releases": releases}}
    files["k/kustomization.yaml"] = {"helmCharts": [{"name": "c", "releaseName": "built"}]}
    many = [f"service{n}.cloud.provider.example/v1beta1/ManagedThing{n}" for n in range(2100)]
    done = generate(
        files,
        kube_version="1.29.3",
        api_versions=[*many, "x/v1/Tree"],
        sidecar_env={"HELM_BINARY": helm},
    )
    seen = {
        r.name: (r.get("data", "kube"), r.get("data", "api"))
        for r in done.manifest.select(kind="ConfigMap")
    }
    assert seen == {"own": ("27", True), "forced": ("28", True)} | dict.fromkeys(
        ("plain", "patched", "built"), ("29", True)
    )


def test_a_committed_subchart_wins_and_a_shared_crd_appears_once(generate, tmp_path):
    definition = {"crds/a.yaml": crd("Tree")}
    older = write_tree(
        tmp_path,
        chart("sub", stream(obj("Secret", "committed"))) | {"sub/crds/a.yaml": crd("Tree")},
    )
    output_of(execute("helm", "package", older / "sub", "-d", tmp_path / "repo/app/charts"))
    wanted = [{"name": "sub", "version": "^1.0.0", "repository": "file://../sub"}]
    files = chart("app", dependencies=wanted) | chart(
        "sub", stream(obj("Secret", "newer")), version="1.1.0"
    )
    files |= {f"app/{name}": content for name, content in definition.items()}
    assert sorted(names(generate(files, path="app", namespace="a").manifest)) == [
        "ConfigMap/app",
        "CustomResourceDefinition/trees.shop.example",
        "Secret/committed",
    ]


@pytest.mark.parametrize(
    "escape",
    [
        {"link": "c/files/a.txt"},
        {"link": "c/charts/sub"},
        {"link": "dep/templates/b.yaml", "repository": "file://../dep"},
        {"repository": "file://OUTSIDE"},
        *(
            {"options": each}
            for each in (
                "-f OUTSIDE",
                "-fOUTSIDE",
                "--values=values.yaml,OUTSIDE",
                '--values="OUTSIDE"',
            )
        ),
        *(
            {"options": each}
            for each in (
                "--set-file a=values.yaml,b=OUTSIDE",
                "--set-file=a={OUTSIDE}",
                "-gf OUTSIDE",
            )
        ),
        {"options": "--values=file://OUTSIDE"},
    ],
    ids=str,
)
def test_a_chart_reads_nothing_outside_the_repository(generate, tmp_path, escape):
    outside = write_tree(tmp_path, chart("outside")) / "outside"
    escape = {key: value.replace("OUTSIDE", str(outside)) for key, value in escape.items()}
    if "link" in escape:
        (link := tmp_path / "repo" / escape["link"]).parent.mkdir(parents=True)
        link.symlink_to(outside)
    wanted = (
        [{"name": "dep", "version": "1.0.0", "repository": escape["repository"]}]
        if "repository" in escape
        else []
    )
    done = generate(
        chart("c", dependencies=wanted) | chart("dep"),
        path="c",
        env={"HELM_TEMPLATE_OPTIONS": escape.get("options", "")},
    )
    assert "of the repository" in refusal_of(done, 2)


def test_the_operator_may_name_files_outside_it(generate, tmp_path):
    env = {
        "HELM_TEMPLATE_OPTIONS": f"--values={write_tree(tmp_path, {'v.yaml': 'size: 5'})}/v.yaml"
    }
    assert (
        generate(chart("c"), path="c", namespace="a", sidecar_env=env)
        .manifest.one()
        .get("data", "size")
        == "5"
    )


@pytest.mark.parametrize(
    ("cwd", "source_path", "root"),
    [
        ("r/apps/web", "apps/web", "r"),
        ("r/web", "apps/web", "r"),
        ("r", ".", "r"),
        ("_cmp_server/id/real", "link", "_cmp_server/id"),
    ],
)
def test_the_repositorys_root(tmp_path, monkeypatch, cwd, source_path, root):
    (tmp_path / cwd).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / cwd)
    assert BuildEnvironment(source_path=source_path).repository_root == tmp_path / root


@pytest.mark.parametrize("where", ["helmfile.yaml", "nested/a.yaml"])
@pytest.mark.parametrize(
    "expression", ['{{ requiredEnv "SIZE" }}', "{{ .Environment.Name }}", "{{ .Values.size }}"]
)
def test_a_template_that_helmfile_would_not_render_is_refused(generate, where, expression):
    state = {
        "releases": [
            release(
                "a",
                chart=os.path.relpath("c", os.path.dirname(where) or "."),
                values=[{"size": expression}],
            )
        ]
    }
    done = generate(
        chart("c") | {"helmfile.yaml": {"helmfiles": ["nested/*.yaml"]}} | {where: state}
    )
    assert f"{where}:" in refusal_of(done, 2) and "gotmpl" in done.stderr


def test_templates_for_a_release_or_for_its_chart_are_fine(generate):
    values = [{"size": "{{ $labels.instance }}", "unused": "{{ .Values.other }}"}]
    state = {
        "releases": [
            release("a", namespace="{{ .Environment.Name }}-{{ .Release.Name }}", values=values)
        ]
    }
    made = generate(chart("c") | {"helmfile.yaml": state}).manifest.one(kind="ConfigMap")
    assert (made.namespace, made.get("data", "size")) == ("default-a", "{{ $labels.instance }}")


@pytest.mark.parametrize(
    "fields",
    [
        'namespace: a, values: [size: {{ len "abc" }}]',
        "namespace: '{{ .Release.Name }}', values: [size: 3]",
    ],
)
def test_an_inline_helmfile_may_be_a_template(generate, fields):
    parameters = {"HELMFILE_HELMFILE": f"releases: [{{name: a, chart: ../c, {fields}}}]"}
    done = generate(
        chart("c"),
        parameters=parameters,
        sidecar_env={"MANIFEST_FIXUPS_ALLOW_INLINE_HELMFILE": "true"},
    )
    assert done.manifest.one(kind="ConfigMap", namespace="a").get("data", "size") == "3"


def test_create_namespace_false_in_a_release_or_in_the_defaults(generate):
    nested = [release("off", chart="../c"), release("on", chart="../c", createNamespace=True)]
    files = {
        "helmfile.yaml": {
            "helmfiles": ["n/a.yaml"],
            "releases": [
                release("a"),
                release("b", createNamespace=False),
                release("c", namespace="a", createNamespace=False),
            ],
        },
        "n/a.yaml": {"helmDefaults": {"createNamespace": False}, "releases": nested},
    }
    template = SEES.replace("{{ .Release.Name }}", "x{{ .Release.Name }}").replace(
        "{{ .Release.Namespace }}", "x"
    )
    assert names(generate(chart("c", template) | files).manifest.select(kind="Namespace")) == [
        "Namespace/a",
        "Namespace/on",
    ]


def test_selectors_may_leave_a_steps_release_out_but_a_misspelt_one_fails(generate):
    def run(name, **parameters):
        steps = [{"labels": {"target": {"release": name}, "set": {"a": "b"}}}]
        state = "environments: {prod: {}}\n---\nreleases: [{name: web, chart: ./c}, {name: db, chart: ./c}]"
        files = chart("c") | {"helmfile.yaml": state, "fixups.yaml": {"transforms": steps}}
        return generate(
            files, namespace="a", parameters={"helmfile-environment": "prod", **parameters}
        )

    assert names(run("db", **{"helmfile-selectors": ["name=web"]}).manifest) == ["ConfigMap/web"]
    assert "nothing matches release='bd'" in refusal_of(
        run("bd", **{"helmfile-selectors": "name=web"})
    )
    typo = run("db", **{"helmfile-selector": "name=web"})
    assert "did you mean 'helmfile-selectors'" in refusal_of(typo, 2)
    similar = run("db", selectors="name=web", size="3")
    assert len(similar.manifest) == 2 and similar.stderr.count("warning") == 1
    assert "did you mean 'helmfile-selectors'" in similar.stderr


def test_the_sidecars_cache_has_entries_for_each_app(tmp_path):
    need("helmfile", "helm")
    sidecar = {"MANIFEST_FIXUPS_CACHE": str(tmp_path), "MANIFEST_FIXUPS_JOBS": "2"}
    plugin, counts = EXAMPLES / "argocd/plugin.yaml", []
    for name in ("shop", "shop", "other"):
        assert run_cmp(plugin, EXAMPLES / "helmfile", app_name=name, sidecar_env=sidecar).manifest
        counts.append(len(list(tmp_path.iterdir())))
    assert counts == [3, 3, 6]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(obj("Secret", "b"), indent=2),
        '  "apiVersion": v1\n  "kind": Secret\n  "metadata": {name: b}\n',
    ],
)
def test_a_directory_finds_a_manifest_however_it_is_spelt(generate, text):
    done = generate({"a.yaml": obj("Secret", "a"), "b.yaml": text})
    assert names(done.manifest) == ["Secret/a", "Secret/b"]


@pytest.mark.parametrize(
    ("given", "template", "is_refused"),
    [
        ({"stage": "prod"}, "{{ .Values.stage }}", True),
        ("stage.yaml", "{{ .Values.stage }}", True),
        ({}, '{{ .Values | get "stage" "dev" }}', True),
        ({"stage": "prod"}, "{{ .Values.theChartsOwn }}", False),
    ],
)
def test_a_template_for_helmfile_is_refused_even_if_the_output_hides_it(
    generate, helm, given, template, is_refused
):
    parts = (
        {"environments": {"default": {"values": [given]}}},
        {"releases": [release("a", values=[{"unprinted": template}])]},
    )
    state = "".join(f"---\n{yaml.safe_dump(part)}" for part in parts)
    done = generate({**chart("c"), "stage.yaml": {"stage": "prod"}, "helmfile.yaml": state})
    assert (bool(done.returncode), "holds a template" in done.stderr) == (is_refused, is_refused)


def test_two_sources_render_at_once_in_one_process(tmp_path):
    """Each app's Helm waits for the other's to start, so neither can finish alone."""
    need("helm", "helmfile")
    template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Values.who }}}}"
    chart = {"Chart.yaml": {"apiVersion": "v2", "name": "c", "version": "1.0.0"}}
    chart["templates/map.yaml"] = f"---\n{template}"
    release = 'releases: [{name: r, chart: ./c, values: [{who: {{ requiredEnv "WHO" }} }]}]'
    waiting = 'touch "$MEET/$ME"; until [ -e "$MEET/$OTHER" ]; do sleep 0.05; done'
    write_tree(tmp_path, {"helm": f'#!/bin/sh\n{waiting}\nexec helm "$@"\n'})
    write_tree(tmp_path / "one", {**chart, "own.yaml": {"who": "chart"}})
    write_tree(tmp_path / "two", {"helmfile.yaml.gotmpl": release})
    write_tree(tmp_path / "two/c", chart)
    (tmp_path / "meet").mkdir()

    def render(me, other, **own):
        app = argocd.BuildEnvironment(instance_name=me, destination_namespace=me, **own)
        env = {"HELM_BINARY": f"{tmp_path}/helm", "MEET": f"{tmp_path}/meet", "ME": me}
        env |= {"OTHER": other, "MANIFEST_FIXUPS_READABLE": "/"}
        where = {"folder": tmp_path / me, "env": env}
        return argocd.fix_app(app, argocd.render_app(app, **where), **where).one()

    before = dict(os.environ)
    with ThreadPoolExecutor() as pool:
        one = pool.submit(render, "one", "two", parameters={"values-files": ["o*.yaml"]})
        two = pool.submit(render, "two", "one", env={"WHO": "helmfile"})
    found = [(each.result().name, each.result().namespace) for each in (one, two)]
    assert (found, dict(os.environ)) == ([("chart", "one"), ("helmfile", "two")], before)
