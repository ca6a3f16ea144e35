"""Where a default would lose an object or a setting, the run does the right thing or fails."""

import json

import pytest
from support import (
    INSTANCE,
    cli,
    crd,
    deployment,
    names,
    obj,
    output_of,
    refusal_of,
    stream,
    write_tree,
)

import manifest_fixups as mf


def secret(namespace, password, hook=None):
    annotations = {"helm.sh/hook": hook} if hook else None
    return obj(
        "Secret", "db", namespace, annotations=annotations, stringData={"password": password}
    )


def run(tmp_path, config, *objects, flags=()):
    write_tree(tmp_path, {"fixups.yaml": config})
    return cli("--config=fixups.yaml", *flags, stdin=stream(*objects), cwd=tmp_path)


MOVE = {"patch": {"target": {"namespace": "a"}, "merge": {"metadata": {"namespace": "b"}}}}
RIVALS = {
    "from the start": ({}, [secret("a", "one"), secret("a", "two")]),
    "by a default": ({"namespace": "a"}, [secret("a", "one"), secret(None, "two")]),
    "by an override": (
        {"namespace": "c", "overrideNamespace": True},
        [secret("a", "one"), secret("b", "two")],
    ),
    "by a mapping": ({"mapNamespaces": {"a": "b"}}, [secret("a", "one"), secret("b", "two")]),
    "by a patch": ({"transforms": [MOVE]}, [secret("a", "one"), secret("b", "two")]),
    "as hooks of one event": (
        {},
        [secret("a", "one", "pre-install,test"), secret("a", "two", "test")],
    ),
    "as CRDs": ({}, [crd("Tree"), crd("Tree", "Cluster")]),
}


@pytest.mark.parametrize(("config", "objects"), RIVALS.values(), ids=RIVALS)
def test_one_object_never_replaces_another(tmp_path, config, objects):
    assert "and differs" in refusal_of(run(tmp_path, config, *objects))


def test_twins_that_lose_nothing_stay_and_a_step_can_settle_the_others(tmp_path):
    for twin in (secret("a", "one"), secret("a", "two", "pre-install")):
        assert len(mf.loads(output_of(run(tmp_path, {}, secret("a", "one"), twin)))) == 2
    config = {"namespace": "a", "transforms": [{"drop": {"target": {"labels": "old"}}}]}
    old = obj("Secret", "db", labels={"old": "yes"})
    assert len(mf.loads(output_of(run(tmp_path, config, secret("a", "one"), old)))) == 1


OVERRIDE = {"namespace": "pr-7", "overrideNamespace": True}


def test_an_override_takes_the_namespace_along(tmp_path):
    homes = [obj("Namespace", name, labels={"mesh": "on"}) for name in ("a", "b", "kube-system")]
    moved = mf.loads(
        output_of(run(tmp_path, OVERRIDE, *homes, obj("Service", "a", "a"), secret("b", "x")))
    )
    assert names(moved.select(kind="Namespace", labels="mesh")) == [
        "Namespace/pr-7",
        "Namespace/kube-system",
    ]


def test_an_override_does_not_keep_a_namespace_that_nothing_has_left(tmp_path):
    said = refusal_of(run(tmp_path, OVERRIDE, obj("Namespace", "prod"), secret(None, "x")))
    assert "Namespace/prod" in said and "would stay" in said


@pytest.mark.parametrize(
    "flags",
    [
        ["--config=a.yaml", "--config=b.yaml"],
        ["-n", "a", "--namespace=b"],
        ["-o", "a.yaml", "-o", "b.yaml"],
        ["--map-namespace=a=b", "--map-namespace=a=c"],
    ],
)
def test_a_second_value_does_not_replace_the_first(flags, tmp_path):
    assert "keep one" in refusal_of(cli(*flags, stdin=stream(secret("a", "x")), cwd=tmp_path), 2)


def test_one_stage_cannot_prune_the_other():
    text = stream(obj("Namespace", "a"), secret("a", "x"))
    for stage, is_stamped in (("definitions", False), ("rest", True)):
        assert (
            INSTANCE in output_of(cli("--instance=shop", "--stage", stage, stdin=text))
        ) == is_stamped
        assert "prune" in refusal_of(
            cli("--stage", stage, stdin=text, env={"ARGOCD_APP_NAME": "a"}), 2
        )


SETTINGS = obj("ConfigMap", "c", data={"a": "b"})
USER = deployment(volumes=[{"name": "c", "configMap": {"name": "c"}}])
CHANGE = {"patch": {"target": {"kind": "ConfigMap"}, "merge": {"data": {"a": "c"}}}}


@pytest.mark.parametrize(
    "steps",
    [
        [{"labels": {"target": "all", "set": {"team": "shop"}}}],
        [{"annotations": {"target": "all", "set": {"team": "shop"}}}],
        [
            {"syncWave": {"target": "all", "wave": 2}},
            {"labels": {"target": {"kind": "Namespace"}, "set": {"a": "b"}}},
        ],
        [{"keep": {"target": {"kind": "Deployment"}}}],
        [{"checksums": {}}, {"rename": {"target": "all", "prefix": "p-"}}],
        [{"checksums": {}}, CHANGE],
    ],
)
def test_a_second_run_changes_nothing(tmp_path, steps):
    config = {
        "namespace": "shop",
        "createNamespaces": True,
        "instance": "shop",
        "transforms": steps,
    }
    once = output_of(run(tmp_path, config, SETTINGS, USER))
    assert output_of(cli("--config=fixups.yaml", stdin=once, cwd=tmp_path)) == once


def test_explain_names_each_step_that_did_nothing(tmp_path):
    config = {"syncPlan": True, "transforms": [{"drop": {"target": {"kind": "Job"}}}]}
    said = run(tmp_path, config, SETTINGS, flags=["--explain"]).stderr
    assert said.splitlines()[::2] == ["drop at fixups.yaml:3", "SyncPlan", "DefinitionsFirst"]
    assert set(said.splitlines()[1::2]) == {"  changed nothing"}


@pytest.mark.parametrize(("version", "status"), [(1, 0), ("1", 0), (2, 2), ("one", 2)])
def test_the_version_may_be_quoted(tmp_path, version, status):
    assert run(tmp_path, {"version": version}, SETTINGS).returncode == status


@pytest.mark.parametrize("indent", [None, "\t"])
@pytest.mark.parametrize("key", ["path", "patch"])
def test_a_json_patch_is_read_as_json(tmp_path, key, indent):
    text = json.dumps([{"op": "add", "path": "/data/a", "value": "\U0001f525/"}], indent=indent)
    write_tree(tmp_path, {"p.json": (text := text.replace("/", "\\/"))})
    step = {"target": {"kind": "ConfigMap"}, key: "p.json" if key == "path" else text}
    patched = mf.loads(output_of(run(tmp_path, {"transforms": [step]}, SETTINGS)))
    assert patched.one().get("data", "a") == "\U0001f525/"


def test_an_object_that_kustomize_will_drop_gets_no_namespace_made(tmp_path):
    local = {"config.kubernetes.io/local-config": "true"}
    objects = [
        obj("ConfigMap", "a", "tooling", annotations=local),
        obj("Namespace", "a", annotations=local),
    ]
    result = mf.loads(
        output_of(run(tmp_path, {"createNamespaces": True}, *objects, secret("a", "x")))
    )
    assert names(
        result.select(kind="Namespace", annotations="!config.kubernetes.io/local-config")
    ) == ["Namespace/a"]
