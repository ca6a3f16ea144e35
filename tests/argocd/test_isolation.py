"""An app learns nothing of its sidecar: neither its files, nor its secrets through an error."""

import sys

import pytest
from support import EXAMPLES, names, need, obj, refusal_of, write_tree

from manifest_fixups.testing import run_cmp

PLUGIN = EXAMPLES / "argocd/plugin.yaml"
SECRET = "Zq8xT3vLm9Wk"
CHART = {
    "Chart.yaml": {"apiVersion": "v2", "name": "app", "version": "1.0.0"},
    "templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
    'data: {all: {{ list .Values (.Files.Get "link") | toJson | quote }}}\n',
}
APP = {f"app/{name}": content for name, content in CHART.items()}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="sidecars run on Linux")


@pytest.fixture(autouse=True)
def _programs():
    need("helm", "helmfile", "kustomize")


def helmfile(fields):
    return {**APP, "helmfile.yaml.gotmpl": f"releases:\n- name: a\n  chart: ./app\n  {fields}\n"}


def generate(tmp_path, files, **env):
    return run_cmp(
        PLUGIN, write_tree(tmp_path / "repository", files), namespace="a", sidecar_env=env
    )


READERS = {
    "values": helmfile("values: [OUT/values.yaml]"),
    "readFile": helmfile('values: [{a: {{ readFile "OUT/creds/password" }} }]'),
    "a command": helmfile('values: [{a: {{ exec "cat" (list "OUT/creds/password") }} }]'),
    "a reference": helmfile("values: [{a: ref+file://OUT/creds/password}]"),
    "set-file": helmfile("set: [{name: a, file: OUT/creds/password}]"),
    "a chart": {"helmfile.yaml": "releases: [{name: a, chart: OUT/chart}]\n"},
    "a base": {"kustomization.yaml": "resources: [../../../../../../../..OUT/base]\n"},
}


@pytest.fixture
def outside(tmp_path):
    files = {
        "values.yaml": {"a": SECRET},
        "creds/url": "https://git.example/team",
        "creds/password": SECRET,
        "base/kustomization.yaml": {"resources": ["a.yaml"]},
        "base/a.yaml": obj("ConfigMap", "a", data={"a": SECRET}),
        **{f"chart/{name}": content for name, content in CHART.items()},
        "chart/values.yaml": {"a": SECRET},
    }
    return write_tree(tmp_path / "sidecar", files)


@on_linux
@pytest.mark.parametrize("files", READERS.values(), ids=READERS)
def test_a_file_of_the_sidecar_is_read_only_if_its_operator_says_so(tmp_path, outside, files):
    files = {
        k: v.replace("OUT", str(outside)) if isinstance(v, str) else v for k, v in files.items()
    }
    env = {"MANIFEST_FIXUPS_GIT_CREDENTIALS": outside / "creds"}
    assert SECRET not in refusal_of(generate(tmp_path, files, **env))
    assert SECRET in generate(tmp_path, files, MANIFEST_FIXUPS_READABLE=outside, **env).stdout


@on_linux
def test_a_link_in_a_helmfiles_chart_does_not_lead_out(tmp_path, outside):
    repository = write_tree(tmp_path / "repository", helmfile("namespace: a"))
    (repository / "app/link").symlink_to(outside / "creds/password")
    assert "MANIFEST_FIXUPS_READABLE" in refusal_of(
        generate(tmp_path, {}, MANIFEST_FIXUPS_JOBS="2")
    )


def test_no_file_of_the_app_chooses_helm_or_kustomize(tmp_path):
    patch = "strategicMergePatches: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]"
    nested = "helmBinary: ./own\nkustomizeBinary: ./own\n"
    nested += f"releases: [{{name: a, chart: ./app, {patch}}}, {{name: b, chart: ./app}}]\n"
    files = {
        **APP,
        "helmfile.yaml": "helmfiles: [nested.yaml]\n",
        "nested.yaml": nested,
        "own": f"#!/bin/sh\ntouch {tmp_path}/chosen\n",
        # A step for a release that is left out makes the plugin list the releases too.
        "fixups.yaml": "transforms: [{labels: {target: {release: b}, set: {a: b}}}]\n",
    }
    command = ["manifest-fixups", "cmp", "generate"]
    repository, parameters = (
        write_tree(tmp_path / "repository", files),
        {"helmfile-selectors": "name=a"},
    )
    done = run_cmp(command, repository, namespace="a", parameters=parameters)
    assert names(done.manifest) == ["ConfigMap/a"]
    assert not (tmp_path / "chosen").exists()


FROM_ENVIRONMENT = '{{ requiredEnv "DB_PW" }}'
FROM_A_FILE = '{{ readFile "decrypted" }}'
SHORT_ENOUGH = {"app/values.schema.json": {"properties": {"a": {"pattern": "^.{0,3}$"}}}}
QUOTING = {
    "a typo beside it": {
        **helmfile("namespace: a"),
        "helmfile.yaml.gotmpl": "environments: {default: {values: [env.yaml.gotmpl]}}\n",
        "env.yaml.gotmpl": f"a: {FROM_A_FILE}\nb: c: d\n",
    },
    "a hook's argument": helmfile(
        f"hooks: [{{events: [prepare], command: 'false', args: ['{FROM_A_FILE}']}}]"
    ),
    "a hook's stderr": helmfile(
        "hooks: [{events: [prepare], command: sh, args: [-c, 'echo $DB_PW >&2; false']}]"
    ),
    "a schema": helmfile(f"values: [{{a: {FROM_A_FILE} }}]") | SHORT_ENOUGH,
    "a wrong type": helmfile(f"wait: {FROM_A_FILE}"),
    "a file's name": helmfile(f"values: [{FROM_ENVIRONMENT}.yaml]"),
    "a chart's own message": helmfile(f"values: [{{password: {FROM_A_FILE} }}]")
    | {"app/templates/b.yaml": '{{ fail (print "weak: " .Values.password) }}'},
}


@pytest.mark.parametrize("case", QUOTING)
def test_an_error_shows_no_password(tmp_path, case):
    files = QUOTING[case] | {"decrypted": SECRET}
    # What a file holds, such as one that sops has decrypted, is in no variable.
    env = {} if FROM_A_FILE in str(files) else {"DB_PW": SECRET}
    said = refusal_of(generate(tmp_path, files, **env))
    assert "failed with exit status" in said and SECRET[:7] not in said


def test_an_app_cannot_ask_for_the_debug_log(tmp_path):
    repository = write_tree(tmp_path, helmfile("namespace: a"))
    for env in ({"HELMFILE_GLOBAL_OPTIONS": "--debug"}, {"HELMFILE_LOG_LEVEL": "debug"}):
        assert "operator" in refusal_of(run_cmp(PLUGIN, repository, env=env), 2)
