import pytest
from support import deployment, obj

from manifest_fixups import kube

RBAC = "rbac.authorization.k8s.io"
GATEWAY = "gateway.networking.k8s.io"


def found(body):
    return {(kube.kind_name(r.group_kind), r.namespace, r.name) for r in kube.references(body)}


def test_a_reference_says_what_where_and_whether_it_is_needed():
    body = deployment(namespace="shop", volumes=[{"configMap": {"name": "c", "optional": True}}])
    [reference] = kube.references(body)
    assert (reference.group, reference.kind, reference.name) == ("", "ConfigMap", "c")
    assert (reference.namespace, reference.optional) == ("shop", True)
    assert kube.pointer(reference.path) == "/spec/template/spec/volumes/0/configMap/name"


SUBJECTS = [
    {"kind": "ServiceAccount", "name": "a"},
    {"kind": "User", "name": "system:serviceaccount:far:b"},
    {"kind": "Group", "name": "system:serviceaccounts:far"},
    {"kind": "User", "name": "someone"},
]
ROUTE = {
    "parentRefs": [{"name": "edge", "namespace": "infra"}],
    "rules": [
        {"backendRefs": [{"name": "web"}, {"group": "x.example", "kind": "Bucket", "name": "b"}]}
    ],
}
BY_NAME = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "far"}}}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            obj(
                f"{RBAC}/v1/RoleBinding",
                "b",
                "n",
                subjects=SUBJECTS,
                roleRef={"kind": "ClusterRole", "name": "r"},
            ),
            {
                ("ServiceAccount", "n", "a"),
                ("ServiceAccount", "far", "b"),
                ("Namespace", None, "far"),
                (f"ClusterRole.{RBAC}", None, "r"),
            },
        ),
        (
            obj(f"{GATEWAY}/v1/HTTPRoute", "r", "n", spec=ROUTE),
            {
                (f"Gateway.{GATEWAY}", "infra", "edge"),
                ("Service", "n", "web"),
                ("Bucket.x.example", "n", "b"),
            },
        ),
        (
            obj(
                "cert-manager.io/v1/Certificate",
                "c",
                "n",
                spec={"secretName": "s", "issuerRef": {"kind": "ClusterIssuer", "name": "i"}},
            ),
            {("Secret", "n", "s"), ("ClusterIssuer.cert-manager.io", None, "i")},
        ),
        (
            obj(
                "keda.sh/v1alpha1/ScaledObject", "s", "n", spec={"scaleTargetRef": {"name": "web"}}
            ),
            {("Deployment.apps", "n", "web")},
        ),
        (
            obj(
                "networking.k8s.io/v1/NetworkPolicy",
                "p",
                "n",
                spec={"ingress": [{"from": [BY_NAME]}]},
            ),
            {("Namespace", None, "far")},
        ),
        (
            obj(
                f"{RBAC}/v1/Role",
                "r",
                "n",
                rules=[{"resources": ["secrets"], "resourceNames": ["s"]}],
            ),
            {("Secret", "n", "s")},
        ),
        (deployment(volumes={"wrong": "shape"}, serviceAccountName=5), set()),
    ],
)
def test_references(body, expected):
    assert found(body) == expected
