"""What a helmfile says counts wherever and however it says it, and its hooks run once."""

import pytest
from support import cli, execute, names, need, output_of, refusal_of, write_tree

import manifest_fixups as mf
from manifest_fixups import render

CHART = {
    "app/Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
    "app/templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\n"
    "data: {values: {{ toJson .Values | quote }}}\n",
    "wrapper": '#!/bin/sh\ncase $1 in template) set -- "$@" --set by=wrapper;; esac\nexec helm "$@"\n',
}
ONE = "releases: [{name: a, namespace: shop, chart: ./app}]\n"
TWO = """\
releases:
  - {name: db, namespace: data, chart: ../app, createNamespace: false}
  - {name: web, namespace: shop, chart: ../app, needs: [data/db]}
"""


@pytest.fixture
def folder(tmp_path):
    need("helmfile", "helm")
    return write_tree(tmp_path, CHART)


@pytest.mark.parametrize("entry", ["parts", "{path: parts/*}", "'{{ \"parts\" }}/a.yaml'"])
@pytest.mark.parametrize("event", ["prepare", "cleanup"])
def test_needs_are_learnt_from_any_nested_file_while_hooks_run_once(folder, entry, event):
    hooks = f"hooks: [{{events: [{event}], command: sh, args: [-c, 'echo ran >> {folder}/log']}}]"
    nested = TWO.replace("createNamespace", f"{hooks}, createNamespace") + hooks
    write_tree(folder, {"helmfile.yaml.gotmpl": f"helmfiles: [{entry}]", "parts/a.yaml": nested})
    manifest = mf.loads(
        output_of(cli("helmfile", "--sync-plan", "--create-namespaces", cwd=folder))
    )
    assert names(manifest) == ["Namespace/shop", "ConfigMap/db", "ConfigMap/web"]
    assert manifest.one(name="web").annotations == {"argocd.argoproj.io/sync-wave": "1"}
    assert (folder / "log").read_text() == "ran\nran\n"


def test_needs_survive_helm_3s_post_renderer(folder, helm_with_plugin):
    state = "helmDefaults: {postRenderer: manifest-fixups}\n" + TWO
    write_tree(folder, {"parts/helmfile.yaml": state})
    manifest = render.helmfile(folder / "parts", helm_binary=helm_with_plugin, read_needs=True)
    assert [each.origin.needs for each in manifest] == [(), ("data/db",)]


def remote(folder, text):
    write_tree(folder, {"remote/base.yaml": text})
    for command in ("init -qb main", "add .", "commit -qm base"):
        git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
        output_of(execute(*git, *command.split(), cwd=folder / "remote"))
    return f"git::file://{folder}/remote@base.yaml?ref=main"


def saying(folder, setting, where):
    """A helmfile with one release, and the top-level `setting` in one of the places for it."""
    files = {
        "own": lambda: {"helmfile.yaml": setting + ONE},
        "base": lambda: {"helmfile.yaml": f"bases: [b.yaml]\n---\n{ONE}", "b.yaml": setting},
        "nested": lambda: {"helmfile.yaml": "helmfiles: [n.yaml]\n", "n.yaml": setting + ONE},
        "read": lambda: {"helmfile.yaml.gotmpl": '{{ readFile "s" }}\n' + ONE, "s": setting},
        "remote": lambda: {"helmfile.yaml": f"bases: ['{remote(folder, setting)}']\n---\n{ONE}"},
        "unmet": lambda: {
            "helmfile.yaml.gotmpl": f"{{{{ if false }}}}\n{setting}{{{{ end }}}}\n{ONE}"
        },
    }
    return write_tree(folder, files[where]())


PLACES = ["own", "base", "nested", "read", "remote", "unmet"]


@pytest.mark.parametrize("where", PLACES)
def test_helm_binary_is_followed(folder, where):
    values = render.helmfile(saying(folder, "helmBinary: ./wrapper\n", where)).one().get("data")
    assert values == {"values": "{}" if where == "unmet" else '{"by":"wrapper"}'}


@pytest.mark.parametrize("where", PLACES)
def test_the_default_for_create_namespace_is_followed(folder, where):
    saying(folder, "helmDefaults:\n  wait: true\n  createNamespace: false\n", where)
    origin = render.helmfile(folder, read_create_namespace=True).one().origin
    assert origin.create_namespace == (where == "unmet")


