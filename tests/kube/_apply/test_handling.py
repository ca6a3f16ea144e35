"""What each tool does with one object. tests/e2e has the stories that the real ones confirm."""

import dataclasses
import re

import pytest
from gitops import chart
from support import execute, obj, output_of, stream, write_tree

from manifest_fixups import kube
from manifest_fixups.kube._apply.annotations import without_protection
from manifest_fixups.kube._apply.health import has_health
from manifest_fixups.kube._apply.misspelt import ignored_annotations
from manifest_fixups.kube._apply.removal import deleted_by_scaling, deleted_with, remark_on_removal

KEYS = {
    "hook": "argocd.argoproj.io/hook",
    "wave": "argocd.argoproj.io/sync-wave",
    "options": "argocd.argoproj.io/sync-options",
    "policy": "argocd.argoproj.io/hook-delete-policy",
    "events": "helm.sh/hook",
    "weight": "helm.sh/hook-weight",
    "helm_policy": "helm.sh/hook-delete-policy",
    "keep": "helm.sh/resource-policy",
    "release": "meta.helm.sh/release-name",
}
MAP, JOB, POD = ("", "ConfigMap"), ("batch", "Job"), ("", "Pod")
BINDING = ("rbac.authorization.k8s.io", "RoleBinding")


def marks(**short):
    return {KEYS[key]: value for key, value in short.items()}


def described(handling):
    """Its turns, its method, and the names of all that is true of it."""
    flags = {name for name, value in dataclasses.asdict(handling).items() if value is True}
    turns = ", ".join(str(turn).replace(" wave", "") for turn in handling.turns)
    return turns, handling.method, flags


def handled(tool, kind, annotations, options=(), **more):
    return described(kube.Applier(tool, options).handling(kind, marks(**annotations), **more))


