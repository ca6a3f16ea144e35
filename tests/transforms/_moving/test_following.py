"""Moves and renames take references along."""

import base64

import pytest
from support import cli, deployment, fixed, obj, output_of, stream, write_tree

import manifest_fixups as mf

POD = ("spec", "template", "spec")
# These tests are about what is certain. test_mentions.py has the words that are in doubt.
KEEP = mf.Mentions("keep")
MOVES = [
    mf.MapNamespaces({"prod": "pr-7"}, mentions=KEEP),
    mf.InjectNamespace("pr-7", override=True, mentions=KEEP),
]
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


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def settings(**data):
    return obj("ConfigMap", "a", "prod", data=data)


def ingress_with(middleware):
    key = "traefik.ingress.kubernetes.io/router.middlewares"
    return obj("networking.k8s.io/v1/Ingress", "a", "prod", annotations={key: middleware})


def allowing(principal):
    rules = [{"from": [{"source": {"principals": [principal]}}]}]
    return obj("security.istio.io/v1/AuthorizationPolicy", "a", "prod", spec={"rules": rules})


NAMED = [
    DATABASE,
    obj("ServiceAccount", "web", "prod"),
    obj("traefik.io/v1alpha1/Middleware", "auth", "prod"),
]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    "holder_for",
    [
        lambda home: running(f"--watch-namespace={home}", "--stage=prod"),
        lambda home: running("kubectl", "-n", home, env=[("VAULT_NAMESPACE", "prod")]),
        lambda home: running(f"--publish={home}/db", "--vault-path=prod/db"),
        lambda home: running(f"--db-host=db.{home}", env=[("TOPIC", "db.prod")]),
        lambda home: running(env=[("WATCH_NAMESPACE", f"other,{home}")]),
        lambda home: running("sh", "-c", f"kubectl get pods -n {home} && echo prod"),
        lambda home: settings(a=f"host=db-0.db.{home} port=1", b="conf/db.prod"),
        lambda home: settings(a=f"mongodb://u:p@db-0.db.{home}:1,db-1.db.{home}/db.prod"),
        lambda home: settings(DB_HOST=f"db.{home}", b=f"upstream a {{ server db.{home}; }}"),
        lambda home: obj("Secret", "a", "prod", data={"a": encoded(f"u@db.{home}:5432")}),
        lambda home: obj("ConfigMap", "a", "prod", binaryData={"a": encoded(f"db.{home}.svc")}),
        lambda home: deployment(
            "web", "prod", dnsConfig={"searches": [f"{home}.svc.cluster.local"]}
        ),
        lambda home: settings(a=f"$(POD).db.{home}:5432", b=f"pg://db-${{i}}.db.{home}/shop"),
        lambda home: settings(DB_SERVICE_NAME=f"db.{home}", a=f"psql -h $HOSTNAME.db.{home}"),
        lambda home: ingress_with(f"{home}-auth@kubernetescrd,prod-other@kubernetescrd"),
        lambda home: allowing(f"cluster.local/ns/{home}/sa/web"),
        lambda home: allowing(f"cluster.local/ns/{home}/*"),
        lambda home: settings(a=f"sub: system:serviceaccount:{home}:web"),
        lambda home: obj(
            "x.example/v1/Vat",
            "a",
            "prod",
            spec={"serviceAccountRef": {"name": "web", "namespace": home}},
        ),
    ],
)
def test_what_names_the_namespace_follows_and_its_lookalikes_stay(move, holder_for):
    result, expected = fixed([*NAMED, holder_for("prod")], move), holder_for("pr-7")
    expected["metadata"]["namespace"] = "pr-7"
    assert (list(result)[-1].read(), result.warnings) == (expected, ())


def test_an_address_that_is_made_of_variables_is_written_out():
    holder = running(env=[("ENV", "prod"), ("DB", "db.$(ENV).svc:$(PORT)")])
    env = fixed([DATABASE, holder], MOVES[0]).one(name="web").get(*POD, "containers", 0, "env")
    assert [each["value"] for each in env] == ["prod", "db.pr-7.svc:$(PORT)"]


