"""APIs, schemas and admission."""

import pytest
from admission import RESTRICTED, policy_objects
from support import EXAMPLES, cli, deployment, needs_cel, obj, refusal_of, stream, write_tree
from sync_stories import custom, with_container

import manifest_fixups as mf


def weights(objects, **options):
    found = mf.check(mf.Manifest(objects), namespace="default", **options)
    return [(each.rule, each.severity) for each in found if each.severity != "hint"]


@pytest.mark.parametrize(
    ("type_", "version", "found"),
    [
        ("extensions/v1beta1/Ingress", None, [("removed-api", "error")]),
        ("extensions/v1beta1/Ingress", "1.21", [("deprecated", "warning")]),
        ("batch/v2alpha1/CronJob", None, [("removed-api", "error")]),
        ("node.k8s.io/v1alpha1/RuntimeClass", None, [("unknown-api", "error")]),
        ("resource.k8s.io/v1/DeviceClass", "1.28", [("unknown-api", "error")]),
        ("v1/Configmap", None, [("unknown-api", "error")]),
        ("v1/Deployment", None, [("unknown-api", "error")]),
        ("networking.k8.io/v1/Ingress", None, [("unknown-api", "error")]),
        ("scheduling.k8s.io/v1/Workload", "1.40", [("unknown-api", "warning")]),
        ("cert-manager.io/v1/Certifcate", None, [("unknown-api", "warning")]),
        ("serving.knative.dev/v1/Service", None, []),
    ],
)
def test_an_api_that_is_not_served(type_, version, found):
    said = weights([obj(type_, "a")], kube_version=version)
    assert [each for each in said if each[0] != "invalid-value"] == found


@pytest.mark.parametrize(
    ("field", "severity"),
    [
        ("resource", "error"),
        ("Resources", "error"),
        ("working_dir", "error"),
        ("resourcePolicy", "warning"),
    ],
)
def test_a_slip_of_a_field_is_an_error(field, severity):
    assert weights([with_container(deployment(), **{field: {}})]) == [("unknown-field", severity)]


@pytest.mark.parametrize(
    "image", ["Web:1", "web:", "web:<nil>", "https://a.example/web", "a@sha256:1"]
)
def test_an_image_that_cannot_be_read(image):
    assert weights([deployment(image=image)]) == [("invalid-image", "warning")]


def test_ports_and_keys_are_found_by_any_reference():
    service = obj("Service", "web", spec={"ports": [{"name": "http", "port": 80}]})
    secret = obj("Secret", "login", stringData={"user": "a"})

    def users(port, key):
        route = {"rules": [{"backendRefs": [{"name": "web", "port": port}]}]}
        backend = {"service": {"name": "web", "port": {"number": port}}}
        return [
            obj("gateway.networking.k8s.io/v1/HTTPRoute", "a", spec=route),
            obj("networking.k8s.io/v1/Ingress", "a", spec={"defaultBackend": backend}),
            obj("x.example/v1/Vat", "a", spec={"auth": {"name": "login", "key": key}}),
        ]

    assert weights([service, secret, *users(80, "user")]) == []
    found = weights([service, secret, *users(81, "name")])
    assert [rule for rule, _ in found] == ["missing-port", "missing-port", "missing-key"]


SCHEMA = {
    "type": "object",
    "properties": {"spec": {"$ref": "#/definitions/spec"}},
    "definitions": {
        "spec": {
            "type": "object",
            "additionalProperties": False,
            "properties": {
                "heat": {"type": ["integer", "null"]},
                "next": {"$ref": "#/definitions/spec"},
            },
        }
    },
}


@pytest.mark.parametrize(
    "name",
    ["shop.example/oven_v1.json", "oven-shop-v1.json", "Oven-shop.example-v1.json", "oven_v1.json"],
)
def test_a_json_schema_serves_for_a_crd(tmp_path, name):
    write_tree(tmp_path, {name: SCHEMA, "index.json": [], "other.example/kiln_v1.json": SCHEMA})
    ovens = [obj("shop.example/v1/Oven", "a", spec={"heat": heat}) for heat in (1, None, "hot")]
    assert [weights([each], crds=tmp_path) for each in ovens] == [
        [],
        [],
        [("invalid-type", "error")],
    ]
    assert weights([obj("shop.example/v1/Kiln", "a", spec={"heat": "hot"})], crds=tmp_path) == []


