"""Moves and renames take references along."""

import base64

import pytest
from support import cli, deployment, fixed, obj, output_of, stream, write_tree

import manifest_fixups as mf

POD = ("spec", "template", "spec")
MOVES = [mf.MapNamespaces({"prod": "pr-7"}), mf.InjectNamespace("pr-7", override=True)]
DATABASE = obj("Service", "db", "prod", spec={"ports": [{"port": 5432}]})


@pytest.mark.parametrize("move", MOVES)
def test_only_whole_names_of_services_that_moved_follow(move):
    data = {
        "url": "postgres://db.prod.svc:5432/shop",
        "long": "db.prod.svc.cluster.local",
        "other": "cache.prod.svc",
        "part": "mydb.prod.svc",
    }
    result = fixed([DATABASE, obj("ConfigMap", "urls", "prod", data=data)], move)
    assert result.one(kind="ConfigMap").get("data") == data | {
        "url": "postgres://db.pr-7.svc:5432/shop",
        "long": "db.pr-7.svc.cluster.local",
    }


@pytest.mark.parametrize("move", MOVES)
def test_selectors_of_namespaces_by_name_follow(move):
    watch = {"namespaceSelector": {"matchNames": ["prod", "other"]}}
    monitor = obj("monitoring.coreos.com/v1/ServiceMonitor", "db", "prod", spec=watch)
    result = fixed([DATABASE, monitor], move).one(kind="ServiceMonitor")
    assert result.get("spec", "namespaceSelector", "matchNames") == ["pr-7", "other"]


@pytest.mark.parametrize(
    "stuck",
    [
        obj("bitnami.com/v1alpha1/SealedSecret", "login", "prod", spec={"encryptedData": {}}),
        obj("Secret", "login", "prod", data={"url": base64.b64encode(b"db.prod.svc").decode()}),
    ],
)
def test_what_cannot_follow_gets_a_warning(stuck):
    (warning,) = mf.Manifest([DATABASE, stuck]).apply(MOVES[0]).warnings
    assert "login" in str(warning)


@pytest.mark.parametrize(
    "step",
    [
        mf.Rename({"kind": "ConfigMap", "namespace": "a"}, prefix="new-"),
        mf.Patch(
            {"kind": "ConfigMap", "namespace": "a"},
            json=[{"op": "replace", "path": "/metadata/name", "value": "new-settings"}],
        ),
    ],
)
def test_a_new_name_reaches_its_users_and_not_a_namesakes(step):
    volumes = [{"name": "settings", "configMap": {"name": "settings"}}]
    objects = [
        each
        for namespace in "ab"
        for each in (
            obj("ConfigMap", "settings", namespace),
            deployment("web", namespace, volumes=volumes),
        )
    ]
    users = fixed(objects, step).select(kind="Deployment")
    used = [each.get(*POD, "volumes", 0, "configMap", "name") for each in users]
    assert used == ["new-settings", "settings"]


def test_a_prefix_spares_labels_and_names_that_are_fixed():
    result = fixed([obj("Namespace", "a"), deployment("web", "a")], mf.Rename("all", prefix="x-"))
    assert [each.name for each in result] == ["a", "x-web"]
    assert result.one(name="x-web").get("spec", "selector", "matchLabels") == {"app": "web"}


def test_a_rename_onto_another_object_is_refused():
    objects = mf.Manifest([obj("ConfigMap", "a"), obj("ConfigMap", "b")])
    with pytest.raises(mf.FixupError, match="once it is renamed"):
        objects.apply(mf.Rename({"name": "a"}, name="b"))


def test_one_created_namespace_gets_labels_of_its_own(tmp_path):
    step = {"labels": {"target": {"kind": "Namespace", "name": "a"}, "set": {"mesh": "on"}}}
    write_tree(tmp_path, {"fixups.yaml": {"createNamespaces": True, "transforms": [step]}})
    text = stream(obj("ConfigMap", "x", "a"), obj("ConfigMap", "x", "b"))
    result = mf.loads(output_of(cli("--config", tmp_path / "fixups.yaml", stdin=text)))
    assert [each.name for each in result if each.labels.get("mesh")] == ["a"]
