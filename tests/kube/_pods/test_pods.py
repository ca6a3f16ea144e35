import pytest
from support import deployment, obj

import manifest_fixups as mf
from manifest_fixups import kube

POD = {
    "initContainers": [{"name": "a", "image": "one"}],
    "containers": [{"name": "b", "image": "two"}],
}


def test_pods_are_found_whatever_holds_them():
    for body in (
        obj("Pod", "p", spec=POD),
        obj("batch/v1/CronJob", "c", spec={"jobTemplate": {"spec": {"template": {"spec": POD}}}}),
        obj("x.example/v1/Fleet", "f", spec={"groups": [{"pod": POD}]}),
    ):
        assert kube.pod_specs(body) == [POD]
        assert [container["name"] for container in kube.containers(body)] == ["a", "b"]
        assert kube.images(body) == ["one", "two"]


def test_there_is_nothing_where_there_is_no_pod():
    for body in ({}, obj("ConfigMap", "c", data=POD), obj("apps/v1/Deployment", "d", spec=None)):
        assert kube.pod_specs(body) == kube.containers(body) == kube.images(body) == []


def test_what_is_found_is_part_of_the_body():
    body = deployment()
    kube.containers(body)[0]["image"] = "other"
    assert body == deployment(image="other")


@pytest.mark.parametrize(
    "step",
    [
        mf.Labels("all", set={"team": "a"}, pod_templates=True),
        mf.Annotations("all", set={"team": "a"}, pod_templates=True),
        mf.Pods(defaults={"priorityClassName": "low"}),
        mf.Checksums(),
    ],
)
def test_no_step_takes_a_policys_pattern_for_a_pod(step):
    pattern = deployment(volumes=[{"name": "v", "configMap": {"name": "c"}}])["spec"]
    spec = {"rules": [{"name": "r", "validate": {"pattern": {"spec": pattern}}}]}
    objects = [obj("kyverno.io/v1/ClusterPolicy", "p", spec=spec), obj("ConfigMap", "c")]
    assert mf.Manifest(objects).apply(step).one(name="p").get("spec") == spec
