"""Verdicts go by the cluster's version and its feature gates."""

import pytest
from support import cli, obj, output_of, small_pod, small_service, stream, write_tree

import manifest_fixups as mf


def rules(body, version=None, **options):
    options |= {"namespace": "shop", "kube_version": version, "applied_by": "kubectl"}
    found = mf.check(mf.Manifest([body]), **options)
    return {f"{each.rule} {each.severity}" for each in found if each.severity != "hint"}


FROM_A_FILE = {
    "name": "A",
    "valueFrom": {"fileKeyRef": {"volumeName": "v", "path": "a", "key": "A"}},
}
WITH_A_FILE = small_pod({"env": [FROM_A_FILE]}, volumes=[{"name": "v"}])
CONFINED = small_pod(securityContext={"appArmorProfile": {"type": "RuntimeDefault"}})
IDLE = {
    "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
    "minReplicas": 0,
    "maxReplicas": 2,
    "metrics": [
        {
            "type": "External",
            "external": {"metric": {"name": "queue"}, "target": {"type": "Value", "value": 1}},
        }
    ],
}
INVALID, DROPPED = "invalid-value error", "dropped-field warning"


@pytest.mark.parametrize(
    ("body", "first", "before"),
    [
        (CONFINED, 30, {"unknown-field error"}),
        (small_pod({"lifecycle": {"preStop": {"sleep": {"seconds": 5}}}}), 30, {DROPPED, INVALID}),
        (small_pod({"env": [{"name": "1st name", "value": "a"}]}), 32, {INVALID}),
        (small_pod(dnsConfig={"searches": ["_sip.example"]}), 33, {INVALID}),
        (small_service(trafficDistribution="PreferSameNode"), 34, {INVALID}),
        (WITH_A_FILE, 35, {DROPPED, INVALID}),
        (small_pod({"restartPolicy": "Never"}), 35, {DROPPED}),
        (small_service("1st"), 36, {"invalid-name error"}),
        (
            obj("HorizontalPodAutoscaler", "a", spec=IDLE) | {"apiVersion": "autoscaling/v2"},
            37,
            {INVALID},
        ),
    ],
)
def test_what_a_release_is_the_first_to_accept(body, first, before):
    assert rules(body, f"1.{first - 1}") == before
    assert rules(body, f"1.{first}") == set()


@pytest.mark.parametrize(
    ("body", "first", "then"),
    [
        (small_pod(hostAliases=[{"ip": "010.0.0.1"}]), 36, INVALID),
        (small_service(type="LoadBalancer", loadBalancerSourceRanges=["10.0.0.1/8"]), 36, INVALID),
        (small_service(trafficDistribution="PreferClose"), 35, "deprecated warning"),
        (small_service(externalIPs=["192.0.2.1"]), 36, "deprecated warning"),
    ],
)
def test_what_a_release_is_the_first_to_object_to(body, first, then):
    assert rules(body, f"1.{first - 1}") == set() and rules(body, f"1.{first}") == {then}
    assert rules(body, "1.33", upgrade_to="1.37") == {then}
    assert rules(body, f"1.{first}", upgrade_to="1.37") == set()


def test_a_newer_field_is_only_a_warning_while_the_version_is_assumed():
    body = small_pod(volumes=[{"name": "v", "emptyDir": {"mode": 448}}])
    assert rules(body) == {"unknown-field warning"}
    assert rules(body, "1.34") == {"unknown-field error"}
    assert rules(body, "1.37") == {DROPPED}


def test_a_gate_overrules_the_default_where_the_release_has_it():
    assert rules(WITH_A_FILE, feature_gates={"EnvFiles": True}) == set()
    assert DROPPED in rules(WITH_A_FILE, "1.35", feature_gates={"EnvFiles": False})
    relaxed = {"RelaxedServiceNameValidation": True}
    assert rules(small_service("1st"), "1.33", feature_gates=relaxed) == {"invalid-name error"}