LASTING = {"is_compared", "pruned", "deleted_with_app"}
HOOK, CLIENT = {"is_hook", "made_anew"}, "client-side"
UNDER_ARGOCD = [
    (MAP, {}, {}, ("Sync 0", CLIENT, LASTING)),
    (MAP, {"wave": "-2", "weight": "3"}, {}, ("Sync -2", CLIENT, LASTING)),
    (MAP, {"weight": "+3"}, {}, ("Sync 3", CLIENT, LASTING)),
    (MAP, {"options": "Prune=false"}, {}, ("Sync 0", CLIENT, LASTING - {"pruned"})),
    (MAP, {"options": "Prune=confirm"}, {}, ("Sync 0", CLIENT, LASTING | {"needs_approval"})),
    (MAP, {"options": "Delete=false"}, {}, ("Sync 0", CLIENT, LASTING - {"deleted_with_app"})),
    (MAP, {"keep": " Keep"}, {}, ("Sync 0", CLIENT, LASTING - {"deleted_with_app"})),
    (MAP, {}, {"options": ["ServerSideApply=true"]}, ("Sync 0", "server-side", LASTING)),
    (
        MAP,
        {"options": "ServerSideApply=false"},
        {"options": ["ServerSideApply=true"]},
        ("Sync 0", CLIENT, LASTING),
    ),
    (MAP, {}, {"options": ["Replace=true"]}, ("Sync 0", "replace", LASTING)),
    (MAP, {}, {"live_annotations": marks(options="Replace=true")}, ("Sync 0", "replace", LASTING)),
    (
        MAP,
        {"options": "Force=true"},
        {},
        ("Sync 0", CLIENT, LASTING | {"forced", "remade_if_refused"}),
    ),
    (
        MAP,
        {"options": "Force=true, Replace=true"},
        {},
        ("Sync 0", "replace", LASTING | {"forced", "made_anew"}),
    ),
    (
        kube.NAMESPACE,
        {"options": "Force=true,Replace=true"},
        {},
        ("Sync 0", "replace", LASTING | {"forced"}),
    ),
    (kube.CRD, {}, {}, ("Sync 0", CLIENT, {"is_compared"})),
    (kube.CRD, {}, {"has_namespace": True}, ("Sync 0", CLIENT, {"is_compared", "pruned"})),
    (BINDING, {}, {}, ("Sync 0", CLIENT, LASTING | {"remade_if_refused"})),
    (BINDING, {"options": "Replace=true"}, {}, ("Sync 0", "replace", LASTING)),
    (
        BINDING,
        {"hook": "Sync", "options": "Force=true"},
        {},
        ("Sync 0", CLIENT, HOOK | {"forced", "remade_if_refused"}),
    ),
    (("", "Endpoints"), {}, {}, ("", CLIENT, {"left_alone"})),
    (("discovery.k8s.io", "EndpointSlice"), {}, {}, ("", CLIENT, {"left_alone"})),
    (("coordination.k8s.io", "Lease"), {}, {}, ("", CLIENT, {"left_alone"})),
    (MAP, {"hook": "Skip"}, {}, ("", CLIENT, {"left_alone"})),
    (
        JOB,
        {"hook": "PostSync,PreSync"},
        {},
        ("PreSync 0, PostSync 0", CLIENT, HOOK | {"is_awaited_as_hook"}),
    ),
    (MAP, {"hook": "SyncFail", "events": "pre-install"}, {}, ("", CLIENT, HOOK)),
    (MAP, {"hook": "Sync", "policy": "HookFailed"}, {}, ("Sync 0", CLIENT, {"is_hook"})),
    (MAP, {"hook": "Sync", "policy": "HookFailed"}, {"has_name": False}, ("Sync 0", CLIENT, HOOK)),
    (
        MAP,
        {"hook": "Sync", "policy": "HookFailed,BeforeHookCreation"},
        {},
        ("Sync 0", CLIENT, HOOK),
    ),
    (MAP, {"hook": "Sync", "helm_policy": "hook-failed"}, {}, ("Sync 0", CLIENT, {"is_hook"})),
    (
        MAP,
        {"hook": "Sync", "helm_policy": "hook-failed,before-hook-creation"},
        {},
        ("Sync 0", CLIENT, HOOK),
    ),
    (
        MAP,
        {"hook": "Sync", "policy": "HookSucceeded"},
        {},
        ("Sync 0", CLIENT, HOOK | {"deleted_after"}),
    ),
    (MAP, {"events": "crd-install"}, {}, ("Sync 0", CLIENT, LASTING)),
    (MAP, {"events": "test"}, {}, ("", CLIENT, HOOK)),
    *(
        (MAP, {"events": f"pre-{e}"}, {}, ("PreSync 0", CLIENT, HOOK))
        for e in ("install", "upgrade")
    ),
    *(
        (MAP, {"events": f"post-{e}"}, {}, ("PostSync 0", CLIENT, HOOK))
        for e in ("install", "upgrade")
    ),
    *(
        (MAP, {"events": e}, {}, ("", CLIENT, HOOK | {"is_for_removal"}))
        for e in ("pre-delete", "post-delete", "pre-rollback")
    ),
    *(
        (MAP, {"hook": p}, {}, ("", CLIENT, HOOK | {"is_for_removal"}))
        for p in ("PreDelete", "PostDelete")
    ),
]
OWNED, THREE = {"pruned", "deleted_with_app", "refuses_foreign"}, "three-way"
FOREIGN = {"is_hook", "is_foreign", "needs_a_name"}
ONCE, AGAIN = FOREIGN | {"is_applied_once"}, FOREIGN | {"skips_install", "made_anew"}
SERVER = {"options": ["ServerSideApply=true"]}
STAYING = {"events": "pre-upgrade", "helm_policy": "hook-failed"}
UNDER_HELM = [
    (MAP, {"wave": "1", "hook": "PreSync"}, {}, ("Sync 0", THREE, OWNED)),
    (MAP, {"keep": "keep"}, SERVER, ("Sync 0", "server-side", {"refuses_foreign"})),
    (MAP, {}, {"live_annotations": marks(keep="keep")}, ("Sync 0", THREE, {"refuses_foreign"})),
    (kube.CRD, {}, {"template": "a/templates/crd.yaml"}, ("Sync 0", THREE, OWNED)),
    (kube.CRD, {}, {}, (f"PreSync {-(2**63)}", THREE, {"is_applied_once", "is_foreign"})),
    (
        kube.CRD,
        {"release": "a"},
        {"template": "a/crds/a.yaml"},
        (f"PreSync {-(2**63)}", THREE, {"is_applied_once"}),
    ),
    (MAP, {"events": "Pre-Install", "weight": "2"}, {}, ("PreSync 2", THREE, ONCE)),
    (JOB, {"events": "post-install"}, {}, ("PostSync 0", THREE, ONCE | {"is_awaited_as_hook"})),
    (POD, {"events": "post-upgrade"}, {}, ("PostSync 0", THREE, AGAIN | {"is_awaited_as_hook"})),
    (MAP, {"events": "pre-upgrade", "policy": "HookFailed"}, {}, ("PreSync 0", THREE, AGAIN)),
    (
        MAP,
        STAYING | {"helm_policy": "hook-succeeded"},
        {},
        ("PreSync 0", THREE, AGAIN | {"deleted_after", "refuses_any"}),
    ),
    (
        MAP,
        STAYING,
        {},
        ("PreSync 0", THREE, {"is_hook", "is_foreign", "skips_install", "refuses_any"}),
    ),
    (
        MAP,
        STAYING,
        {"has_name": False},
        ("PreSync 0", THREE, {"is_hook", "is_foreign", "skips_install"}),
    ),
    (MAP, STAYING, SERVER, ("PreSync 0", "server-side", FOREIGN | {"skips_install"})),
    *(
        (MAP, {"events": e}, {}, ("", THREE, ONCE | {"skips_install", "is_for_removal"}))
        for e in ("pre-delete", "post-rollback")
    ),
]


