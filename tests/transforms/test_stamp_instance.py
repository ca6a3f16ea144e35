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


def test_a_selector_that_is_cut_off_gives_a_warning():
    old = {INSTANCE: "chart"}
    expression = {"matchExpressions": [{"key": INSTANCE, "operator": "In", "values": ["chart"]}]}
    monitor = "monitoring.coreos.com/v1/ServiceMonitor"
    objects = [
        obj("Service", "web", "a", old, spec={"selector": old}),
        obj(monitor, "cut", "a", spec={"selector": {"matchLabels": old}}),
        obj(monitor, "far", "b", spec={"selector": {"matchLabels": old}}),
        obj(ROLE, "part", labels=old),
        obj(ROLE, "whole", aggregationRule={"clusterRoleSelectors": [expression]}),
    ]
    first, second = map(str, fixed(objects, mf.StampInstance("demo")).warnings)
    assert "ServiceMonitor/cut: StampInstance: selects Service/web" in first
    assert "ClusterRole/whole: StampInstance: selects ClusterRole/part" in second
    assert "--instance-conflict keep" in first
