"""After a move or a rename, each former name is updated, is something else, or fails the run."""

import base64

import pytest
import yaml
from lifecycle import account_with_role
from support import cli, deployment, fixed, obj, output_of, refusal_of, stream, write_tree

import manifest_fixups as mf

RBAC = "rbac.authorization.k8s.io/v1"
DATABASE = obj("Service", "db", "prod", spec={"ports": [{"port": 5432}]})
MOVES = [
    lambda mentions=None: mf.MapNamespaces({"prod": "live"}, mentions=mentions),
    lambda mentions=None: mf.InjectNamespace("live", override=True, mentions=mentions),
]


def running(*args, container=None, pod=None, **env):
    variables = [{"name": name, "value": value} for name, value in env.items()]
    main = {"name": "main", "image": "a:1", "args": list(args), "env": variables}
    return deployment("web", "prod", containers=[main | (container or {})], **(pod or {}))


def settings(text):
    return obj("ConfigMap", "a", "prod", data={"a": text})


def alert(query):
    rules = {"groups": [{"name": "web", "rules": [{"alert": "Down", "expr": query}]}]}
    return obj("monitoring.coreos.com/v1/PrometheusRule", "a", "prod", spec=rules)


def webhook(home, annotations=None, **fields):
    entry = {
        "name": "a.example.com",
        "clientConfig": {"service": {"name": "db", "namespace": home}},
    }
    kind = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration"
    return obj(kind, "a", annotations=annotations, webhooks=[entry | fields])


def moved(body):
    in_live = {"namespace": "live"} if "namespace" in body["metadata"] else {}
    return body | {"metadata": body["metadata"] | in_live}


def offered_lines(error):
    return yaml.safe_load(str(error).partition("\n")[2])


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    "holder_in",
    [
        lambda home: alert(f'up{{job="web",namespace="{home}"}} == 0'),
        lambda home: alert(f'up{{exported_namespace=~"other|{home}"}}'),
        lambda home: settings(f'{{"expr": "up{{namespace=\\"{home}\\"}}"}}'),
        lambda home: settings(f"- source_labels: [__meta_kubernetes_namespace]\n  regex: {home}\n"),
        lambda home: settings(f"leader:\n  lease_namespace: {home}\n"),
        lambda home: settings(f'publish_service: "{home}/db"'),
        lambda home: running(f"--source=service:{home}/db", POD_NAMESPACE=home),
        lambda home: obj(
            f"{RBAC}/RoleBinding",
            "a",
            "prod",
            subjects=[{"kind": "ServiceAccount", "name": "absent", "namespace": home}],
        ),
        lambda home: running(K8S_NAMESPACE=home, DOMAIN=f"{home}.svc.cluster.local"),
        lambda home: webhook(home, {"cert-manager.io/inject-ca-from-secret": f"{home}/made-later"}),
        lambda home: obj(
            "Secret", "a", "prod", annotations={"meta.helm.sh/release-namespace": home}
        ),
    ],
)
def test_what_is_certainly_the_namespace_is_updated(move, holder_in):
    result = fixed([DATABASE, holder_in("prod")], move())
    assert list(result)[-1].read() == moved(holder_in("live"))


@pytest.mark.parametrize("move", MOVES)
def test_any_namespace_setting_of_a_pod_with_a_role_is_updated(move):
    def objects(home):
        pod = {"serviceAccountName": "a", "volumes": [{"name": "a", "configMap": {"name": "a"}}]}
        text = f'namespace = "{home}"\nnamespaces:\n  names:\n  - other\n  - {home}\n'
        return [running("--namespace", home, pod=pod, TARGET_NAMESPACE=home), settings(text)]

    result = fixed([*account_with_role("a"), *objects("prod")], move())
    assert [each.read() for each in result][-2:] == list(map(moved, objects("live")))


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    "holder",
    [
        running("db.prod.example.com", "https://docs.example.com/prod/setup", "db.prod-eu.svc"),
        running("--sidecar=registry.example/prod/proxy:1", PROXY_IMAGE="proxy:1-prod"),
        running("--product=production", "--queue=prod_orders"),
        running(container={"name": "prod", "ports": [{"name": "prod", "containerPort": 1}]}),
        running(container={"envFrom": [{"secretRef": {"name": "shop-prod"}}]}),
        running(pod={"nodeSelector": {"pool": "prod"}, "tolerations": [{"value": "prod"}]}),
        settings("# Do not use this in prod without a backup of the data."),
        obj("ConfigMap", "prod-a", "prod", {"stage": "prod"}, data={"own": "prod-a"}),
        obj(f"{RBAC}/Role", "a", "prod", rules=[{"apiGroups": ["prod"], "verbs": ["get"]}]),
    ],
)
def test_what_is_certainly_something_else_stays(move, holder):
    assert list(fixed([DATABASE, holder], move()))[-1].read() == moved(holder)