@pytest.mark.parametrize(
    ("tool", "kind", "annotations", "more", "expected"),
    [
        *(("argocd", *case) for case in UNDER_ARGOCD),
        *(("helm", *case) for case in UNDER_HELM),
        (
            "kubectl",
            JOB,
            {"hook": "PreSync"},
            {},
            ("Sync 0", CLIENT, {"pruned", "deleted_with_app"}),
        ),
        ("kubectl", MAP, {}, SERVER, ("Sync 0", "server-side", {"pruned", "deleted_with_app"})),
    ],
)
def test_how_an_object_is_handled(tool, kind, annotations, more, expected):
    assert handled(tool, kind, annotations, **more) == expected


def test_helm_says_why_it_cannot_take_over_what_is_there():
    plain, hook, staying = (
        kube.Applier("helm").handling(MAP, marks(**own))
        for own in ({}, {"events": "pre-install"}, STAYING)
    )
    assert [
        plain.refusal_after(plain),
        plain.refusal_after(hook),
        staying.refusal_after(plain),
    ] == [
        None,
        "it exists already, and Helm adopts nothing that a hook or crds/ has created",
        "it exists already, and Helm 3 can only create a hook",
    ]


_KINDS = """APIService ClusterRole ClusterRoleBinding ConfigMap CronJob CustomResourceDefinition DaemonSet
Deployment HorizontalPodAutoscaler Ingress IngressClass Job LimitRange Namespace NetworkPolicy
PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget PodSecurityPolicy PriorityClass ReplicaSet
ReplicationController ResourceQuota Role RoleBinding Secret Service ServiceAccount StatefulSet StorageClass
MutatingWebhookConfiguration ValidatingWebhookConfiguration Zebra Antelope"""


def test_kinds_are_applied_in_the_order_of_a_real_helm(helm, tmp_path):
    kinds = _KINDS.split()
    write_tree(tmp_path, chart("all", stream(*(obj(kind, "a") for kind in kinds))))
    printed = re.findall(
        r"(?m)^kind: (\w+)", output_of(execute(helm, "template", tmp_path / "all"))
    )
    is_4 = output_of(execute(helm, "version", "--short")).startswith("v4")
    applier = kube.Applier("helm", ["ServerSideApply=true"] * is_4)

    def place(kind):
        group = "admissionregistration.k8s.io" if "Webhook" in kind else ""
        return applier.place_in_step((group, kind), "a", kinds.index(kind))

    assert sorted(kinds, key=place) == printed


@pytest.mark.parametrize(
    ("kinds", "is_judged"),
    [
        (
            "apps/Deployment apps/StatefulSet apps/DaemonSet apps/ReplicaSet batch/Job /Pod /Service",
            True,
        ),
        (
            "/PersistentVolumeClaim networking.k8s.io/Ingress apiregistration.k8s.io/APIService",
            True,
        ),
        (
            "autoscaling/HorizontalPodAutoscaler argoproj.io/Workflow cert-manager.io/Certificate",
            True,
        ),
        ("a.crossplane.io/A a.upbound.io/A a.cnrm.cloud.google.com/A", True),
        ("/ConfigMap /Secret a.example/A", False),
    ],
)
def test_whose_health_argo_cd_judges(kinds, is_judged):
    assert {has_health(tuple(kind.split("/"))) for kind in kinds.split()} == {is_judged}


