import pytest
from support import cli, crd, fixed, obj, stream

import manifest_fixups as mf

RBAC = "rbac.authorization.k8s.io/v1"
WEBHOOKS = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration"


def placed(objects, *args, **options):
    return [r.namespace for r in fixed(objects, mf.InjectNamespace("apps", *args, **options))]


def account(name, **more):
    return {"kind": "ServiceAccount", "name": name, **more}


def test_missing_empty_and_null_are_filled_and_explicit_stays():
    text = "---\napiVersion: v1\nkind: Pod\nmetadata:\n  generateName: a\n"
    lines = ["", '  namespace: ""\n', "  namespace:\n", "  namespace: barn\n"]
    assert placed("".join(text + line for line in lines)) == ["apps", "apps", "apps", "barn"]


def test_only_references_that_need_a_namespace_get_one():
    subjects = [account("a"), account("b", namespace="barn"), {"kind": "User", "name": "c"}]
    config = {"clientConfig": {"service": {"name": "s"}}}
    cluster, role, hooks, api, local, definition = fixed(
        [
            obj(f"{RBAC}/ClusterRoleBinding", "a", subjects=subjects),
            obj(f"{RBAC}/RoleBinding", "a", subjects=subjects),
            obj(WEBHOOKS, "a", webhooks=[{"clientConfig": {"url": "u"}}, config]),
            obj("apiregistration.k8s.io/v1/APIService", "a", spec={"service": {"name": "s"}}),
            obj("apiregistration.k8s.io/v1/APIService", "b", spec={}),
            crd("Tree", conversion={"webhook": config}),
        ],
        mf.InjectNamespace("apps"),
    )
    assert [s.get("namespace") for s in cluster.get("subjects")] == ["apps", "barn", None]
    assert (role.get("subjects"), local.get("spec")) == (subjects, {})
    service = {"name": "s", "namespace": "apps"}
    assert (
        hooks.get("webhooks", 1, "clientConfig", "service") == api.get("spec", "service") == service
    )
    assert definition.get("spec", "conversion", "webhook", "clientConfig", "service") == service


def test_override_moves_objects_and_the_references_to_them():
    user = {"kind": "User", "name": "system:serviceaccount:old:a"}
    subjects = [account("a", namespace="old"), account("elsewhere", namespace="old"), user]
    hooks = [{"clientConfig": {"service": {"name": "s", "namespace": "old"}}}]
    objects = [
        obj(f"{RBAC}/RoleBinding", "a", "kube-system", subjects=subjects),
        obj(WEBHOOKS, "a", annotations={"cert-manager.io/inject-ca-from": "old/c"}, webhooks=hooks),
        obj("ServiceAccount", "a", "old"),
        obj("Service", "s", "old"),
        obj("cert-manager.io/v1/Certificate", "c", "old"),
    ]
    options = {"override": True, "mentions": mf.Mentions(keep=["RoleBinding/a:/subjects/1"])}
    binding, webhook, *moved = fixed(objects, mf.InjectNamespace("apps", **options))
    assert [r.namespace for r in (binding, *moved)] == ["kube-system", "apps", "apps", "apps"]
    assert [s.get("namespace") for s in binding.get("subjects")] == ["apps", "old", None]
    assert binding.get("subjects", 2, "name") == "system:serviceaccount:apps:a"
    assert webhook.get("webhooks", 0, "clientConfig", "service", "namespace") == "apps"
    assert list(webhook.annotations.values()) == ["apps/c"]
    assert placed(objects, **options, override_kube_system=True)[0] == "apps"


def test_a_collision_keeps_both_and_names_both():
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "j-"}}
    text = stream(obj("Secret", "a", "apps"), obj("Secret", "a"), job, job)
    result = mf.loads(text, name="f").apply(mf.InjectNamespace("apps"))
    [warning] = result.warnings
    assert len(result) == 4
    assert str(warning).startswith(
        "f:8: Secret/a: InjectNamespace: has the same identity as Secret/a at f:2"
    )


@pytest.mark.parametrize(
    ("first", "second", "refused_by"),
    [
        ({"helm.sh/hook": "pre-install"}, {"argocd.argoproj.io/hook": "PreSync"}, "argocd kubectl"),
        ({"helm.sh/hook": "pre-install"}, {"helm.sh/hook": "pre-upgrade"}, "argocd kubectl"),
        ({}, {"argocd.argoproj.io/hook": "Sync"}, "argocd helm kubectl"),
        (
            {"helm.sh/hook": "pre-delete"},
            {"argocd.argoproj.io/hook": "PreDelete"},
            "argocd kubectl",
        ),
        ({"helm.sh/hook": "pre-install"}, {"helm.sh/hook": "post-install"}, "kubectl"),
    ],
)
def test_twins_are_refused_where_their_applier_runs_them_in_one_phase(first, second, refused_by):
    twins = [obj("ConfigMap", "a", "a", None, e, data={"a": repr(e)}) for e in (first, second)]
    for tool in ("argocd", "helm", "kubectl"):
        done = cli(f"--applied-by={tool}", stdin=stream(*twins))
        assert ("would replace it" in done.stderr) == done.returncode == (tool in refused_by)