IN_DOUBT = [
    (lambda word: running(PINECONE_NAMESPACE=word), "Deployment/web:PINECONE_NAMESPACE"),
    (lambda word: running("--namespace", word), "Deployment/web:--namespace"),
    (lambda word: running(f"--lock={word}-web"), "Deployment/web:--lock"),
    (lambda word: running(f"--vault-path={word}/db"), "Deployment/web:--vault-path"),
    (lambda word: settings(f"http://pay.{word}.svc/a"), "ConfigMap/a:/data/a"),
    (lambda word: settings(f"The pods of the namespace {word} are down"), "ConfigMap/a:/data/a"),
    (lambda word: settings(f"https://board.example/d?var-ns={word}"), "ConfigMap/a:/data/a"),
    (
        lambda word: obj(
            "Secret", "a", "prod", data={"a": base64.b64encode(word.encode()).decode()}
        ),
        "Secret/a:/data/a",
    ),
    (
        lambda word: obj("x.example/v1/Route", "a", "prod", spec={"to": [{"namespace": word}]}),
        "Route/a:/spec/to/0/namespace",
    ),
    (
        lambda word: obj("x.example/v1/Quota", "a", "prod", spec={"teams": {word: 1}}),
        "Quota/a:/spec/teams/prod",
    ),
    (
        lambda word: obj(
            f"{RBAC}/ClusterRoleBinding",
            "a",
            subjects=[{"kind": "ServiceAccount", "name": "absent", "namespace": word}],
        ),
        "ClusterRoleBinding/a:/subjects/0/namespace",
    ),
]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(("holder_with", "place"), IN_DOUBT)
def test_any_other_mention_fails_until_it_is_decided(move, holder_with, place):
    objects = [DATABASE, holder_with("prod")]
    with pytest.raises(mf.TransformError) as failure:
        mf.Manifest(objects).apply(move())
    assert offered_lines(failure.value) == {"keepMentions": [place]}
    for mentions, word in [
        (mf.Mentions("keep"), "prod"),
        (mf.Mentions("update"), "live"),
        (mf.Mentions("update", keep=[place.partition(":")[0]]), "prod"),
        (mf.Mentions("keep", update=["*/" + place.partition("/")[2]]), "live"),
    ]:
        assert list(fixed(objects, move(mentions)))[-1].read() == moved(holder_with(word))


def test_a_label_that_selects_namespaces_is_a_mention():
    holder = webhook("prod", namespaceSelector={"matchLabels": {"stage": "prod"}})
    with pytest.raises(mf.TransformError, match="namespaceSelector/matchLabels/stage"):
        mf.Manifest([DATABASE, holder]).apply(MOVES[0]())
    labelled = obj("Namespace", "prod", labels={"stage": "prod"})
    result = fixed([labelled, DATABASE, holder], MOVES[0]())
    assert result.one(name="a")["webhooks[0].namespaceSelector.matchLabels.stage"] == "prod"


def test_the_api_server_stays_in_default():
    holder = obj("ConfigMap", "a", "default", data={"a": "https://kubernetes.default.svc"})
    assert fixed([holder], mf.MapNamespaces({"default": "a"})).one().get("data") == holder["data"]


def test_the_annotation_still_keeps_a_place():
    holder = settings("db.prod")
    holder["metadata"]["annotations"] = {"manifest-fixups/no-addresses": "/data/a"}
    assert fixed([DATABASE, holder], MOVES[0]()).one(name="a")["data.a"] == "db.prod"


def test_binary_data_cannot_be_updated():
    holder = obj("Secret", "a", "prod", data={"a": base64.b64encode(b"\xff db.prod.svc").decode()})
    with pytest.raises(mf.TransformError, match="Secret/a:/data/a"):
        mf.Manifest([DATABASE, holder]).apply(MOVES[0](mf.Mentions("update")))


def sealed(*scopes):
    annotations = {f"sealedsecrets.bitnami.com/{each}-wide": "true" for each in scopes}
    spec = {"encryptedData": {"a": "AgBy"}}
    return obj("bitnami.com/v1alpha1/SealedSecret", "a", "prod", None, annotations, spec=spec)


