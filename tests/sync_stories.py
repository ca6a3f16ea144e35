"""Small apps, with what becomes of each in two syncs by Argo CD and the rule that has to say so.

The tests of `check` and of the plan read them, and an end-to-end test holds them to a real Argo CD.
"""

from typing import NamedTuple

from lifecycle import RBAC, account_with_role, in_wave, job
from support import crd, deployment, obj

OPTIONS = "argocd.argoproj.io/sync-options"
SERVER_SIDE = ("ServerSideApply=true",)


class Story(NamedTuple):
    objects: list
    fate: str = "ok"
    rule: str | None = None
    options: tuple = ()
    plan_mends: bool = False


def marked(body, key, value):
    body["metadata"].setdefault("annotations", {})[key] = value
    return body


def with_spec(body, **fields):
    body["spec"] |= fields
    return body


def with_container(body, **fields):
    body["spec"]["template"]["spec"]["containers"][0] |= fields
    return body


def hook(body, events="pre-install,pre-upgrade"):
    return marked(body, "helm.sh/hook", events)


def claim(name="data"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return obj("PersistentVolumeClaim", name, spec=spec)


def mounting(name="data"):
    return {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": name}}]}


def reading(name):
    return {"volumes": [{"name": "v", "secret": {"secretName": name}}]}


def autoscaler(least=2):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": 5}
    return obj("autoscaling/v2/HorizontalPodAutoscaler", "web", spec=spec)


def stateful_set(**template):
    body = deployment("db") | {"kind": "StatefulSet"}
    claims = [{**template, "metadata": {"name": "v"}, "spec": claim()["spec"]}]
    return with_spec(body, serviceName="db", volumeClaimTemplates=claims)


def custom(kind, schema, spec):
    definition = crd(kind)
    root = {"type": "object", "properties": {"spec": {"type": "object", "properties": schema}}}
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = root
    return [definition, obj(f"shop.example/v1/{kind}", "main", spec=spec)]


def with_defaults(kind, **list_keywords):
    item = {"name": {"type": "string"}, "weight": {"type": "integer", "default": 1}}
    items = {"type": "object", "required": ["name"], "properties": item}
    schema = {"backends": {"type": "array", "items": items, **list_keywords}}
    return custom(kind, schema, {"backends": [{"name": "web"}]})


def twice_set():
    return with_container(deployment(), env=[{"name": "A", "value": each} for each in "12"])


def memory_limit():
    source = {"resourceFieldRef": {"resource": "limits.memory"}}
    return with_container(deployment(), env=[{"name": "A", "valueFrom": source}])


KEYED = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
NAMELESS = job("a") | {"metadata": {"generateName": "migrate-"}}
AGGREGATED = {"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"part": "a"}}]}}
A_PART = obj(
    f"{RBAC}/v1/ClusterRole",
    "story-part",
    labels={"part": "a"},
    rules=[{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}],
)
TEXT = {"text": {"type": "string"}}
AFTER = job("after", "post-install")

STORIES = {
    "hook-needs-account": Story(
        [*account_with_role("app"), job("migrate", "pre-install", serviceAccountName="app")],
        *("hangs", "needed-earlier"),
        plan_mends=True,
    ),
    "claim-ahead-of-user": Story(
        [claim(), in_wave(deployment(**mounting()), 1)], "hangs", "unbound-claim", plan_mends=True
    ),
    "claim-with-user": Story([claim(), deployment(**mounting()), AFTER]),
    "unused-claim": Story([claim(), deployment()]),
    "unused-claim-awaited": Story([claim(), AFTER], "hangs", "unbound-claim"),
    "autoscaler-ahead-of-target": Story(
        [autoscaler(), in_wave(deployment(), 1), in_wave(obj("ConfigMap", "last"), 2)],
        *("fails", "needed-earlier"),
        plan_mends=True,
    ),
    "suspended-job-awaited": Story(
        [with_spec(job("idle"), suspend=True), AFTER], "hangs", "never-healthy"
    ),
    "suspended-job-last": Story([with_spec(job("idle"), suspend=True)]),
    "crd-in-a-later-wave": Story([in_wave(crd("Latch"), 3), obj("shop.example/v1/Latch", "a")]),
    "generated-name": Story([NAMELESS], "fails", "generated-name"),
    "forced-on-server": Story(
        [marked(obj("ConfigMap", "a"), OPTIONS, "Force=true")],
        *("fails", "forced-server-side", SERVER_SIDE),
    ),
    "repeated-on-server": Story([twice_set()], "fails", "repeated-item", SERVER_SIDE),
    "repeated-on-client": Story([twice_set()]),
    "null-on-server": Story(
        custom("Nil", TEXT, {"text": None}), "fails", "null-field", SERVER_SIDE
    ),
    "null-on-client": Story(custom("Void", TEXT, {"text": None})),
    "crd-with-zero": Story([crd("Plan", preserveUnknownFields=False)], "drifts", "drift"),
    "schema-with-zero": Story(
        custom("Zero", {"text": {"type": "string", "nullable": False}}, {}), "drifts", "drift"
    ),
    "default-in-atom": Story(with_defaults("Atom"), "drifts", "drift", SERVER_SIDE),
    "default-in-keyed-list": Story(with_defaults("Keyed", **KEYED), options=SERVER_SIDE),
    "default-on-client": Story(with_defaults("Plain")),
    "claim-template": Story([stateful_set()], "drifts", "drift", SERVER_SIDE),
    "whole-claim-template": Story(
        [stateful_set(apiVersion="v1", kind="PersistentVolumeClaim")], options=SERVER_SIDE
    ),
    "no-divisor": Story([memory_limit()], "drifts", "drift", SERVER_SIDE),
    "empty-address": Story(
        [obj("Service", "a", spec={"clusterIP": "", "ports": [{"port": 80}]})], "drifts", "drift"
    ),
    "aggregated-role": Story(
        [obj(f"{RBAC}/v1/ClusterRole", "story", rules=[], **AGGREGATED), A_PART], "drifts", "drift"
    ),
    "job-with-ttl": Story(
        [with_spec(job("once"), ttlSecondsAfterFinished=0)], "drifts", "job-runs-again"
    ),
    "replaced-job": Story(
        [marked(job("once"), OPTIONS, "Replace=true")], "fails later", "replace-refused"
    ),
    "replicas-and-autoscaler": Story(
        [with_spec(deployment(), replicas=1), autoscaler()], "drifts", "autoscaled-replicas"
    ),
    "autoscaler-alone": Story([deployment(), autoscaler()]),
    "namespace-hook": Story(
        [hook(obj("Namespace", "story-hub")), obj("ConfigMap", "a", "story-hub")],
        *("deletes", "wiped-at-sync"),
        plan_mends=True,
    ),
    "crd-hook": Story(
        [hook(crd("Wiped")), obj("ConfigMap", "a")], "deletes", "wiped-at-sync", plan_mends=True
    ),
    "secret-gone-after-sync": Story(
        [
            marked(hook(obj("Secret", "login")), "helm.sh/hook-delete-policy", "hook-succeeded"),
            deployment(**reading("login")),
        ],
        *("lacks a Secret", "hook-in-use"),
    ),
}
