import json
import sys

import jsonschema
import pytest
import yaml
from support import (
    EXAMPLES,
    FIXTURES,
    HEAD,
    ROOT,
    cli,
    deployment,
    execute,
    names,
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
    assert (
        "syncWave at fixups.yaml:2: nothing matches name='prob'; near misses: Probe/probe"
        in message
    )


def test_steps_that_leave_nothing_are_refused(tmp_path):
    config = "createNamespaces: true\nnamespace: a\ntransforms: [drop: {target: all}]\n"
    assert "--allow-empty" in refusal_of(run(tmp_path, config))
    assert output_of(run(tmp_path, config, "--allow-empty")) == ""


def test_drop_tests_flag():
    text = stream(obj("Pod", "t", annotations={"helm.sh/hook": "test"}), obj("Pod", "p"))
    assert names(mf.loads(output_of(cli("--drop-tests", stdin=text)))) == ["Pod/p"]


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


def test_the_schema_is_current_and_tells_right_from_wrong():
    schema = json.loads(output_of(cli("--config-schema")))
    assert schema == json.loads((ROOT / "docs/fixups.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(EVERY_KEY.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"transforms": [{"drop": {"targett": "all"}}]}, schema)


def test_an_installed_packages_transform(tmp_path):
    install = [
        "install",
        "--quiet",
        "--no-build-isolation",
        "--no-index",
        "--target",
        tmp_path / "site",
    ]
    output_of(execute(sys.executable, "-m", "pip", *install, EXAMPLES / "replica-cap"))
    options = {"stdin": RENDERED.read_text(), "env": {"PYTHONPATH": tmp_path / "site"}}
    output = output_of(run(tmp_path, "transforms: [replicaCap: {atMost: 1}]", **options))
    assert "replicas: 1  # one for each zone" in output
    for wrong, message in (
        ("atMost: 0", "atMost should be greater than 0"),
        ("atMots: 1", "did you mean 'atMost'"),
    ):
        assert message in refusal_of(
            run(tmp_path, f"transforms: [replicaCap: {{{wrong}}}]", **options), 2
        )


def test_entry_points_are_scanned_only_for_an_unknown_name():
    code = f"import sys, manifest_fixups as mf; mf.load_config({str(EVERY_KEY)!r}); print(*sys.modules)"
    loaded = output_of(execute(sys.executable, "-c", code)).split()
    assert (
        "manifest_fixups.config._steps" in loaded
        and "manifest_fixups.config._third_party" not in loaded
    )


def test_krm_under_kustomize_keeps_hashed_names(tmp_path):
    need("kustomize")
    wipe = {
        "patch": {
            "target": "all",
            "json": [{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}],
        }
    }
    spec = {"namespace": "shop", "createNamespaces": True, "transforms": [wipe]}
    marker = {"config.kubernetes.io/function": "exec: {path: ./fix}"}
    kustomization = {
        "resources": ["web.yaml"],
        "configMapGenerator": [{"name": "settings", "literals": ["on=yes"]}],
        "transformers": ["fixups.yaml"],
    }
    files = {
        "kustomization.yaml": kustomization,
        "web.yaml": deployment(volumes=[{"name": "v", "configMap": {"name": "settings"}}]),
        "fixups.yaml": obj("manifest-fixups/v1/Fixups", "f", annotations=marker, spec=spec),
        "fix": "#!/bin/sh\nexec manifest-fixups krm\n",
    }
    built = execute(
        "kustomize", "build", "--enable-alpha-plugins", "--enable-exec", write_tree(tmp_path, files)
    )
    namespace, config, web = mf.loads(output_of(built))
    assert config.name.startswith("settings-") and config.get("data") == {"on": "yes"}
    assert web.get("spec", "template", "spec", "volumes", 0, "configMap", "name") == config.name
    assert (namespace.name, web.namespace, web.annotations) == ("shop", "shop", {"a": "b"})
    assert "one ResourceList" in refusal_of(cli("krm", stdin=HEAD))


def test_helm_4s_filename_survives_a_step_that_replaces_annotations(tmp_path):
    filename = {"postrenderer.helm.sh/postrender-filename": "c/templates/a.yaml"}
    text = stream(obj("List", "l", annotations=filename, items=[obj("Secret", "s")]))
    wipe = {"patch": {"target": "all", "merge": {"metadata": {"annotations": None}}}}
    done = run(
        tmp_path, {"transforms": [wipe]}, stdin=text, env={"HELM_PLUGIN_NAME": "manifest-fixups"}
    )
    assert mf.loads(output_of(done)).one().annotations == filename


def test_a_later_step_sees_the_namespace_of_what_was_added():
    fixed = mf.load(RENDERED).apply(*mf.load_config(EVERY_KEY))
    annotations = fixed.one(kind="Deployment").get("spec", "template", "metadata", "annotations")
    assert list(annotations) == ["checksum/manifest-fixups"]


def test_a_collision_that_a_step_resolves_is_no_warning(tmp_path):
    text = stream(obj("Pod", "p", labels={"old": "x"}), obj("Pod", "p"))
    config = "namespace: a\ntransforms: [drop: {target: {labels: old}}]\n"
    assert len(mf.loads(output_of(run(tmp_path, config, "--strict", stdin=text)))) == 1


def test_an_added_binding_follows_an_account_that_was_moved(tmp_path):
    subjects = [{"kind": "ServiceAccount", "name": "a", "namespace": "old"}]
    write_tree(
        tmp_path,
        {"b.yaml": obj("rbac.authorization.k8s.io/v1/ClusterRoleBinding", "b", subjects=subjects)},
    )
    config = "namespace: new\noverrideNamespace: true\ntransforms: [add: {files: [b.yaml]}]\n"
    output = output_of(run(tmp_path, config, stdin=stream(obj("ServiceAccount", "a", "old"))))
    assert mf.loads(output).one(name="b").get("subjects", 0, "namespace") == "new"
