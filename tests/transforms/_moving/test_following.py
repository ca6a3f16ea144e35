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


def warnings_of(objects, step):
    return [str(each) for each in mf.Manifest(objects).apply(step).warnings]


def running(*args, env=()):
    variables = [{"name": name, "value": value} for name, value in env]
    main = {"name": "main", "image": "a:1", "args": list(args), "env": variables}
    return deployment("web", "prod", containers=[main])


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    ("left", "place"),
    [
        (running("--namespace=prod"), "args/0"),
        (running("-n", "prod"), "args/1"),
        (running("--publish=prod/db"), "args/0"),
        (running("--db-host=db.prod"), "args/0"),
        (running(env=[("WATCH_NAMESPACE", "other,prod")]), "env/0/value"),
        (obj("ConfigMap", "a", "prod", data={"a": "host=db-0.db.prod port=1"}), "/data/a"),
        (obj("Secret", "a", "prod", data={"a": base64.b64encode(b"u@db.prod:1").decode()}), "/a"),
        (obj("traefik.io/v1/Route", "a", "prod", spec={"to": [{"namespace": "prod"}]}), "/to/0"),
        (
            obj(
                "rbac.authorization.k8s.io/v1/RoleBinding",
                "a",
                "prod",
                subjects=[{"kind": "ServiceAccount", "name": "absent", "namespace": "prod"}],
            ),
            "/subjects/0",
        ),
    ],
)
def test_what_still_names_the_former_namespace_gets_a_warning(move, left, place):
    (warning,) = warnings_of([DATABASE, left], move)
    assert place in warning


def test_a_word_that_only_equals_the_former_namespace_gets_none():
    harmless = running("--stage=prod", "db.prod.example.com", env=[("STAGE", "prod")])
    assert warnings_of([DATABASE, harmless], MOVES[0]) == []


def test_a_flag_with_the_former_name_gets_a_warning():
    objects = [obj("Secret", "tls", "prod"), running("--secret-name=tls", "--mode=tls")]
    (warning,) = warnings_of(objects, mf.Rename({"kind": "Secret"}, prefix="x-"))
    assert "args/0" in warning


@pytest.mark.parametrize("before", ["${HOST:-", "a\\n", "x%2F", "u%40"])
def test_a_full_name_follows_after_an_escape(before):
    result = fixed([DATABASE, obj("ConfigMap", "a", data={"a": f"{before}db.prod.svc"})], MOVES[0])
    assert result.one(name="a").get("data", "a") == f"{before}db.pr-7.svc"


@pytest.mark.parametrize(
    ("home", "caller", "hosts", "followed"),
    [
        (None, None, ["db.example.com", "db.billing.svc"], ["db", "db.default.svc"]),
        ("a", "b", ["db", "db.b"], ["db.a", "db.a.svc"]),
    ],
)
def test_a_rename_leaves_the_hosts_of_others(home, caller, hosts, followed):
    certificate = obj("cert-manager.io/v1/Certificate", "c", caller)
    certificate["spec"] = {"dnsNames": [*hosts, *followed]}
    result = mf.Manifest([obj("Service", "db", home), certificate]).apply(
        mf.Rename({"kind": "Service"}, prefix="x-")
    )
    names = result.one(name="c").get("spec", "dnsNames")
    assert names == [*hosts, *(f"x-{each}" for each in followed)]


def test_endpoints_follow_their_service_and_the_default_account_keeps_its_name():
    objects = [DATABASE, obj("Endpoints", "db", "prod"), obj("ServiceAccount", "default", "prod")]
    for target in ("all", {"kind": ["Service", "ServiceAccount"]}):
        result = mf.Manifest(objects).apply(mf.Rename(target, prefix="x-"))
        assert [each.name for each in result] == ["x-db", "x-db", "default"]
