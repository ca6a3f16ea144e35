import pytest
from support import INSTANCE, crd, fixed, names, obj

import manifest_fixups as mf

TRACKING_ID = "argocd.argoproj.io/tracking-id"
ROLE = "rbac.authorization.k8s.io/v1/ClusterRole"


def test_the_label_reaches_no_selector_through_an_alias():
    text = "apiVersion: v1\nkind: A\nmetadata:\n  labels: &l\n    a: b\n"
    text += "spec:\n  one: *l\n  two:\n    <<: *l\n"
    [resource] = fixed(text, mf.StampInstance("demo"))
    assert resource.labels == {"a": "b", INSTANCE: "demo"}
    assert resource.get("spec") == {"one": {"a": "b"}, "two": {"a": "b"}}


def test_crds_and_protected_namespaces_are_skipped():
    protected = obj(
        "Namespace", "a", annotations={"argocd.argoproj.io/sync-options": "X=y, Prune=false"}
    )
    result = fixed([crd("Tree"), protected, obj("Namespace", "b")], mf.StampInstance("demo"))
    assert names(result.select(labels=INSTANCE)) == ["Namespace/b"]


def test_tracking_ids_follow_argo_cd():
    objects = [obj("apps/v1/Deployment", "api", "a"), obj("ConfigMap", "c"), obj(ROLE, "system:x")]
    stamp = mf.StampInstance(
        "web", tracking="annotation", destination_namespace="prod", installation_id="i"
    )
    result = fixed(objects, stamp)
    assert [resource.annotations[TRACKING_ID] for resource in result] == [
        "web:apps/Deployment:a/api",
        "web:/ConfigMap:prod/c",
        "web:rbac.authorization.k8s.io/ClusterRole:prod/system:x",
    ]
    assert result.select(
        annotations="argocd.argoproj.io/installation-id=i", labels=f"!{INSTANCE}"
    ) == list(result)


def test_a_long_name_is_shortened_only_beside_the_annotation():
    name = "a" * 61 + "--tail"
    [resource] = fixed([obj("Secret", "s")], mf.StampInstance(name, tracking="annotation+label"))
    assert (resource.labels[INSTANCE], resource.annotations[TRACKING_ID]) == (
        "a" * 61,
        f"{name}:/Secret:/s",
    )
    with pytest.raises(mf.ConfigError, match="63"):
        mf.StampInstance(name)


def test_conflict_policies():
    objects = [obj("Secret", "s", labels={INSTANCE: "chart"})]
    assert fixed(objects, mf.StampInstance("demo")).one().labels[INSTANCE] == "demo"
    assert (
        fixed(objects, mf.StampInstance("demo", conflict="keep")).one().labels[INSTANCE] == "chart"
    )
    with pytest.raises(mf.TransformError, match="Secret/s"):
        fixed(objects, mf.StampInstance("demo", conflict="error"))


MONITOR = "monitoring.coreos.com/v1/ServiceMonitor"


def by(instance):
    return {"matchLabels": {INSTANCE: instance}}


def service(name, instance, namespace="a"):
    return obj("Service", name, namespace, {INSTANCE: instance} if instance else None)


def monitor(selector, namespace="a", **spec):
    return obj(MONITOR, f"m{len(str(selector))}", namespace, spec={"selector": selector, **spec})


def stamped(*objects):
    result = fixed(objects, mf.StampInstance("demo"))
    assert not result.warnings
    return result


@pytest.mark.parametrize(
    "selector",
    [by("chart"), {"matchExpressions": [{"key": INSTANCE, "operator": "In", "values": ["chart"]}]}],
)
def test_a_monitor_follows_its_services(selector):
    result = stamped(service("web", "chart"), monitor(selector), monitor(selector, "far"))
    near, far = result.select(kind="ServiceMonitor")
    assert result.one(name="web").labels[INSTANCE] == "demo"
    assert "chart" not in near.text and "chart" in far.text


KEPT = {
    "it would gain another release's": [
        service("kept", "chart"),
        service("b", "other"),
        monitor(by("chart")),
    ],
    "it would gain one that had no label": [
        service("kept", None),
        service("b", "demo"),
        monitor(by("demo")),
    ],
    "it looks everywhere": [
        service("kept", "chart"),
        monitor(by("chart"), namespaceSelector={"any": True}),
    ],
    "other apps' roles have the label too": [
        obj(ROLE, "kept", labels={INSTANCE: "chart"}),
        obj(ROLE, "whole", aggregationRule={"clusterRoleSelectors": [by("chart")]}),
    ],
    "a workload's pods have the label too": [
        obj("Pod", "kept", "a", {INSTANCE: "chart"}),
        obj("Service", "web", "a", spec={"selector": {INSTANCE: "chart"}}),
    ],
    "another selector cannot follow": [
        service("kept", "chart"),
        monitor(by("chart")),
        monitor({"matchExpressions": [{"key": INSTANCE, "operator": "NotIn", "values": ["demo"]}]}),
    ],
}


@pytest.mark.parametrize("objects", KEPT.values(), ids=KEPT)
def test_where_a_selector_cannot_follow_its_objects_keep_their_label(objects):
    before, after = mf.Manifest(objects), stamped(*objects)
    assert after.one(name="kept").labels == before.one(name="kept").labels
    for was, now in zip(before, after, strict=True):
        assert {**now.read(), "metadata": 0} == {**was.read(), "metadata": 0}
