"""Blind changes to pods' security settings, and policies of the kinds that clusters run."""

import copy

from lifecycle import ADMISSION
from support import obj

RESTRICTED = {
    "allowPrivilegeEscalation": False,
    "runAsNonRoot": True,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
_PROFILES = [
    {"type": "Unconfined"},
    {"type": "RuntimeDefault"},
    {"type": "Localhost", "localhostProfile": "a"},
]
_IN_BOTH = {
    "runAsNonRoot": [True, False],
    "runAsUser": [0, 1000],
    "runAsGroup": [0],
    "seccompProfile": _PROFILES,
    "appArmorProfile": _PROFILES,
    "seLinuxOptions": [{"type": "spc_t"}, {"type": "container_t"}, {"user": "a"}, {"level": "s0"}],
}
_IN_CONTEXT = _IN_BOTH | {
    "privileged": [True, False],
    "allowPrivilegeEscalation": [True, False],
    "procMount": ["Default", "Unmasked"],
    "capabilities": [
        {"drop": drop, "add": add}
        for drop in (["ALL"], ["all"], [])
        for add in ([], ["NET_BIND_SERVICE"], ["CHOWN"], ["NET_ADMIN"])
    ],
}
_IN_POD_CONTEXT = _IN_BOTH | {
    "sysctls": [[{"name": each, "value": "1"}] for each in ("net.ipv4.tcp_rmem", "kernel.msgmax")]
}
_SOURCES = [
    {"hostPath": {"path": "/a"}},
    {"nfs": {"server": "a", "path": "/a"}},
    {"emptyDir": {}},
    {},
]
_IN_POD = {
    **{key: [True, False] for key in ("hostNetwork", "hostPID", "hostIPC", "hostUsers")},
    "os": [{"name": "windows"}, {"name": "linux"}],
}
_IN_CONTAINER = {
    "ports": [[{"containerPort": 80, "hostPort": each}] for each in (0, 80)],
    "livenessProbe": [{"tcpSocket": {"port": 80, "host": each}} for each in ("", "a")],
}


def changed_pod(spec, rng):
    """Half are hardened first, so that a single change decides at the restricted level."""
    spec = copy.deepcopy(spec)
    containers = [*spec["containers"], *(spec.get("initContainers") or ())]
    for each in containers if rng.random() < 0.5 else ():
        each["securityContext"] = copy.deepcopy(RESTRICTED)
    for _ in range(rng.randrange(3)):
        container = rng.choice(containers)
        for holder in (spec, container):
            holder["securityContext"] = holder.get("securityContext") or {}
        holder, choices = rng.choice(
            [
                (spec, _IN_POD),
                (spec["securityContext"], _IN_POD_CONTEXT),
                (container, _IN_CONTAINER),
                *[(container["securityContext"], _IN_CONTEXT)] * 2,
                (
                    spec,
                    {
                        "volumes": [
                            [*(spec.get("volumes") or ()), {"name": "more", **s}] for s in _SOURCES
                        ]
                    },
                ),
            ]
        )
        key = rng.choice(sorted(choices))
        holder[key] = rng.choice([*copy.deepcopy(choices[key]), None])
    return spec


_POD = "(object.kind == 'Pod' ? object.spec : object.spec.template.spec)"
_WORKLOADS = ["pods", "deployments", "statefulsets", "daemonsets", "jobs"]
# Each has the resources that it is for, its expression, and further fields of the policy.
POLICIES = [
    (["deployments", "statefulsets"], "object.spec.replicas >= 2", {}),
    (
        ["*"],
        "has(object.metadata.labels) && 'app.kubernetes.io/name' in object.metadata.labels",
        {},
    ),
    (["*"], "object.metadata.labels['app.kubernetes.io/part-of'] != 'argocd'", {}),
    (["*"], "object.metadata.labels.app != 'web'", {"failurePolicy": "Ignore"}),
    (_WORKLOADS, "variables.pod.containers.all(c, has(c.resources.limits))", {}),
    (_WORKLOADS, "variables.pod.containers.all(c, c.imagePullPolicy == 'IfNotPresent')", {}),
    (
        _WORKLOADS,
        "variables.pod.containers.all(c, c.image.startsWith(params.data.registry))",
        {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}},
    ),
    (_WORKLOADS, "!has(variables.pod.hostNetwork)", {}),
    (_WORKLOADS, "variables.pod.securityContext.?runAsNonRoot.orValue(false) == true", {}),
    (_WORKLOADS, "variables.pod.containers.all(c, c.securityContext.readOnlyRootFilesystem)", {}),
    (_WORKLOADS, "!has(variables.pod.volumes) || variables.pod.volumes.all(v, !has(v.secret))", {}),
    (
        _WORKLOADS,
        "variables.pod.containers.all(c, quantity(c.resources.?limits.?memory.orValue('1')).isLessThan(quantity('200Mi')))",
        {},
    ),
    (
        ["services"],
        "object.spec.type == 'ClusterIP' && object.spec.ports.all(p, p.protocol == 'TCP' && p.targetPort == p.port)",
        {},
    ),
    (["secrets"], "object.type != 'Opaque' || !has(object.data)", {}),
    (["roles", "clusterroles"], "object.rules.all(r, !('*' in r.verbs))", {}),
    (
        ["deployments"],
        "object.spec.strategy.type == 'RollingUpdate'",
        {"matchConditions": [{"name": "a", "expression": "request.name.contains('e')"}]},
    ),
    (
        ["configmaps"],
        "namespaceObject.metadata.labels.tier == 'gold' && request.operation == 'CREATE' && oldObject == null",
        {},
    ),
]


def policy_objects(name, resources, expression, fields, actions=("Deny",)):
    """A Namespace of that name, and a policy that holds in it alone."""
    rule = {
        "apiGroups": ["*"],
        "apiVersions": ["*"],
        "operations": ["CREATE"],
        "resources": resources,
        "scope": "Namespaced",
    }
    spec = {
        "matchConstraints": {"resourceRules": [rule]},
        "variables": [{"name": "pod", "expression": _POD}],
        "validations": [{"expression": expression}],
        **fields,
    }
    binding = {
        "policyName": name,
        "validationActions": list(actions),
        "matchResources": {"namespaceSelector": {"matchLabels": {"policy": name}}},
        "paramRef": {"name": "settings", "parameterNotFoundAction": "Deny"},
    }
    return [
        obj("Namespace", name, labels={"policy": name, "tier": "silver"}),
        obj("ServiceAccount", "default", name),
        obj("ConfigMap", "settings", name, data={"registry": "quay.io/"}),
        obj(f"{ADMISSION}/ValidatingAdmissionPolicy", name, spec=spec),
        obj(f"{ADMISSION}/ValidatingAdmissionPolicyBinding", name, spec=binding),
    ]