def test_flags_and_hosts_follow_a_new_name():
    def holder_for(prefix):
        env = [("DB_HOST", f"{prefix}db"), ("URL", f"redis://{prefix}db/0"), ("DB_NAME", "db")]
        return running(f"--secret-name={prefix}tls", "--mode=tls", f"{prefix}db:5432", env=env)

    objects = [obj("Secret", "tls", "prod"), DATABASE, holder_for("")]
    result = fixed(objects, mf.Rename({"kind": ["Secret", "Service"]}, prefix="x-", mentions=KEEP))
    assert result.one(name="web").read() == holder_for("x-")


def test_a_move_that_re_points_a_cluster_wide_object_names_the_preview():
    subjects = [{"kind": "ServiceAccount", "name": "web", "namespace": "prod"}]
    binding = obj("rbac.authorization.k8s.io/v1/ClusterRoleBinding", "a", subjects=subjects)
    (warning,) = warnings_of([*NAMED, binding], MOVES[0])
    assert "--preview" in warning


@pytest.mark.parametrize("target", ["all", {"kind": "Secret"}, {"kind": "Alertmanager"}])
def test_an_alertmanager_keeps_the_secret_that_is_named_after_it(target):
    objects = [
        obj("Secret", "alertmanager-main"),
        obj("monitoring.coreos.com/v1/Alertmanager", "main"),
    ]
    secret, manager = fixed(objects, mf.Rename(target, prefix="x-"))
    assert manager.get("spec", "configSecret") == secret.name


@pytest.mark.parametrize(
    ("given", "spec", "named"),
    [
        ([], {}, "x-db-app"),
        ([obj("Secret", "db-app")], {}, "db-app"),
        ([], {"bootstrap": {"initdb": {"secret": {"name": "db-app"}}}}, "db-app"),
    ],
)
def test_only_what_an_operator_makes_is_renamed_with_its_maker(given, spec, named):
    user = deployment(volumes=[{"name": "a", "secret": {"secretName": "db-app"}}])
    objects = [*given, obj("postgresql.cnpg.io/v1/Cluster", "db", spec=spec), user]
    result = fixed(objects, mf.Rename({"kind": "Cluster"}, prefix="x-"))
    assert result.one(name="web").get(*POD, "volumes", 0, "secret", "secretName") == named


@pytest.mark.parametrize("before", ["${HOST:-", "a\\n", "x%2F", "u%40"])
def test_a_full_name_follows_after_an_escape(before):
    result = fixed([DATABASE, obj("ConfigMap", "a", data={"a": f"{before}db.prod.svc"})], MOVES[0])
    assert result.one(name="a").get("data", "a") == f"{before}db.pr-7.svc"


