import json

import jsonschema
import pytest
import yaml
from support import (
    EXAMPLES,
    FIXTURES,
    HEAD,
    cli,
    deployment,
    execute,
    need,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf

RENDERED = EXAMPLES / "rendered.yaml"
EVERY_KEY = FIXTURES / "config-v1" / "fixups.yaml"


def run(tmp_path, config, *flags, stdin=HEAD, **options):
    write_tree(tmp_path, {"fixups.yaml": config})
    return cli("--config", "fixups.yaml", *flags, stdin=stdin, cwd=tmp_path, **options)


def test_a_version_1_file_with_every_key_and_step_keeps_its_meaning():
    output = output_of(cli("--config", EVERY_KEY, "-f", RENDERED))
    assert mf.loads(output) == mf.load(EVERY_KEY.with_name("expected.yaml"))
    assert mf.dumps(mf.load(RENDERED).apply(*mf.load_config(EVERY_KEY))) == output


def test_a_flag_wins_over_its_key():
    flags = [
        "--config",
        EXAMPLES / "fixups.yaml",
        "-f",
        RENDERED,
        "-n",
        "other",
        "--no-create-namespaces",
    ]
    manifest = mf.loads(output_of(cli(*flags)))
    assert (manifest.one(kind="Deployment").namespace, manifest.select(kind="Namespace")) == (
        "other",
        [],
    )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("version: 2\n", "1: version should be 1"),
        (
            "\ncreateNamespace: true\n",
            "2: unknown key 'createNamespace'; did you mean 'createNamespaces'?",
        ),
        ("order: a\norder: b\n", "2: the key 'order' is repeated"),
        ("order: instal\n", "1: order should be 'definitions', 'install' or 'keep'"),
        ("order: keep\nnamespace: A_b\n", "2: 'A_b' is no valid namespace"),
        ("allowEmpty: true\n", "1: allowEmpty cannot be set in a file; pass --allow-empty"),
        ("scopesFromCluster: true\n", "1: scopesFromCluster cannot be set"),
        ("- a\n", "1: the file must be a mapping"),
        ("transforms:\n- imagse: {}\n", "2: unknown transform 'imagse'; did you mean 'images'?"),
        ("transforms:\n- os:system: {}\n", "2: unknown transform 'os:system'"),
        ("transforms:\n- drop:\n  target: all\n", "2: a step has one key"),
        (
            "transforms:\n- drop:\n    target:\n      knid: A\n",
            "4: unknown key 'knid'; did you mean 'kind'?",
        ),
        ("transforms:\n- drop:\n    target: {}\n", "2: a target is needed"),
        ("transforms:\n- labels:\n    set: {a: b}\n", "2: labels needs 'target'"),
        (
            "transforms:\n- images:\n    images:\n    - name: a\n      newTag: 1.10\n",
            "5: newTag must be a string; quote it",
        ),
        ("transforms:\n- patch: {target: all, file: none.yaml}\n", "2: none.yaml: cannot be read"),
        ("transforms:\n- patch: {target: all, json: [{op: add}]}\n", "2: operation 1 (add) needs"),
    ],
)
def test_mistakes_are_named_with_their_line(tmp_path, config, message):
    assert f"fixups.yaml:{message}" in refusal_of(run(tmp_path, config), 2)


def test_a_failing_step_names_its_line(tmp_path):
    message = refusal_of(
        run(tmp_path, "transforms:\n- syncWave: {target: {name: prob}, wave: 1}\n")
    )
    assert "syncWave at fixups.yaml:2: nothing matches name='prob'; closest: Probe/probe" in message


def test_a_kustomizations_patches_can_be_pasted_in(tmp_path):
    need("kustomize")
    sidecar = {"spec": {"template": {"spec": {"containers": [{"name": "side", "image": "proxy"}]}}}}
    patches = [
        {
            "target": {"kind": "Deployment", "name": "web-(a|b)"},
            "patch": "- {op: add, path: /spec/replicas, value: 2}",
        },
        {
            "target": {"group": "apps", "labelSelector": "!x"},
            "patch": stream(obj("apps/v1/Deployment", "any", **sidecar)),
        },
        {"path": "c.yaml"},
    ]
    text = stream(*(deployment(f"web-{name}") for name in "abc"))
    files = {"all.yaml": text, "c.yaml": obj("apps/v1/Deployment", "web-c", spec={"paused": True})}
    write_tree(
        tmp_path, {**files, "kustomization.yaml": {"resources": ["all.yaml"], "patches": patches}}
    )
    theirs = mf.loads(output_of(execute("kustomize", "build", tmp_path)))
    assert mf.loads(output_of(run(tmp_path, {"transforms": patches}, stdin=text))) == theirs


def test_the_schema_tells_right_from_wrong():
    schema = json.loads(output_of(cli("--config-schema")))
    jsonschema.validate(yaml.safe_load(EVERY_KEY.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"transforms": [{"drop": {"targett": "all"}}]}, schema)


def test_helm_4s_filename_survives_a_step_that_replaces_annotations(tmp_path):
    filename = {"postrenderer.helm.sh/postrender-filename": "c/templates/a.yaml"}
    text = stream(obj("List", "l", annotations=filename, items=[obj("Secret", "s")]))
    wipe = {"patch": {"target": "all", "merge": {"metadata": {"annotations": None}}}}
    done = run(
        tmp_path, {"transforms": [wipe]}, stdin=text, env={"HELM_PLUGIN_NAME": "manifest-fixups"}
    )
    assert mf.loads(output_of(done)).one().annotations == filename
