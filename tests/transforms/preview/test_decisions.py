"""A preview fails on whatever is not known to be safe, and prints the lines that decide it."""

import pytest
import yaml
from lifecycle import RBAC, job
from support import cli, deployment, fixed, obj, output_of, refusal_of, stream, write_tree
from sync_stories import with_container

import manifest_fixups as mf

WEB = obj("Service", "web", "prod")


def offered_lines(objects, **decisions):
    try:
        mf.Manifest(objects).apply(mf.Preview("pr-7", **decisions))
    except mf.TransformError as error:
        return yaml.safe_load(str(error).partition("\n")[2])
    return None


def with_variable(name, value, namespace="prod"):
    return with_container(deployment("app", namespace), env=[{"name": name, "value": value}])


def with_volume(source, **mount):
    workload = deployment("app", "prod", volumes=[{"name": "a", **source}])
    return with_container(workload, volumeMounts=[{"name": "a", "mountPath": "/a", **mount}])


@pytest.mark.parametrize(
    "owner",
    [
        obj("rds.services.k8s.aws/v1alpha1/DBInstance", "a", "prod"),
        obj("helm.toolkit.fluxcd.io/v2/HelmRelease", "a", "prod"),
        obj("argoproj.io/v1alpha1/Application", "a", "prod"),
        obj("external-secrets.io/v1/ExternalSecret", "a", "prod"),
        obj("unheard-of.example/v1/Thing", "a", "prod"),
        obj(
            "gateway.networking.k8s.io/v1alpha2/TCPRoute",
            "a",
            "prod",
            spec={"parentRefs": [{"name": "public", "namespace": "infra"}]},
        ),
    ],
)
def test_a_kind_that_is_not_known_to_be_safe_is_copied_or_dropped_on_request(owner):
    assert offered_lines([WEB, owner]) == {"previewDrop": [f"{owner['kind']}/a"]}
    dropped = fixed([WEB, owner], mf.Preview("pr-7", drop=[f"{owner['kind']}/*"]))
    copied = fixed([WEB, owner], mf.Preview("pr-7", copy=[owner["kind"]]))
    assert (dropped.select(name="a"), copied.one(name="a").namespace) == ([], "pr-7")


@pytest.mark.parametrize("resources", [["customresourcedefinitions"], ["*"]])
def test_a_job_that_may_change_crds_is_known_by_its_rights(resources):
    rule = {"apiGroups": ["*"], "resources": resources, "verbs": ["patch"]}
    binding = {
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "a"},
        "subjects": [{"kind": "ServiceAccount", "name": "a", "namespace": "prod"}],
    }
    objects = [
        obj("ServiceAccount", "a", "prod"),
        obj(f"{RBAC}/v1/ClusterRole", "a", rules=[rule]),
        obj(f"{RBAC}/v1/ClusterRoleBinding", "a", **binding),
        job("setup", serviceAccountName="a"),
        job("crd-report"),
    ]
    assert offered_lines(objects) == {"previewDrop": ["Job/setup"]}


VOLUME = "Deployment/app:/spec/template/spec/volumes/0"


@pytest.mark.parametrize(
    ("holder", "place"),
    [
        (with_variable("PAY", "https://pay.prod.svc"), "Deployment/app:PAY"),
        (with_variable("PAY", "http://pay.prod:80"), "Deployment/app:PAY"),
        (with_variable("URL", "postgres://u:p@db.data.svc/shop"), "Deployment/app:URL"),
        (with_variable("URL", "jdbc:mysql://db.cloud.example/shop"), "Deployment/app:URL"),
        (with_variable("DB_HOST", "10.0.0.5"), "Deployment/app:DB_HOST"),
        (with_variable("BACKUP", "s3://shop/db"), "Deployment/app:BACKUP"),
        (with_variable("UPLOAD_BUCKET", "shop"), "Deployment/app:UPLOAD_BUCKET"),
        (with_volume({"nfs": {"server": "nas", "path": "/a"}}), VOLUME),
        (with_volume({"hostPath": {"path": "/a"}}), VOLUME),
        (with_volume({"csi": {"driver": "files.example"}}), VOLUME),
        (with_volume({"unheardOf": {"id": "a"}}), VOLUME),
        (
            obj("Service", "db", "prod", spec={"externalName": "db.cloud.example"}),
            "Service/db:/spec/externalName",
        ),
        (
            obj("Endpoints", "db", "prod", subsets=[{"addresses": [{"ip": "10.0.0.5"}]}]),
            "Endpoints/db:/subsets/0/addresses/0/ip",
        ),
    ],
)
def test_the_originals_services_and_storage_are_shared_only_on_request(holder, place):
    assert offered_lines([WEB, holder], mentions=mf.Mentions("keep")) == {"previewShare": [place]}
    shared = list(fixed([WEB, holder], mf.Preview("pr-7", share=[place])))[-1]
    assert shared.get("spec") == holder.get("spec")


@pytest.mark.parametrize(
    "holder",
    [
        with_volume({"nfs": {"server": "nas", "path": "/a", "readOnly": True}}),
        with_volume({"hostPath": {"path": "/a"}}, readOnly=True),
        with_volume({"emptyDir": {}}),
        with_variable("URL", "postgres://first.last:a.b@web.prod:5432/shop.db?ca=ca.pem"),
        with_variable("DB_HOST", "127.0.0.1"),
        with_variable("DOCS", "https://docs.example.com"),
    ],
)
def test_what_cannot_write_to_the_original_needs_no_decision(holder):
    assert offered_lines([WEB, holder]) is None


def test_without_any_namespace_an_address_tells_the_originals_or_has_to_be_decided():
    objects = [obj("Service", "db"), with_variable("URL", "http://db.prod:80", None)]
    assert "db.pr-7:80" in fixed(objects, mf.Preview("pr-7")).one(name="app").text
    website = with_variable("URL", "https://db.com/a", None)
    assert "db.com/a" in fixed([objects[0], website], mf.Preview("pr-7")).one(name="app").text
    stranger = with_variable("URL", "http://pay.prod.svc", None)
    assert offered_lines([stranger]) == {"previewShare": ["Deployment/app:URL"]}


def test_one_refusal_prints_all_the_lines_that_settle_it(tmp_path):
    holders = [with_variable("PAY", "https://pay.prod.svc"), obj("a.example/v1/Thing", "a", "prod")]
    text = stream(*holders, obj("ConfigMap", "a", "prod", data={"stage": "prod"}))
    said = refusal_of(cli("--preview=pr-7", stdin=text))
    write_tree(tmp_path, {"fixups.yaml": said.partition("\n")[2]})
    result = output_of(cli("--preview=pr-7", "--config", tmp_path / "fixups.yaml", stdin=text))
    assert [each.kind for each in mf.loads(result)] == ["Namespace", "Deployment", "ConfigMap"]


def test_most_public_charts_need_no_decision(corpus):
    undecided = [path.stem for path in corpus if offered_lines(mf.load(path))]
    assert len(undecided) <= 0.15 * len(corpus), undecided
