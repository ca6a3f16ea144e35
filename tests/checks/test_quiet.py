"""What `check` leaves out, and its formats."""

import json
import re

import pytest
import yaml
from comments import text_of
from support import ROOT, cli, deployment, execute, obj, output_of, refusal_of, stream, write_tree
from sync_stories import with_spec


def faulty(*names):
    objects = (with_spec(deployment(name, "default"), replicas=-1) for name in names)
    return stream(*objects).replace("---\n", "---\n# Source: shop/templates/web.yaml\n")


def test_equal_findings_are_folded_but_all_are_counted():
    done = cli("check", stdin=faulty(*"abcdef"))
    assert done.stdout.splitlines()[1:] == [
        "  the same in 5 more: Deployment/b, Deployment/c, Deployment/d and 2 more"
    ]
    assert "errors: 6" in done.stderr


@pytest.mark.parametrize("form", ["text", "json", "github", "markdown", "sarif"])
def test_every_format_names_the_template(form):
    assert "shop/templates/web.yaml" in cli("check", "--format", form, stdin=faulty("a")).stdout


def test_sarif_has_a_rule_and_a_place_for_each_result(tmp_path):
    write_tree(tmp_path, {"my app.yaml": faulty("a")})
    [run] = json.loads(cli("check", "--format=sarif", "my app.yaml", cwd=tmp_path).stdout)["runs"]
    [result], [rule] = run["results"], run["tool"]["driver"]["rules"]
    place = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], result["level"]) == (rule["id"], "error")
    assert place["artifactLocation"]["uri"] == "my%20app.yaml" and place["region"]["startLine"] > 3


def test_markdown_keeps_a_name_from_being_markup():
    done = cli("check", "--format=markdown", stdin=faulty("@a[b]<c>`"))
    assert done.returncode == 1 and "Deployment/@a[b]<c>`" in text_of(done.stdout)


def test_a_baseline_hides_what_it_has_too(tmp_path):
    write_tree(tmp_path, {"old.yaml": faulty("a")})
    flags = ["check", "--baseline", tmp_path / "old.yaml"]
    assert output_of(cli(*flags, stdin="\n\n" + faulty("a"))) == ""
    done = cli(*flags, stdin=faulty("b", "a"))
    assert (
        done.returncode == 1 and "Deployment/b" in done.stdout and "Deployment/a" not in done.stdout
    )


def test_exceptions_come_from_flags_and_the_file_and_a_stale_one_is_a_warning(tmp_path):
    accepted = {"rule": "invalid-*", "object": "Deployment/a", "reason": "It is scaled by hand."}
    write_tree(tmp_path, {"f.yaml": {"check": {"ignore": [accepted]}}})
    flags = ["check", "--config", tmp_path / "f.yaml", "--ignore", "invalid-value:*/b*"]
    assert output_of(cli(*flags, stdin=faulty("a", "b"))) == ""
    assert "Deployment/a: has no finding" in output_of(cli(*flags, stdin=faulty("b")))
    del accepted["reason"]
    write_tree(tmp_path, {"f.yaml": {"check": {"ignore": [accepted]}}})
    assert "reason" in refusal_of(cli(*flags, stdin=faulty("a")), 2)
    assert "did you mean" in refusal_of(cli("check", "--ignore", "drfit:*/*"), 2)
    assert "Service/web" in refusal_of(cli("check", "--ignore", "drift"), 2)


def run_hook(folder, *files):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    return execute(*hook["entry"].split(), *hook["args"], *files, cwd=folder, stdin="not: read")


def test_the_pre_commit_hook_takes_the_files_that_it_is_given(tmp_path):
    write_tree(tmp_path, {"a.yaml": stream(deployment()), "b.yaml": faulty("b")})
    assert run_hook(tmp_path, "a.yaml").returncode == 0
    assert run_hook(tmp_path, "a.yaml", "b.yaml").returncode == 1


PATCH = obj("apps/v1/Deployment", "web", spec={"replicas": 3})
NO_MANIFESTS = {
    "envs/prod.yaml": {"kind": "DaemonSet", "image": {"tag": "1"}},
    "envs/templated.yaml": "tag: {{ .Values.tag }}\n{{- end }}\n",
    "envs/empty.yaml": "# nothing\n",
    "json-patch.yaml": [{"op": "remove", "path": "/spec"}],
    "prod/replicas.yaml": PATCH,
    "prod/older.yaml": PATCH,
    "prod/app.yaml": obj("kubeadm.k8s.io/v1/Settings", "Not_Applied"),
    "common/shared.yaml": PATCH,
    "releases/more.yaml": PATCH,
}
USERS = {
    "prod/kustomization.yaml": {
        "resources": ["dispatch.yaml"],
        "patches": [{"path": "replicas.yaml"}, {"path": "../common/shared.yaml"}],
        "patchesStrategicMerge": ["./older.yaml"],
        "configMapGenerator": [{"name": "a", "files": ["config=app.yaml"]}],
    },
    "releases/helmfile.yaml.gotmpl": "{{ if true }}\nreleases:\n- strategicMergePatches:\n  - more.yaml\n  # - ../prod/dispatch.yaml\n  hooks: [{args: [-f, ../prod/dispatch.yaml]}]\n{{ end }}",
    "broken/kustomization.yaml": "a: [",
}


def test_the_pre_commit_hook_passes_over_values_files_and_patches(tmp_path):
    write_tree(tmp_path, NO_MANIFESTS | USERS)
    done = run_hook(tmp_path, *NO_MANIFESTS)
    assert output_of(done) == "" and "files that are no manifests: 9" in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        stream(PATCH),
        stream(deployment()).replace("apiVersion", "apiVerison"),
        stream(deployment()) + "spec: [\n",
        "a: 1\n---\n" + stream(deployment()),
        json.dumps(PATCH),
        yaml.safe_dump([deployment()]),
        json.dumps(PATCH)[:-1],
        stream(PATCH).replace("\n", "\r") + "[",
    ],
)
def test_the_pre_commit_hook_passes_over_no_faulty_manifest(tmp_path, text):
    write_tree(tmp_path, USERS | {"prod/dispatch.yaml": text})
    done = run_hook(tmp_path, "prod/dispatch.yaml")
    assert done.returncode == 1 and "prod/dispatch.yaml:" in done.stdout + done.stderr


def test_the_pre_commit_hook_takes_manifests_alone():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    manifests = ["web.yaml", "apps/shop/service.yml", "apps/default-values.yaml"]
    others = [".pre-commit-config.yaml", ".github/workflows/ci.yml", "shop/templates/web.yaml"]
    others += [
        "shop/Chart.yaml",
        "shop/values-prod.yaml",
        "kustomization.yaml",
        "helmfile.d/a.yaml",
    ]
    taken = [name for name in manifests + others if not re.search(hook["exclude"], name)]
    assert taken == manifests