def test_two_helm_binaries_are_an_error(folder):
    files = {"helmfile.yaml": "helmfiles: [n.yaml]\nhelmBinary: ./wrapper\n" + ONE}
    write_tree(folder, files | {"n.yaml": ONE.replace("name: a", "name: b")})
    assert "another helmBinary" in refusal_of(cli("helmfile", cwd=folder), 2)
    assert len(render.helmfile(folder, helm_binary="helm")) == 2


def with_value(folder, text):
    release = {"name": "a", "namespace": "shop", "chart": "./app", "values": [{"text": text}]}
    return write_tree(folder, {"helmfile.yaml": {"releases": [release]}})


@pytest.mark.parametrize(
    "template",
    [
        '{{ with secret (env "DB_PATH") }}{{ .Data.password }}{{ end }}',
        '{{ key (printf "service/%s" (env "DB_PATH")) }}',
        '{{ range service "db" }}{{ env "DB_PATH" }}{{ end }}',
        '{{ env "DB_PATH" }}: {{ .CommonLabels.alertname }}',
    ],
)
def test_another_programs_template_stays(folder, template):
    assert "DB_PATH" in render.helmfile(with_value(folder, template)).one().text


def test_a_plain_file_is_a_template_where_helmfile_is_told_so(folder):
    with_value(folder, '{{ env "COLOUR" | default "blue" }}')
    with pytest.raises(mf.ConfigError, match="gotmpl"):
        render.helmfile(folder)
    env = {"HELMFILE_RENDER_YAML": "true", "COLOUR": "red"}
    assert render.helmfile(folder, env=env).one().get("data", "values") == '{"text":"red"}'


def test_each_renderers_warnings_are_passed_on(folder):
    need("kustomize")
    files = {
        "helmfile.yaml": ONE.replace("}]", ", missingFileHandler: Warn, values: [prod.yaml]}]"),
        "app/Chart.yaml": CHART["app/Chart.yaml"] | {"deprecated": True},
        "kustomization.yaml": "commonLabels: {a: b}\nconfigMapGenerator: [{name: a}]\n",
    }
    write_tree(folder, files)
    assert "prod.yaml" in refusal_of(cli("helmfile", "--strict", cwd=folder))
    assert "deprecated" in str(*render.chart(folder / "app").warnings)
    assert "commonLabels" in str(*render.kustomize(folder).warnings)


@pytest.mark.parametrize("where", ["read", "unmet"])
def test_templates_are_evaluated_once_whatever_they_may_decide(folder, where):
    saying(folder, "helmBinary: ./wrapper\nhelmDefaults: {createNamespace: false}\n", where)
    state = folder / "helmfile.yaml.gotmpl"
    counting = '{{ exec "sh" (list "-c" "echo once >> log") }}\n'
    other = '- {name: {{ print "b" }}, namespace: shop, chart: ./app}\n'
    releases = "releases:\n- {name: a, namespace: shop, chart: ./app}\n" + other
    state.write_text(counting + state.read_text().replace(ONE, releases))
    for release, code in (("b", 0), ("c", 1)):
        step = {"labels": {"target": {"release": release}, "set": {"a": "b"}}}
        write_tree(folder, {"fixups.yaml": {"transforms": [step]}, "log": ""})
        flags = ["--create-namespaces", "--config=fixups.yaml", "--", "-l", "name=a"]
        done = cli("helmfile", *flags, cwd=folder)
        assert (done.returncode, (folder / "log").read_text()) == (code, "once\n"), done.stderr


def test_the_log_that_tells_of_templates_shows_only_warnings_and_errors(folder):
    release = (
        "{name: a, namespace: b, chart: ./app, missingFileHandler: HANDLER, values: [no.yaml]}"
    )
    state = '{{ toYaml (dict "values" (list (dict "a" "hunter22"))) }}\nreleases: [RELEASE]\n'
    for handler, code in (("Warn", 0), ("Error", 1), ("Debug", 0)):
        text = state.replace("RELEASE", release.replace("HANDLER", handler))
        done = cli("helmfile", cwd=write_tree(folder, {"helmfile.yaml.gotmpl": text}))
        assert (done.returncode, "no.yaml" in done.stderr) == (code, handler != "Debug")
        assert "hunter22" not in done.stderr and "rendering" not in done.stderr
