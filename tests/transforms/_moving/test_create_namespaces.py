import pytest
from support import cli, fixed, names, obj, output_of, stream

import manifest_fixups as mf

RBAC = "rbac.authorization.k8s.io/v1"


def test_namespaces_are_created_sorted_and_protected():
    used = ["zoo", "barn", "default", "kube-system", "declared", "skipped"]
    objects = [obj("Secret", "a", name) for name in used]
    objects += [obj("Namespace", "declared"), obj(f"{RBAC}/ClusterRole", "a", "stray")]
    options = {"argocd.argoproj.io/sync-options": "Replace=true"}
    create = mf.CreateNamespaces(skip=["skipped"], labels={"mesh": "on"}, annotations=options)
    found = fixed(objects, create).select(kind="Namespace")
    assert names(found) == ["Namespace/barn", "Namespace/zoo", "Namespace/declared"]
    assert found[0].labels == {"mesh": "on"}
    assert found[0].annotations == {
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false,Replace=true",
        "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
        "helm.sh/resource-policy": "keep",
    }
    bare = fixed(objects[:1], mf.CreateNamespaces(protect=False)).one(kind="Namespace")
    assert bare.read() == obj("Namespace", "zoo")


@pytest.mark.parametrize("namespace", [False, 2024, "Not_Valid"])
def test_no_namespace_is_made_up_from_an_invalid_one(namespace):
    with pytest.raises(mf.TransformError, match="Secret/a"):
        fixed([obj("Secret", "a", namespace)], mf.CreateNamespaces())


@pytest.mark.parametrize(
    ("flags", "created"),
    [
        (["-n", "shop"], ["shop"]),
        (["-n", "shop", "--own-namespace", "shop-*"], ["shop", "shop-jobs"]),
        (["-n", "shop", "--map-namespace", "shop=live", "--map-namespace", "theirs=b"], ["live"]),
        ([], ["shop", "shop-jobs", "theirs"]),
    ],
)
def test_only_the_apps_own_namespaces_are_created(flags, created):
    text = stream(*(obj("Secret", "a", home) for home in ("shop", "shop-jobs", "theirs")))
    result = mf.loads(output_of(cli("--create-namespaces", *flags, stdin=text)))
    assert [each.name for each in result.select(kind="Namespace")] == created
