import pytest
from support import deployment, fixed, obj, stream

import manifest_fixups as mf

POD = ("spec", "template", "spec")
SPOT = {"key": "spot", "operator": "Exists"}


def container_after(container, **changes):
    web = deployment(containers=[{"name": "main", "image": "web:1", **container}])
    result = fixed([web], mf.Pods(containers=changes))
    return result.one().get(*POD, "containers", 0), result.warnings


def test_every_holder_of_a_pod_gets_the_rules():
    pod = {"containers": [{"name": "main", "image": "web:1"}]}
    template = {"template": {"spec": pod}}
    objects = [
        obj("Pod", "bare", spec=pod),
        obj("batch/v1/CronJob", "nightly", spec={"jobTemplate": {"spec": template}}),
        obj("argoproj.io/v1alpha1/Rollout", "canary", spec=template),
        obj("ConfigMap", "none"),
    ]
    step = mf.Pods(defaults={"priorityClassName": "low"}, append={"tolerations": [SPOT]})
    pods = [pod for each in fixed(objects, step) for pod in mf.kube.pod_specs(each.read())]
    assert [(p["priorityClassName"], p["tolerations"]) for p in pods] == [("low", [SPOT])] * 3


def test_defaults_go_leaf_by_leaf_and_false_and_zero_count_as_set():
    own = {"securityContext": {"runAsNonRoot": False, "runAsUser": 0, "privileged": None}}
    defaults = {"runAsNonRoot": True, "runAsUser": 7, "privileged": False, "runAsGroup": 7}
    container, _ = container_after(own, defaults={"securityContext": defaults})
    assert container["securityContext"] == {
        "runAsNonRoot": False,
        "runAsUser": 0,
        "privileged": False,
        "runAsGroup": 7,
    }


@pytest.mark.parametrize(
    ("own", "defaults"),
    [
        (
            {"resources": {"requests": {"memory": "1Gi"}}},
            {"resources": {"limits": {"memory": "256Mi"}}},
        ),
        (
            {"securityContext": {"privileged": True}},
            {"securityContext": {"allowPrivilegeEscalation": False}},
        ),
    ],
)
def test_a_default_that_the_server_would_refuse_is_left_out_with_a_warning(own, defaults):
    container, warnings = container_after(own, defaults=defaults)
    assert container == {"name": "main", "image": "web:1", **own}
    assert len(warnings) == 1


def test_an_item_is_appended_unless_its_key_is_there():
    env = [{"name": "ZONE", "value": "b"}, {"name": "TIER", "value": "web"}]
    container, _ = container_after({"env": [{"name": "ZONE", "value": "a"}]}, append={"env": env})
    assert container["env"] == [{"name": "ZONE", "value": "a"}, env[1]]


def test_targets_take_lists_and_exclusions():
    objects = [deployment(name, name) for name in ("a", "b", "c")]
    target, exclude = {"namespace": ["a", "b"]}, {"name": "b"}
    result = fixed(objects, mf.Pods(target, exclude=exclude, set={"hostname": "x"}))
    assert [r.name for r in result if "hostname" in r.get(*POD)] == ["a"]


def test_a_target_can_name_the_template_that_an_object_came_from():
    text = "".join(
        f"---\n# Source: app/templates/{name}.yaml\n"
        + stream(deployment(name)).removeprefix("---\n")
        for name in ("a", "b")
    )
    result = fixed(text, mf.Pods({"source": "*/b.yaml"}, set={"hostname": "x"}))
    assert [r.name for r in result if "hostname" in r.get(*POD)] == ["b"]


def test_an_operators_kind_gets_what_it_has_a_place_for_and_a_warning_for_the_rest():
    prometheus = obj("monitoring.coreos.com/v1/Prometheus", "main", spec={"replicas": 1})
    step = mf.Pods(set={"nodeSelector": {"pool": "a"}}, defaults={"hostname": "x"})
    result = fixed([prometheus], step)
    assert result.one().get("spec") == {"replicas": 1, "nodeSelector": {"pool": "a"}}
    assert "hostname" in str(result.warnings[0])


@pytest.mark.parametrize(
    "step", [{"set": {"hostname": "x"}}, {"containers": {"set": {"tty": True}}}]
)
def test_a_rule_that_has_to_hold_fails_on_pods_that_it_cannot_reach(step):
    objects = [deployment(), obj("monitoring.coreos.com/v1/Prometheus", "main", spec={})]
    with pytest.raises(mf.TransformError, match=r"Prometheus/main.*exclude it"):
        fixed(objects, mf.Pods(**step))
    assert not fixed(objects, mf.Pods(exclude={"kind": "Prometheus"}, **step)).warnings


def test_a_misspelt_container_name_is_an_error_with_the_near_miss():
    step = mf.Pods(containers={"name": "mian", "set": {"tty": True}})
    with pytest.raises(mf.SelectionError, match="main"):
        mf.Manifest([deployment()]).apply(step)


@pytest.mark.parametrize(
    ("pod", "container"),
    [
        ({}, {"resources": {"limits": {"cpu": "4"}}}),
        ({}, {"resources": {"limits": {"cpu": "5m"}}}),
        ({"resources": {"requests": {"cpu": "2"}}}, {}),
    ],
)
def test_a_default_request_does_not_lower_what_is_reserved(pod, container):
    step = mf.Pods(
        containers=mf.Containers(
            defaults={"resources": {"requests": {"cpu": "10m", "memory": "1Mi"}}}
        )
    )
    result = fixed([deployment(containers=[{"name": "a", "image": "a", **container}], **pod)], step)
    assert result.one().get(*POD, "containers", 0, "resources", "requests") == {"memory": "1Mi"}
    assert not result.warnings


@pytest.mark.parametrize(
    ("own", "step"),
    [
        (
            {"securityContext": {"runAsUser": 999}},
            {"containers": {"defaults": {"securityContext": {"runAsUser": 1000}}}},
        ),
        (
            {"securityContext": {"seccompProfile": {"type": "Localhost", "localhostProfile": "a"}}},
            {
                "containers": {
                    "defaults": {"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}}
                }
            },
        ),
        ({"serviceAccount": "own"}, {"defaults": {"serviceAccountName": "house"}}),
        ({"priority": 7}, {"defaults": {"priorityClassName": "standard"}}),
        ({"nodeName": "a"}, {"defaults": {"nodeSelector": {"pool": "apps"}}}),
    ],
)
def test_a_default_does_not_overrule_what_the_pod_says_in_another_field(own, step):
    assert fixed([deployment(**own)], mf.Pods(**step)).one().read() == deployment(**own)


def test_a_misspelt_field_is_an_error_and_an_unheard_of_one_a_warning():
    with pytest.raises(mf.ConfigError, match="did you mean nodeSelector"):
        fixed([deployment()], mf.Pods(set={"nodeSelecter": {"a": "b"}}))
    assert mf.Manifest([deployment()]).apply(mf.Pods(set={"warpDrive": True})).warnings


def test_what_only_has_containers_gets_no_field_of_a_pod():
    holder = {"containers": [{"name": "a", "image": "a:1"}]}
    objects = [
        obj("argoproj.io/v1alpha1/Application", "a", spec={"helm": {"valuesObject": holder}}),
        obj("apps.kruise.io/v1alpha1/SidecarSet", "a", spec=holder),
        obj("argoproj.io/v1alpha1/Sensor", "a", spec={"workflow": {"containerSet": holder}}),
    ]
    result = mf.Manifest(objects).apply(mf.Pods(defaults={"nodeSelector": {"a": "b"}}))
    assert [each.read() for each in result] == objects and len(result.warnings) == 2