def test_a_broken_json_schema_is_named(tmp_path):
    write_tree(tmp_path, {"oven_v1.json": "{"})
    text = stream(obj("shop.example/v1/Oven", "a"))
    assert "oven_v1.json:1" in refusal_of(cli("check", "--crds", tmp_path, stdin=text))


def test_argocds_kinds_are_known():
    spec = {
        "project": "a",
        "destination": {},
        "source": {"repoURL": "a", "helm": {"valuesFiles": []}},
    }
    assert weights([obj("argoproj.io/v1alpha1/Application", "a", spec=spec)]) == [
        ("unknown-field", "error")
    ]
    assert weights(mf.load(EXAMPLES / "argocd/previews.yaml")) == []


def test_argocds_schemas_have_every_field_of_its_crds(corpus):
    from manifest_fixups.kube._schema.json_schemas import argocd_definition
    from manifest_fixups.kube._schema.schemas import Schema, schema_in

    def lacking(real, ours, path):
        for name in real.properties if ours.properties else ():
            if not ours.child(name).exists or ours.child(name).type not in (
                "any",
                real.child(name).type,
            ):
                yield (*path, name)
            yield from lacking(real.child(name), ours.child(name), (*path, name))
        if "items" in real.keywords:
            yield from lacking(real.items, ours.items, path)

    chart = mf.load(next(path for path in corpus if path.stem == "argo-cd"))
    crds = mf.analysis.definitions(chart)
    assert len(crds) == 3
    for (_, kind), crd in crds.items():
        real, ours = (
            Schema(schema_in(each, "v1alpha1"))
            for each in (crd.read(), argocd_definition("argoproj.io/v1alpha1", kind))
        )
        assert list(lacking(real.child("spec"), ours.child("spec"), ())) == []


@needs_cel
def test_sets_compare_in_any_order():
    zones = {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string"}}
    site = {"type": "object", "properties": {"zones": zones}}

    def errors(rule, spare):
        definition, pair = custom(
            "Pair", {"a": site, "b": site}, {"a": {"zones": ["x", "y"]}, "b": {"zones": spare}}
        )
        root = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        root["properties"]["spec"]["x-kubernetes-validations"] = [{"rule": rule}]
        return len(weights([definition, pair]))

    for rule in ("self.a == self.b", "self.a.zones == self.b.zones"):
        assert [errors(rule, spare) for spare in (["y", "x"], ["x"])] == [0, 1]
    assert errors("self.a.zones != self.b.zones", ["y", "x"]) == 1
    assert errors("size(self.a.zones + self.b.zones) == 2", ["y", "x"]) == 0
    assert errors("self.b.zones == ['y', 'x']", ["y", "x"]) == 0


def test_a_namespaces_own_level_wins_over_the_flag():
    assert weights([deployment()], pod_security="restricted") == [("pod-security", "error")]
    assert (
        weights(
            [with_container(deployment(), securityContext=RESTRICTED)], pod_security="restricted"
        )
        == []
    )
    free = obj("Namespace", "default", labels={"pod-security.kubernetes.io/enforce": "privileged"})
    assert weights([free, deployment()], pod_security="restricted") == []


@needs_cel
def test_policies_come_from_a_folder_and_what_needs_a_cluster_is_counted(tmp_path):
    def said(expression, actions=("Deny",), resources=("deployments",)):
        write_tree(
            tmp_path,
            {"p.yaml": stream(*policy_objects("shop", list(resources), expression, {}, actions))},
        )
        done = cli("check", "-n", "shop", "--policies", tmp_path, stdin=stream(deployment()))
        return (
            done.returncode,
            "[admission-policy]" in done.stdout,
            "needs a cluster" in done.stderr,
        )

    assert said("object.spec.replicas == 1") == (0, False, False)
    assert said("object.spec.replicas > 1") == (1, True, False)
    assert said("object.spec.replicas > 1", ["Warn"]) == (0, True, False)
    assert said("has(object.spec.nodeSelector)", resources=["pods"]) == (0, True, False)
    assert said("request.userInfo.username == 'a'") == (0, False, True)
