"""`check` beside a real API server."""

import json
import random

import differential
import pytest
from drifting import zero_fields
from records import hold_to_record
from support import FIXTURES, deployment, execute, obj, output_of, stream

import manifest_fixups as mf
from manifest_fixups._data import dig
from manifest_fixups.kube._schema.schemas import api_versions_of

pytestmark = [pytest.mark.e2e, pytest.mark.xdist_group("cluster")]

NAMES = [
    "plain",
    "Upper",
    "a.b",
    "a_b",
    "a:b",
    "1st",
    "a%b",
    "a-",
    *("a" * n for n in (53, 64, 254)),
]
# These are never stored, or their names follow from their specs.
UNNAMED = (
    "Review",
    "Binding",
    "ComponentStatus",
    "APIService",
    "CustomResourceDefinition",
    "IPAddress",
)


def test_the_recorded_verdicts_are_this_servers(server):
    manifest = mf.load(FIXTURES / "accepted.yaml")
    cases = differential.cases_of(differential.accepted_by(server, manifest), manifest)
    judged = differential.recorded((FIXTURES / "verdicts.txt").read_text(), cases)
    for case, verdict in random.Random(1).sample(judged, 300):
        assert differential.verdict_of(server, case) == verdict, case.place


def test_the_rules_for_names_are_the_servers(server):
    examples = {each.group_kind: each.read() for each in mf.load(FIXTURES / "accepted.yaml")}
    del examples["batch", "Job"]["spec"]["completionMode"]  # This has a stricter rule of its own.
    server.create(obj("ServiceAccount", "default"), dry_run=False)  # A Pod needs it.
    wrong = []
    for group, kind in server.scopes():
        if not mf.kube.is_built_in(group, kind) or (kind.endswith(UNNAMED) and "Role" not in kind):
            continue
        versions = [v for v in api_versions_of(kind) if v.rpartition("/")[0] == group]
        body = examples.get((group, kind)) or {"apiVersion": min(versions, key=len), "kind": kind}
        # The server looks for "%" only in an object that is otherwise valid.
        for name in (each for each in NAMES if "%" not in each or (group, kind) in examples):
            _, said = server.create(body | {"metadata": {"name": name}})
            # A Job's name is also the value of a label.
            refused = "metadata.name" in said or (kind == "Job" and "template.labels" in said)
            if refused != bool(mf.kube.broken_name_rule((group, kind), name)):
                wrong.append((kind, name[:9], len(name), refused))
    assert not wrong, str(wrong)


@pytest.mark.usefixtures("cluster")
def test_the_fields_that_are_said_to_be_dropped_are_dropped():
    container = {
        "name": "a",
        "image": "a",
        "lifecycle": {"stopSignal": "SIGINT"},
        "restartPolicyRules": [{"action": "Restart"}],
    }
    db = deployment("gated", hostnameOverride="a", containers=[container]) | {"kind": "StatefulSet"}
    db["spec"]["updateStrategy"] = {"rollingUpdate": {"maxUnavailable": 2}}
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}
    spec = {
        "scaleTargetRef": target,
        "maxReplicas": 2,
        "behavior": {"scaleUp": {"tolerance": "0.2"}},
    }
    dropped = []
    for body in (db, obj("autoscaling/v2/HorizontalPodAutoscaler", "gated", spec=spec)):
        create = ["kubectl", "create", "--dry-run=server", "-ojson", "-f-"]
        stored = mf.Resource.from_dict(json.loads(output_of(execute(*create, stdin=stream(body)))))
        dropped += [stored.get(*p.path) for p in mf.kube.problems(body) if p.sort == "dropped"]
    assert dropped == [None] * 5


def test_the_recorded_zero_values_of_a_crd(server):
    is_dropped = {}
    for path, body in zero_fields().items():
        assert server.create(body) == (201, "")
        is_dropped[mf.kube.pointer(path)] = dig(server.stored, path) is None
    hold_to_record("crd-zeros", is_dropped)
