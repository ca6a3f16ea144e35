"""An update is judged with what the server filled in, and with what old objects still hold."""

import pytest
from support import obj, small_pod, small_service

import manifest_fixups as mf


def refusals(old, new, **options):
    found = mf.diff(mf.Manifest(old), mf.Manifest(new), namespace="shop", **options)
    return {change.identity.name: change.refusal for change in found if change.refusal}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"volumes": [{"name": "v"}]}, {"volumes": [{"name": "v", "emptyDir": {}}]}),
        ({"overhead": {"memory": "1000Mi"}}, {"overhead": {"memory": "1048576k"}}),
        ({}, {"hostnameOverride": "dropped"}),
    ],
)
def test_what_the_server_stores_alike_is_no_refused_update(old, new):
    assert not refusals([small_pod(**old)], [small_pod(**new)])
    assert refusals([small_pod(**old)], [small_pod(**new, hostname="other")])


def test_a_pod_has_requests_by_its_limits():
    limits = {"limits": {"cpu": 1}}
    old, same, less = (
        small_pod({"resources": limits | {"requests": r}}) for r in ({}, {"cpu": 1}, {"cpu": 0.5})
    )
    assert not refusals([old], [same]) and refusals([old], [less])


def test_a_suspended_job_may_get_other_resources_in_a_newer_release():
    def job(cpu):
        template = {"spec": small_pod({"resources": {"limits": {"cpu": cpu}}})["spec"]}
        return obj("Job", "a", spec={"suspend": True, "template": template}) | {
            "apiVersion": "batch/v1"
        }

    assert refusals([job(1)], [job(2)]) and not refusals([job(1)], [job(2)], kube_version="1.36")


def test_a_suspended_job_may_get_labels_but_no_name_for_its_pods():
    def job(**metadata):
        template = {"metadata": metadata, "spec": small_pod()["spec"]}
        return obj("batch/v1/Job", "a", spec={"suspend": True, "template": template})

    assert refusals([job()], [job(name="b")]) and not refusals([job()], [job(labels={"a": "b"})])


@pytest.mark.parametrize("field", ["storageClassName", "volumeName"])
def test_a_null_would_clear_what_the_cluster_has_set(field):
    def claim(size, **more):
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
        return obj("PersistentVolumeClaim", "a", spec=spec | more)

    (finding,) = mf.check(mf.Manifest([claim("1Gi", **{field: None})]), namespace="default")
    assert (finding.rule, finding.severity) == ("null-field", "warning")
    assert field in refusals([claim("1Gi")], [claim("2Gi", **{field: None})])["a"]
    assert not refusals([claim("1Gi")], [claim("2Gi")])


@pytest.mark.parametrize(
    ("options", "is_refused"),
    [
        ({"applied_by": "helm"}, True),
        ({"applied_by": "kubectl"}, True),
        ({}, False),
        ({"sync_options": ["PruneLast=true"]}, True),
        ({"sync_options": ["Prune=false"]}, True),
    ],
)
@pytest.mark.parametrize(
    "held",
    [{"type": "NodePort", "ports": [{"port": 80, "nodePort": 31443}]}, {"clusterIP": "10.0.0.9"}],
)
def test_a_renamed_service_asks_for_what_the_old_one_still_has(held, options, is_refused):
    old = [small_service("old", **held)]
    assert list(refusals(old, [small_service("new", **held)], **options)) == ["new"] * is_refused
    assert not refusals(old, [small_service("new")], **options)
    assert not refusals(old, [small_service("old", **held, selector={"a": "b"})], **options)