@pytest.mark.parametrize(
    ("step_with", "scope_that_opens"),
    [
        *((move, "cluster") for move in MOVES),
        (lambda mentions: mf.Rename("all", prefix="x-", mentions=mentions), "namespace"),
    ],
)
def test_a_sealed_secret_that_cannot_be_opened_has_to_be_named(step_with, scope_that_opens):
    with pytest.raises(mf.TransformError, match="seal it again"):
        mf.Manifest([sealed()]).apply(step_with(mf.Mentions("keep")))
    assert len(fixed([sealed()], step_with(mf.Mentions(keep=["SealedSecret/a"])))) == 1
    assert len(fixed([sealed(scope_that_opens)], step_with(None))) == 1


def test_a_reference_that_cannot_cross_namespaces_fails_the_run():
    user = deployment("web", "prod", volumes=[{"name": "a", "configMap": {"name": "a"}}])
    move = [{"op": "replace", "path": "/metadata/namespace", "value": "other"}]
    with pytest.raises(mf.TransformError, match="move both, or neither"):
        mf.Manifest([settings("a"), user]).apply(mf.Patch({"kind": "ConfigMap"}, json=move))


@pytest.mark.parametrize(
    ("holder_with", "is_certain"),
    [
        (lambda name: running(DB_SERVICE=name), True),
        (lambda name: running(f'probe "{name}" "$DB_PORT"', f'psql "-h" "{name}"'), True),
        (lambda name: settings(f"join_members:\n- {name}\n"), True),
        (lambda name: settings(f'url = f"http://{name}:{{port}}"'), True),
        (lambda name: running(DB_NAME=name), False),
        (lambda name: running(TOPIC=f"{name}.prod"), False),
        (lambda name: alert(f'up{{job="{name}"}}'), False),
        (lambda name: settings(f"kubectl get service/{name}"), False),
    ],
)
def test_a_former_name_is_updated_or_fails_the_run(holder_with, is_certain):
    objects = mf.Manifest([DATABASE, holder_with("db")])
    if not is_certain:
        with pytest.raises(mf.TransformError, match="may mean the renamed Service db"):
            objects.apply(mf.Rename({"kind": "Service"}, prefix="x-"))
    mentions = mf.Mentions("fail" if is_certain else "update")
    result = objects.apply(mf.Rename({"kind": "Service"}, prefix="x-", mentions=mentions))
    assert list(result)[-1].read() == holder_with("x-db")


def test_what_is_certainly_no_former_name_stays():
    holder = running("--config=/etc/db/a", "--secret-name=db", "db.example.com", "db-admin")
    result = fixed([DATABASE, holder], mf.Rename({"kind": "Service"}, prefix="x-"))
    assert result.one(name="web").read() == holder


@pytest.mark.parametrize(
    "config",
    [
        {"mapNamespaces": {"prod": "live"}},
        {"transforms": [{"rename": {"target": "all", "prefix": "x-"}}]},
    ],
)
def test_the_printed_lines_or_the_flag_settle_a_run_and_quote_no_value(tmp_path, config):
    text = stream(DATABASE, running("-phunter2", "prod db", A="hunter2 prod db", B="db prod"))
    write_tree(tmp_path, {"fixups.yaml": config})
    said = refusal_of(cli("--config=fixups.yaml", stdin=text, cwd=tmp_path))
    assert "3 places" in said and "hunter2" not in said
    kept = output_of(cli("--config=fixups.yaml", "--mentions=keep", stdin=text, cwd=tmp_path))
    with (tmp_path / "fixups.yaml").open("a") as file:
        file.write(said.partition("\n")[2])
    assert output_of(cli("--config=fixups.yaml", stdin=text, cwd=tmp_path)) == kept


def test_an_override_finds_the_namespace_that_a_chart_writes_only_in_references():
    subjects = [{"kind": "ServiceAccount", "name": "agent", "namespace": "apps"}]
    objects = [
        obj("ServiceAccount", "agent"),
        obj("Service", "db"),
        obj("ConfigMap", "a", data={"a": "db.apps.svc"}),
        obj(f"{RBAC}/ClusterRoleBinding", "agent", subjects=subjects),
    ]
    result = fixed(objects, MOVES[1]())
    assert result.one(kind="ClusterRoleBinding")["subjects[0].namespace"] == "live"
    assert result.one(name="a")["data.a"] == "db.live.svc"
    # An address alone may be that of another Service with the same name.
    with pytest.raises(mf.TransformError, match="ConfigMap/a:/data/a"):
        mf.Manifest(objects[1:3]).apply(MOVES[1]())
