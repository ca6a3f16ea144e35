"""Pod Security, admission policies and deprecations beside a real API server.

The objects are those of accepted.yaml, and the public charts where REFERENCE_DATA names them.
"""

import os
import random
import re
from collections import Counter
from itertools import chain
from pathlib import Path

import admission
import apiserver
import pytest
from live_argocd import wait_for
from records import hold_to_record
from support import FIXTURES, need, obj
from sync_stories import custom, stateful_set

import manifest_fixups as mf
from manifest_fixups.kube._validate.deprecated import deprecations

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("admission")]

TRIALS = int(os.environ.get("ADMISSION_TRIALS", "600"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """No other test's objects meet these policies."""
    need("etcd", "kube-apiserver", "kubectl", "openssl")
    with apiserver.running(tmp_path_factory.mktemp("admission")) as running:
        yield running


@pytest.fixture(scope="module")
def objects():
    charts = [Path(each) / "corpus" for each in [os.environ.get("REFERENCE_DATA")] if each]
    found = mf.load(FIXTURES / "accepted.yaml", *charts)
    scopes = mf.Scopes().resolve(found)
    built_in = (each for each in found if mf.kube.is_built_in(*each.group_kind))
    return [each.read() for each in built_in if not scopes[each.group_kind].cluster]


def pod_of(spec, namespace):
    """The server would look for its account and its classes."""
    absent = ("serviceAccount", "serviceAccountName", "priorityClassName", "runtimeClassName")
    return obj("Pod", "p", namespace, spec={k: v for k, v in spec.items() if k not in absent})


def judge(trials, refusal, rule):
    """Each trial has an object, what the cluster has, and the server's status and complaint."""
    tally, wrong = Counter(), []
    for body, cluster, (status, said) in trials:
        if status == 201 or refusal in said:
            found = mf.check(mf.Manifest([body]), policies=mf.Manifest(cluster))
            is_said = any((each.rule, each.severity) == (rule, "error") for each in found)
            tally[status != 201, is_said] += 1
            wrong += [(body["metadata"], said[-200:], found)] if is_said == (status == 201) else []
    print(
        f"{rule}: foreseen {tally[True, True]}, missed {tally[True, False]}, accepted {tally[False, False]}"
    )
    assert not tally[False, True] and tally[True, False] <= tally[True, True] / 100, wrong[:5]
    assert min(tally[True, True], tally[False, False]) > TRIALS / 10


def test_pod_security(server, objects):
    rng, key = random.Random(1), "pod-security.kubernetes.io/enforce"
    levels = [
        {key: "baseline"},
        {key: "restricted"},
        {key: "restricted", f"{key}-version": "v1.21"},
    ]
    homes = [obj("Namespace", f"level-{n}", labels=each) for n, each in enumerate(levels)]
    for home in homes:
        for each in (home, obj("ServiceAccount", "default", home["metadata"]["name"])):
            assert server.create(each, dry_run=False)[0] == 201
    specs = [spec for body in objects for spec in mf.kube.pod_specs(body)]
    specs += [admission.changed_pod(rng.choice(specs), rng) for _ in range(TRIALS)]
    pods = [
        (pod_of(spec, home["metadata"]["name"]), [home])
        for spec in specs
        for home in rng.sample(homes, 2)
    ]
    # An invalid pod is refused before its level is looked at.
    judge(((pod, home, server.create(pod)) for pod, home in pods), "PodSecurity", "pod-security")


def test_policies(server, objects):
    rng, trials = random.Random(1), []
    clusters = [
        admission.policy_objects(f"policy-{n}", *each) for n, each in enumerate(admission.POLICIES)
    ]
    last = admission.policy_objects("last", ["secrets"], "false", {})
    for each in (each for cluster in (*clusters, last) for each in cluster):
        status, said = server.create(each, dry_run=False)
        assert status == 201, said
    wait_for(lambda: "denied" in server.create(obj("Secret", "s", "last"))[1])
    specs = [spec for body in objects for spec in mf.kube.pod_specs(body)]
    for (resources, *_), cluster in zip(admission.POLICIES, clusters, strict=True):
        home = cluster[0]["metadata"]["name"]
        # The project's own objects have few pods, and the public charts may not be at hand.
        changed = [admission.changed_pod(rng.choice(specs), rng) for _ in range(TRIALS // 10)]
        bodies = [*objects, *(pod_of(spec, home) for spec in (*specs, *changed))]
        bodies = [
            b for b in bodies if resources == ["*"] or mf.kube.plural_of(b["kind"]) in resources
        ]
        for body in rng.sample(bodies, min(len(bodies), TRIALS // 10)):
            body = body | {
                "metadata": body["metadata"] | {"namespace": home, "name": f"{rng.choice('ae')}-1"}
            }
            trials.append((body, cluster, server.create(body)))
    judge(trials, "ValidatingAdmissionPolicy", "admission-policy")


def test_the_recorded_verdicts_of_pod_security(server):
    for name, labels in admission.LEVELS.items():
        for each in (obj("Namespace", name, labels=labels), obj("ServiceAccount", "default", name)):
            assert server.create(each, dry_run=False)[0] == 201
    verdicts = {}
    for name, (pod, _) in admission.single_changes().items():
        status, said = server.create(pod)
        # An invalid pod is refused before its level is looked at.
        if status == 201 or "violates PodSecurity" in said:
            checks = said.partition('": ')[2]
            verdicts[name] = dict(re.findall(r"(?:^|, )([^(,]+) \((.*?)\)(?=, |$)", checks))
    hold_to_record("pod-security", verdicts)


def test_the_recorded_verdicts_of_policies(server):
    cases = admission.policy_cases()
    clusters = {cluster[0]["metadata"]["name"]: cluster for _, cluster in cases.values()}
    for each in chain(
        *clusters.values(), admission.policy_objects("end", ["secrets"], "false", {})
    ):
        status, said = server.create(each, dry_run=False)
        assert status == 201, said
    wait_for(lambda: "denied" in server.create(obj("Secret", "s", "end"))[1])
    verdicts = {}
    for name, (body, _) in cases.items():
        status, said = server.create(body)
        assert status == 201 or "ValidatingAdmissionPolicy" in said, said
        warns = status == 201 and any("AdmissionPolicy" in each for each in server.warnings)
        verdicts[name] = "warning" if warns else "allowed" if status == 201 else "error"
    hold_to_record("policies", verdicts)


def test_deprecations_are_the_servers(server, objects):
    def annotated(body, key, value="a"):
        return body | {"metadata": body["metadata"] | {"annotations": {key: value}}}

    def pod(**fields):
        return obj("Pod", "p", spec={"containers": [{"name": "a", "image": "a"}], **fields})

    server.create(obj("ServiceAccount", "default"), dry_run=False)
    labels = [
        "beta.kubernetes.io/os",
        "node-role.kubernetes.io/master",
        "kubernetes.io/os",
        "kubernetes.io/role",
    ]
    terms = [
        {"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "Exists"}]}]}
        for key in labels
    ]
    keys = [
        *("kubernetes.io/ingress.class", "service.kubernetes.io/topology-aware-hints"),
        *("volume.beta.kubernetes.io/storage-class", "kubernetes.io/enforce-mountable-secrets"),
    ]
    pod_keys = [
        *("scheduler.alpha.kubernetes.io/critical-pod", "seccomp.security.alpha.kubernetes.io/pod"),
        *(
            f"container.{each}.kubernetes.io/a"
            for each in ("apparmor.security.beta", "seccomp.security.alpha")
        ),
    ]
    confined = {
        field: {"type": "RuntimeDefault"} for field in ("seccompProfile", "appArmorProfile")
    }
    bases = [pod(), pod(securityContext=confined)]
    volumes = [
        {"gitRepo": {"repository": "a"}},
        {"cephfs": {"monitors": ["a"]}},
        {"cinder": {"volumeID": "a"}},
    ]
    pods = [
        *(pod(nodeSelector={key: "a"}) for key in labels),
        *(
            pod(affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": t}})
            for t in terms
        ),
        *(pod(volumes=[{"name": "a", **each}]) for each in volumes),
        *(annotated(base, key, "runtime/default") for base in bases for key in pod_keys),
    ]
    templates = [
        {"metadata": p["metadata"], "spec": p["spec"] | {"restartPolicy": "Never"}} for p in pods
    ]
    examples = {each.kind: each.read() for each in mf.load(FIXTURES / "accepted.yaml")}
    examples["Ingress"]["spec"].pop("ingressClassName", None)
    bodies = [*objects, *pods, *(obj("batch/v1/Job", "a", spec={"template": t}) for t in templates)]
    bodies += [annotated(body, key) for body in examples.values() for key in keys]
    wrong, warned = [], 0
    for body in bodies:
        body["metadata"].pop("namespace", None)
        if server.create(body)[0] == 201:
            theirs = [
                each
                for each in server.warnings
                if re.search("deprecated|non-functional|instead", each)
            ]
            warned += bool(theirs)
            if bool(theirs) != any(deprecations(body, 34)):
                wrong.append((body["kind"], body["metadata"].get("annotations"), theirs))
    assert not wrong and warned > 20, wrong


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"type": "number", "multipleOf": 0.1}, [0.3, 0.1 + 0.2, 0.7, 0.25, 1.1]),
        (
            {
                "type": "string",
                "maxLength": 99,
                "x-kubernetes-validations": [{"rule": "isURL(self)"}],
            },
            [
                *(
                    "https://a.example/{b}",
                    "https://{{a}}/b",
                    "https://a:$PORT",
                    "https://a:/b",
                    "/a",
                ),
                *(
                    "https://u:p@a:80?{",
                    "a.example",
                    "mailto:a@b",
                    "https://a b",
                    "https://[::1]:1/",
                ),
                *(
                    "https://a/%zz",
                    "https://${A}",
                    "https://a#b",
                    "https://a/b#c",
                    "file:///a",
                    "https://a_b",
                ),
            ],
        ),
    ],
)
def test_values_at_the_edge(server, schema, values):
    kind = schema["type"].capitalize()
    definition, _ = custom(kind, {"a": schema}, {})
    assert server.create(definition, dry_run=False)[0] == 201
    wait_for(lambda: server.create(custom(kind, {}, {})[1])[0] == 201)
    bodies = {value: custom(kind, {}, {"a": value})[1] for value in values}
    ours = {v: bool(mf.kube.problems(body, definition)) for v, body in bodies.items()}
    assert ours == {v: server.create(body)[0] != 201 for v, body in bodies.items()}


def test_a_volume_that_a_claim_replaces_is_not_looked_at(server):
    body = stateful_set()
    body["spec"]["template"]["spec"]["volumes"] = [{"name": "v", "persistentVolumeClaim": {}}]
    assert (server.create(body)[0], mf.kube.problems(body)) == (201, [])