@pytest.mark.parametrize(
    ("home", "caller", "hosts", "followed"),
    [
        (None, None, ["db.example.com"], ["db", "db.default.svc"]),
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


def test_a_full_name_of_a_renamed_service_without_a_namespace_needs_one():
    objects = mf.Manifest([obj("Service", "db"), obj("ConfigMap", "a", data={"a": "db.b.svc"})])
    rename = mf.Rename({"kind": "Service"}, prefix="x-")
    with pytest.raises(mf.TransformError, match="ConfigMap/a:/data/a"):
        objects.apply(rename)
    assert objects.apply(mf.InjectNamespace("b"), rename).one(name="a")["data.a"] == "x-db.b.svc"


def test_endpoints_follow_their_service_and_the_default_account_keeps_its_name():
    objects = [DATABASE, obj("Endpoints", "db", "prod"), obj("ServiceAccount", "default", "prod")]
    for target in ("all", {"kind": ["Service", "ServiceAccount"]}):
        result = mf.Manifest(objects).apply(mf.Rename(target, prefix="x-"))
        assert [each.name for each in result] == ["x-db", "x-db", "default"]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    ("spec", "service", "follows"),
    [
        ({"kafka": {"storage": {}}}, "store-kafka-bootstrap", True),
        ({"numberOfInstances": 2}, "store", True),
        ({"vmselect": {"storage": {}}}, "vmselect-store", True),
        ({}, "store", False),
        ({"partitions": 6, "replicas": 3}, "store", False),
        ({"version": "1"}, "storefront", False),
        ({"selector": {"matchLabels": {"app": "store"}}}, "store", False),
    ],
)
def test_the_address_of_a_service_that_an_operator_makes_follows(move, spec, service, follows):
    def calling(home):
        return settings(a=f"{service}.{home}.svc:9092", b=f"amqp://{service}.{home}/shop")

    result = fixed([obj("x.example/v1/Store", "store", "prod", spec=spec), calling("prod")], move)
    assert result.one(name="a").get("data") == calling("pr-7" if follows else "prod")["data"]


def test_a_bare_name_is_an_address_only_before_a_port_of_its_service():
    def holder_for(name):
        lookalikes = ("db:16", "chown db:999 /data", "sum by db 5432")
        env = [("DB_URL", f"db://{name}:5432/0"), ("OTEL_SERVICE_NAME", "db.prod")]
        return running("-h", name, f"nc -z {name} 5432", f"{name}:5432", *lookalikes, env=env)

    result = fixed(
        [DATABASE, holder_for("db")], mf.Rename({"kind": "Service"}, prefix="x-", mentions=KEEP)
    )
    assert result.one(name="web").read() == holder_for("x-db")


@pytest.mark.parametrize("namespace", ["$(NS)", "${POD_NAMESPACE}", "$NS"])
def test_an_address_with_a_variable_for_its_namespace_gets_the_new_name(namespace):
    def holder_for(name):
        return running(f"http://{name}.{namespace}.svc/a", f"--peer={name}-0.{name}.{namespace}")

    objects = [DATABASE, obj("apps/v1/StatefulSet", "db", "prod"), holder_for("db")]
    result = fixed(objects, mf.Rename({"name": "*db"}, prefix="x-"))
    assert result.one(name="web").read() == holder_for("x-db")


def test_what_is_derived_from_a_name_follows_it():
    def holder_for(prefix):
        script = f"kubectl rollout restart sts/{prefix}db deploy/other; vault read secret/tls"
        variable = f"$({prefix.upper().replace('-', '_')}DB_SERVICE_HOST):$(MAIN_DB_SERVICE_PORT)"
        body = running(script, f"statefulset/{prefix}db", env=[("A", variable)])
        body["metadata"]["annotations"] = {
            "secret.reloader.stakater.com/reload": f"{prefix}tls, db"
        }
        body["spec"]["template"]["spec"]["volumes"] = [
            {"name": f"v{number}", "persistentVolumeClaim": {"claimName": name}}
            for number, name in enumerate((f"data-{prefix}db-0", "logs-db-0", "data-db-old"))
        ]
        return body

    templates = {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}
    store = obj("apps/v1/StatefulSet", "db", "prod", spec=templates)
    objects = [DATABASE, store, obj("Secret", "tls", "prod"), holder_for("")]
    result = fixed(
        objects,
        mf.Rename({"kind": ["Service", "StatefulSet", "Secret"]}, prefix="x-", mentions=KEEP),
    )
    assert result.one(name="web").read() == holder_for("x-")


@pytest.mark.parametrize(
    "holder",
    [
        running("$(DB_SERVICE_HOST)", env=[("DB_SERVICE_HOST", "cache.example.com")]),
        running("${DB_SERVICE_HOSTNAME}", "cd statefulset/db"),
        running("kubectl -n other rollout restart statefulset/db"),
        running("kubectl", "--namespace", "other", "get", "statefulset/db"),
        running("db-payments.prod.svc", "legacy-db.prod.svc"),
    ],
)
def test_what_only_looks_derived_stays(holder):
    others = [obj(kind, "db", "prod") for kind in ("apps/v1/StatefulSet", "x.example/v1/Cluster")]
    step = mf.Rename({"kind": ["Service", "StatefulSet", "Cluster"]}, prefix="x-", mentions=KEEP)
    assert fixed([DATABASE, *others, holder], step).one(name="web").read() == holder


@pytest.mark.parametrize(
    ("homes", "advice"),
    [
        (["production"], "did you mean 'production'"),
        (["production", "staging"], "did you mean 'production'"),
        ([None], "with -n"),
    ],
)
def test_a_namespace_to_map_that_holds_nothing_is_an_error(homes, advice):
    objects = mf.Manifest([obj("Secret", "a", home) for home in homes])
    with pytest.raises(mf.SelectionError, match=advice):
        objects.apply(mf.MapNamespaces({"prodution": "staging"}))
