import pytest
from support import crd, fixed, obj, stream

import manifest_fixups as mf

RBAC = "rbac.authorization.k8s.io/v1"


def placed(objects, *args, **options):
    return [r.namespace for r in fixed(objects, mf.InjectNamespace("apps", *args, **options))]


@pytest.mark.parametrize(
    ("type_", "expected"),
    [
        (f"{RBAC}/ClusterRole", None),
        ("policy/v1beta1/PodSecurityPolicy", None),
        ("cert-manager.io/v1/ClusterIssuer", None),
        ("constraints.gatekeeper.sh/v1beta1/Anything", None),
        ("s3.aws.m.upbound.io/v1/Bucket", "stray"),
        ("vault.m.upbound.io/v1/ClusterProviderConfig", None),
        ("longhorn.io/v1/Node", "stray"),
    ],
)
def test_scope_goes_by_group_and_kind(type_, expected):
    assert placed([obj(type_, "a", "stray")]) == [expected]


def test_the_user_beats_a_crd_which_beats_the_catalogue():
    objects = [obj("cert-manager.io/v1/Issuer", "a"), crd("Issuer", "Cluster", "cert-manager.io")]
    assert placed(objects) == [None, None]
    assert placed(objects, scopes=mf.Scopes(namespaced=["Issuer.cert-manager.io"]))[0] == "apps"


@pytest.mark.parametrize(
    "content",
    [
        stream(crd("Tree", "Cluster")),
        stream(crd("Tree", "cluster")),
        "pods  po  v1  true  Pod\n  trees\tshop.example/v1\tFALSE\tTree\r\n",
        "NAME SHORTNAMES APIVERSION NAMESPACED KIND\ntrees  tr  shop.example/v1  false  Tree\n",
        "pods  po  v1  true  Pod\ntrees    shop.example/v1  false  Tree  get,list\n",
    ],
)
def test_scopes_from_a_file(tmp_path, content):
    (tmp_path / "f").write_text(content)
    assert placed([obj("shop.example/v1/Tree", "a")], scopes=mf.Scopes(files=[tmp_path / "f"])) == [
        None
    ]


def test_unknown_scope_policies():
    objects = [obj("shop.example/v1/Tree", "a")]
    assert (placed(objects), placed(objects, scopes=mf.Scopes(unknown="skip"))) == (
        ["apps"],
        [None],
    )
    with pytest.raises(mf.TransformError, match=r"Tree/a: InjectNamespace: .* Tree\.shop\.example"):
        placed(objects, scopes=mf.Scopes(unknown="error"))


@pytest.mark.parametrize(
    "content",
    [stream(crd("Tree", "Global")), "pods  v1  true  Pod\ntrees  shop.example/v1  no  Tree\n"],
)
def test_a_scope_that_cannot_be_read_is_an_error(tmp_path, content):
    (tmp_path / "f").write_text(content)
    with pytest.raises(mf.ConfigError, match="f:2: "):
        mf.Scopes(files=[tmp_path / "f"])