@pytest.mark.parametrize(
    ("api_version", "kind", "verdicts"),
    [
        ("admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", {35: "only from", 36: ""}),
        ("networking.k8s.io/v1beta1", "ServiceCIDR", {36: "off by default", 37: "was removed"}),
        ("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", {31: "", 32: "was removed"}),
    ],
)
def test_the_kinds_of_a_release(api_version, kind, verdicts):
    for minor, words in verdicts.items():
        cluster = mf.kube.Cluster(f"1.{minor}")
        why = cluster.unserved(api_version, kind)
        assert words in why.words if words else why is None
        assert (f"{api_version}/{kind}" in cluster.as_argocd_sees_it().api_versions) == (not words)


ROOT = {"runAsUser": 0, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
IN_A_USER_NAMESPACE = {
    "hostUsers": False,
    "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
}


@pytest.mark.parametrize(
    ("body", "level", "first"),
    [
        (
            small_pod(securityContext={"seLinuxOptions": {"type": "container_engine_t"}}),
            "baseline",
            31,
        ),
        (small_pod(securityContext={"sysctls": [{"name": "net.ipv4.tcp_rmem"}]}), "baseline", 32),
        (small_pod({"securityContext": ROOT}, **IN_A_USER_NAMESPACE), "restricted", 35),
        (
            small_pod({"securityContext": {"procMount": "Unmasked"}}, hostUsers=False),
            "baseline",
            35,
        ),
    ],
)
def test_pod_security_goes_by_the_version_or_an_older_pin(body, level, first):
    assert rules(body, f"1.{first}", pod_security=level) == set()
    assert rules(body, f"1.{first - 1}", pod_security=level) == {"pod-security error"}
    prefix = "pod-security.kubernetes.io/enforce"
    namespace = obj("Namespace", "shop")
    namespace["metadata"]["labels"] = {prefix: level, f"{prefix}-version": f"v1.{first - 1}"}
    assert rules(body, "1.37", policies=mf.Manifest([namespace])) == {"pod-security error"}


def test_an_older_server_accepts_a_stateful_set_and_refuses_its_pods():
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "c"}]}}
    spec = {"selector": {"matchLabels": {"a": "b"}}, "template": template}
    body = obj("StatefulSet", "db", spec=spec) | {"apiVersion": "apps/v1"}
    assert rules(body, "1.33") == {"invalid-value warning"} and rules(body) == {INVALID}


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ([], "hints: 0, Kubernetes: 1.34 (assumed)\n"),
        (["--kube-version=v1.30.2-eks"], "Kubernetes: 1.30\n"),
        (["--kube-version=1.33", "--upgrade-to=1.36"], "Kubernetes: 1.33 to 1.36\n"),
        (["--kube-version=1.40", "--upgrade-to=1.41"], "1.40 are taken to be those of 1.37\n"),
        (["--upgrade-to=1.33"], "1.33 is no upgrade from 1.34"),
        (["--feature-gate=EnvFile=true"], "did you mean 'EnvFiles'?"),
        (["--feature-gate=EnvFiles"], "as NAME=true or NAME=false"),
    ],
)
def test_what_is_said_of_the_version(flags, said):
    assert cli("check", *flags, stdin=stream(obj("ConfigMap", "a"))).stderr.count(said) == 1


def test_a_flag_wins_over_a_gate_in_the_file(tmp_path):
    write_tree(tmp_path, {"fixups.yaml": {"check": {"featureGates": {"EnvFiles": True}}}})
    flags, given = ["check", "-nshop", "--config=fixups.yaml"], stream(WITH_A_FILE)
    output_of(cli(*flags, stdin=given, cwd=tmp_path))
    off = "--feature-gate=ImageVolume=true,EnvFiles=false"
    assert cli(*flags, off, stdin=given, cwd=tmp_path).returncode == 1
