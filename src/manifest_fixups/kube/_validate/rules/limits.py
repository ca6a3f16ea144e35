"""Rules for the kinds that say how many pods run, and with how much."""

from itertools import combinations

from manifest_fixups.kube._validate import common_rules as common, forms
from manifest_fixups.kube._validate.field import Field
from manifest_fixups.kube._validate.rules import containers, pods

_METRIC_SOURCES = {
    "Object": "object",
    "Pods": "pods",
    "Resource": "resource",
    "ContainerResource": "containerResource",
    "External": "external",
}
_COUNTED = (
    "pods|services|replicationcontrollers|resourcequotas|secrets|configmaps|persistentvolumeclaims"
    r"|services\.(nodeports|loadbalancers)|(requests\.)?(storage|hugepages-.+)"
    r"|((requests|limits)\.)?(cpu|memory|ephemeral-storage)|.+/.+"
)
_GROUP_AND_VERSION = forms.matching("[^/]+/[^/]*", "a group and a version, such as apps/v1")
_QUOTA_NAME = forms.Form(
    lambda text: forms.LABEL_KEY.holds(text) and forms.matching(_COUNTED, "").holds(text),
    "a resource such as requests.cpu or count/jobs.batch",
)


def disruption_budget(body: Field) -> None:
    spec = body["spec"]
    spec.at_most_one("minAvailable", "maxUnavailable")
    common.count_or_percent(spec["minAvailable"])
    common.count_or_percent(spec["maxUnavailable"])
    common.label_selector(spec["selector"])
    spec["unhealthyPodEvictionPolicy"].one_of("IfHealthyBudget", "AlwaysAllow", even_empty=True)


def autoscaler(body: Field) -> None:
    spec = body["spec"].required()
    # A feature gate lets an autoscaler of object or external metrics go down to 0.
    may_be_idle = any(metric["type"].value in ("Object", "External") for metric in spec["metrics"])
    least = spec["minReplicas"].between(0 if may_be_idle else 1).number
    spec["minReplicas"].needs_gate("HPAScaleToZero", 0)
    spec["maxReplicas"].between(max(least or 1, 1))
    spec["targetCPUUtilizationPercentage"].between(1)
    for key in ("kind", "name"):
        spec["scaleTargetRef"][key].fits(forms.PATH_SEGMENT)
    needs_a_group = spec["scaleTargetRef"]["kind"].text not in ("ReplicationController", None)
    if needs_a_group and body.cluster.minor >= 34:
        spec["scaleTargetRef"]["apiVersion"].required().fits(_GROUP_AND_VERSION)
    for metric in spec["metrics"]:
        _metric(metric)
    for rules in spec["behavior"].given("scaleUp", "scaleDown"):
        rules["stabilizationWindowSeconds"].between(0, 3600)
        rules["selectPolicy"].one_of("Max", "Min", "Disabled", even_empty=True)
        if rules["policies"].value == []:
            rules["policies"].fail("must have an item, or be left out")
        for policy in rules["policies"]:
            policy["type"].one_of("Pods", "Percent")
            policy["value"].between(1)
            policy["periodSeconds"].between(1, 1800)


def _metric(metric: Field) -> None:
    metric.exactly_one(*_METRIC_SOURCES.values())
    if not (key := _METRIC_SOURCES.get(metric["type"].one_of(*_METRIC_SOURCES).text or "")):
        return
    source = metric[key].required("for this type")
    target = source["target"]
    target["type"].one_of("Utilization", "Value", "AverageValue")
    target["averageUtilization"].between(1)
    for amount in target.given("value", "averageValue"):
        if amount.amount is not None and amount.amount <= 0:
            amount.fail("must be above 0")
    source["metric"]["name"].fits(forms.PATH_SEGMENT)
    source["container"].fits(forms.DNS_LABEL)
    if key in ("resource", "containerResource"):
        target.exactly_one("averageUtilization", "averageValue")
    elif key == "external":
        target.exactly_one("value", "averageValue")
    elif target and not (key == "object" and target["value"]):
        target["averageValue"].required()
    if key == "containerResource":
        source["name"].fits(containers.RESOURCE_NAME)


def quota(body: Field) -> None:
    body["spec"]["hard"].keys_fit(_QUOTA_NAME)
    common.not_negative(body["spec"]["hard"])
    for term in body["spec"]["scopeSelector"]["matchExpressions"]:
        if term["operator"].value in ("In", "NotIn"):
            term["values"].required("with this operator")
        if term["scopeName"].text not in ("PriorityClass", "VolumeAttributesClass", None):
            term["operator"].one_of("Exists")


def limit_range(body: Field) -> None:
    body["spec"]["limits"].unique("type")
    for limit in body["spec"]["limits"]:
        if "/" not in (limit["type"].text or "/"):
            limit["type"].one_of("Pod", "Container", "PersistentVolumeClaim")
        bounds = limit.given("min", "defaultRequest", "default", "max")
        if limit["type"].value in ("Pod", "Container"):
            for bound in bounds:
                bound.keys_fit(containers.RESOURCE_NAME)
        if limit["type"].value == "Pod":
            for amounts in limit.given("default", "defaultRequest"):
                amounts.forbidden("when type is Pod")
        if limit["type"].value == "PersistentVolumeClaim" and not limit["min"]["storage"]:
            limit["max"]["storage"].required("unless min has storage")
        for lower, upper in combinations(bounds, 2):
            for entry in lower.entries():
                most = upper[str(entry.key)].amount
                if most is not None and (entry.amount or 0) > most:
                    entry.fail(f"must not be above {upper.key}")


def priority_class(body: Field) -> None:
    if not (body["metadata"]["name"].text or "system-").startswith("system-"):
        body["value"].between(-(2**31), 10**9)
    body["preemptionPolicy"].one_of("PreemptLowerPriority", "Never", even_empty=True)


def runtime_class(body: Field) -> None:
    body["handler"].fits(forms.DNS_LABEL)
    body["overhead"]["podFixed"].keys_fit(containers.RESOURCE_NAME)
    common.labels(body["scheduling"]["nodeSelector"])
    body["scheduling"]["tolerations"].unique()
    for toleration in body["scheduling"]["tolerations"]:
        pods.toleration(toleration)
