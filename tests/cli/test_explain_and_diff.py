import os
import pty
import subprocess

import pytest
from support import COMMAND, EXAMPLES, HEAD, cli, need, obj, output_of, stream, write_tree

import manifest_fixups as mf

STREAM = stream(obj("ConfigMap", "prices"), obj("cert-manager.io/v1/ClusterIssuer", "local"))


def test_explain_says_what_and_why_on_stderr():
    done = cli("-n", "apps", "--create-namespaces", "--explain", stdin=STREAM)
    assert output_of(done) == output_of(cli("-n", "apps", "--create-namespaces", stdin=STREAM))
    assert done.stderr.splitlines() == [
        "InjectNamespace",
        "  ConfigMap/prices: namespace set to apps",
        "  ClusterIssuer/local: cluster-scoped, by the catalogue",
        "CreateNamespaces",
        "  Namespace/apps: created, because ConfigMap/prices is in it",
        "DefinitionsFirst",
        "  changed nothing",
    ]


def test_any_transform_gets_a_record_without_values():
    def mine(manifest):
        first, second = manifest
        with first.edit() as body:
            body["data"] = {"password": "s3cret"}
        manifest.remove(second)

    assert mf.loads(STREAM).apply(mine).changes == ()
    assert mf.loads(STREAM).apply(mine, explain=True).changes == (
        mf.Change("mine", "removed", "ClusterIssuer/local"),
        mf.Change("mine", "changed", "ConfigMap/prices", paths=("/data",)),
    )


def test_diff_is_per_object_and_reordering_is_no_noise():
    text = HEAD + stream(obj("Namespace", "late"))
    assert output_of(cli("--diff", stdin=text)) == ""
    assert output_of(cli("--diff", "-n", "a", stdin=text)) == (
        "--- Probe/probe\n+++ Probe/probe in a\n@@ -2,3 +2,4 @@\n kind: Probe\n metadata:\n   name: probe\n+  namespace: a\n"
    )


def test_diff_masks_secrets_and_still_shows_that_they_change(tmp_path):
    applied = {"kubectl.kubernetes.io/last-applied-configuration": "{s3cret}"}
    text = stream(
        obj("Secret", "a", annotations=applied, stringData={"k": "s3cret"}),
        obj("Secret", "b", data={"k": "s3cret"}),
    )
    steps = [
        {"patch": {"target": {"name": "a"}, "merge": {"stringData": {"k": "s3cret-2"}}}},
        {"drop": {"target": {"name": "b"}}},
    ]
    write_tree(tmp_path, {"f.yaml": {"transforms": steps}})
    shown = output_of(
        cli("--diff", "-n", "a", "--config", tmp_path / "f.yaml", stdin=text + "# was s3cret\n")
    )
    assert "s3cret" not in shown
    assert "+  k: (masked, changed)\n" in shown and "--- Secret/b\n+++ /dev/null\n" in shown


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_diff_is_coloured_on_a_terminal(no_color, coloured):
    leader, follower = pty.openpty()
    environment = {**os.environ, "NO_COLOR": no_color}
    subprocess.run(
        [*COMMAND, "--diff", "-n", "a"],
        input=HEAD.encode(),
        stdout=follower,
        env=environment,
        check=True,
    )
    shown = os.read(leader, 4096)
    os.close(leader), os.close(follower)
    assert b"+  namespace: a" in shown and (b"\x1b[32m+" in shown) == coloured


def test_both_work_for_a_helmfile():
    need("helmfile", "helm")
    done = cli("helmfile", "--diff", "--explain", cwd=EXAMPLES / "helmfile")
    assert "+  namespace: backoffice\n" in output_of(done)
    assert "Deployment/worker: namespace set to backoffice" in done.stderr