@pytest.mark.parametrize(
    ("annotations", "words"),
    [
        ({"argocd.argoproj.io/sync-wav": "1"}, "is a typo for argocd.argoproj.io/sync-wave"),
        (marks(wave="1.5"), "is no whole number"),
        (marks(weight="late"), "is no whole number"),
        (marks(options="Prune = false"), "has a typo for Prune=false"),
        (
            marks(options="PrunePropagationPolicy=orphn"),
            "has a typo for PrunePropagationPolicy=orphan",
        ),
        (marks(wave="", weight="-1", options="Delete=confirm,Validate=false", hook="x"), None),
    ],
)
def test_an_annotation_that_is_passed_over_in_silence(annotations, words):
    assert list(ignored_annotations(annotations)) == [(key, words) for key in annotations if words]


def test_all_the_sync_options_of_argo_cd_are_known():
    switches = """ApplyOutOfSyncOnly ClientSideApplyMigration CreateNamespace FailOnSharedResource Force Prune
    PruneLast Replace RespectIgnoreDifferences ServerSideApply SkipDryRunOnMissingResource Validate Delete"""
    for name in switches.split():
        assert [kube.Applier("argocd", [f"{name}={on}"]).has(name) for on in ("true", "false")] == [
            True,
            False,
        ]
    for policy in ("foreground", "background", "orphan"):
        assert not kube.Applier("argocd", [f"PrunePropagationPolicy={policy}"]).has("Prune")


def test_protection_is_taken_off_and_other_options_stay():
    assert without_protection(
        marks(keep="keep", options="Prune=false,Delete=false", wave="1")
    ) == marks(wave="1")
    assert without_protection(marks(options="Force=true,Prune=false,Replace=true")) == marks(
        options="Force=true,Replace=true"
    )


SET, CLAIMS = ("apps", "StatefulSet"), {"volumeClaimTemplates": [{}]}


def retaining(**policy):
    return {"persistentVolumeClaimRetentionPolicy": policy}


@pytest.mark.parametrize(
    ("kind", "spec", "words"),
    [
        (kube.CRD, {}, "every object of its kind"),
        (kube.NAMESPACE, {}, "everything in it"),
        (("", "PersistentVolumeClaim"), {}, "the data on its volume"),
        (("", "PersistentVolume"), {"persistentVolumeReclaimPolicy": "Delete"}, "its data"),
        (("", "PersistentVolume"), {"persistentVolumeReclaimPolicy": "Retain"}, None),
        (SET, CLAIMS | retaining(whenDeleted="Delete"), "the data of its claims"),
        (SET, retaining(whenDeleted="Delete"), None),
        (SET, CLAIMS | retaining(whenScaled="Delete"), None),
    ],
)
def test_what_is_deleted_with_an_object(kind, spec, words):
    assert deleted_with(kind, lambda: spec) == words


@pytest.mark.parametrize(
    ("was", "now", "is_lost"),
    [(2, None, True), (None, 0, True), (None, 1, False), (1, 2, False), ("2", 1, False)],
)
def test_what_is_deleted_by_scaling(was, now, is_lost):
    spec = {"replicas": now} | retaining(whenScaled="Delete")
    words = "the data of the replicas that go" if is_lost else None
    assert deleted_by_scaling(SET, {"replicas": was}, spec | CLAIMS) == words
    assert not deleted_by_scaling(SET, {"replicas": was}, spec)


_MAY = "its operator may delete its volumes"


@pytest.mark.parametrize(
    ("kind", "body", "words"),
    [
        (
            SET,
            {"spec": CLAIMS},
            "its claims stay, and a StatefulSet of another name starts without their data",
        ),
        (MAP, {"spec": CLAIMS}, None),
        (
            ("argoproj.io", "Application"),
            {"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}},
            "its finalizer deletes all that it has deployed",
        ),
        (("argoproj.io", "Application"), {}, None),
        (("a.example", "A"), {"spec": {"nodes": [{"storage": {"size": "1Gi"}}]}}, _MAY),
        (("a.example", "A"), {"spec": {"volume": {"size": "1Gi"}}}, _MAY),
        (("a.example", "A"), {"spec": {"volumeClaimTemplate": {}}}, _MAY),
        (("a.example", "A"), {"spec": {"storage": {"class": "a"}}}, None),
    ],
)
def test_what_a_controller_does_after_a_removal(kind, body, words):
    assert remark_on_removal(kind, lambda: body) == words
