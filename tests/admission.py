"""Blind changes to pods' security settings, and policies of the kinds that clusters run."""

import copy
import json
from functools import reduce
from operator import getitem

from lifecycle import ADMISSION
from support import deployment, obj

import manifest_fixups as mf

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


ENFORCE = "pod-security.kubernetes.io/enforce"
_PINNED = {
    "baseline": ["latest", "v1.33"],
    "restricted": ["latest", *(f"v1.{minor}" for minor in (18, 19, 21, 22, 23, 24, 25))],
}
LEVELS = {
    f"{level}-{version.replace('.', '-')}": {ENFORCE: level, f"{ENFORCE}-version": version}
    for level, versions in _PINNED.items()
    for version in versions
}
_APPARMOR = "container.apparmor.security.beta.kubernetes.io/main"


def _listed_values(hardened):
    """Yield a pod for each value in the standard's lists, and for some that are not in them."""
    tcp = "syncookies fin_timeout rmem wmem keepalive_time keepalive_intvl keepalive_probes mem"
    ip = "local_port_range unprivileged_port_start local_reserved_ports forward"
    sysctls = [f"net.ipv4.tcp_{name}" for name in tcp.split()]
    sysctls += [f"net.ipv4.ip_{name}" for name in ip.split()]
    for name in (*sysctls, "kernel.shm_rmid_forced", "net.ipv4.ping_group_range"):
        yield (
            f"sysctl {name}",
            hardened(securityContext={"sysctls": [{"name": name, "value": "1"}]}),
        )
    for name in ("container_init_t", "container_kvm_t", "container_engine_t"):
        yield f"type {name}", hardened(securityContext={"seLinuxOptions": {"type": name}})
    yield "role", hardened(securityContext={"seLinuxOptions": {"role": "a"}})
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1"}}}
    sources = {
        "configMap": {"name": "a"},
        "csi": {"driver": "a"},
        "downwardAPI": {},
        "ephemeral": {"volumeClaimTemplate": {"spec": claim}},
        "persistentVolumeClaim": {"claimName": "a"},
        "projected": {},
        "secret": {"secretName": "a"},
    }
    for key, source in sources.items():
        yield f"volume {key}", hardened(volumes=[{"name": "v", key: source}])
    capabilities = "AUDIT_WRITE DAC_OVERRIDE FOWNER FSETID KILL MKNOD SETFCAP SETGID SETPCAP SETUID"
    for name in (*capabilities.split(), "SYS_CHROOT", "NET_RAW"):
        pod = hardened()
        pod["spec"]["containers"][0]["securityContext"]["capabilities"]["add"] = [name]
        yield f"capability {name}", pod
    for key in ("readinessProbe", "startupProbe", "postStart", "preStop"):
        pod, handler = hardened(), {key: {"httpGet": {"port": 80, "host": "a"}}}
        pod["spec"]["containers"][0] |= handler if "Probe" in key else {"lifecycle": handler}
        yield f"host in {key}", pod


def single_changes():
    """By a name for it, a pod that the restricted level allows, with one field set or removed."""

    def hardened(**fields):
        main, init = (
            {"name": name, "image": "a", "securityContext": copy.deepcopy(RESTRICTED)}
            for name in ("main", "init")
        )
        return obj("Pod", "p", spec={"containers": [main], "initContainers": [init], **fields})

    context = ("containers", 0, "securityContext")
    places = {
        (): _IN_POD | {"volumes": [[{"name": "v", **source}] for source in _SOURCES]},
        ("securityContext",): _IN_POD_CONTEXT,
        ("containers", 0): _IN_CONTAINER,
        context: _IN_CONTEXT,
        ("initContainers", 0, "securityContext"): {"privileged": [True], "runAsUser": [0]},
    }
    pods = {"unchanged": hardened()}
    for path, choices in places.items():
        for key, values in choices.items():
            for value in [*values, *([None] if key in RESTRICTED else [])]:
                pod = hardened(securityContext={})
                reduce(getitem, path, pod["spec"])[key] = value
                pods[f"{mf.kube.pointer([*path, key])}={json.dumps(value)}"] = pod
    for key in ("runAsNonRoot", "seccompProfile"):
        pods[f"inherits {key}"] = pod = hardened(securityContext={key: RESTRICTED[key]})
        del pod["spec"]["containers"][0]["securityContext"][key]
    pods["windows"] = pod = hardened(os={"name": "windows"}, initContainers=[])
    pod["spec"]["containers"][0]["securityContext"] = {"runAsNonRoot": True}
    for value in ("unconfined", "runtime/default", "localhost/a", ""):
        pods[f"apparmor={value}"] = pod = hardened()
        pod["metadata"]["annotations"] = {_APPARMOR: value}
    listed = dict(_listed_values(hardened))
    # Such lists have grown, and only their latest form is modelled.
    return {
        f"{level} {name}": (pod | {"metadata": pod["metadata"] | {"namespace": level}}, level)
        for name, pod in (pods | listed).items()
        for level in LEVELS
        if "latest" in level or not ("tcp_rmem" in name or name in listed)
    }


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
        "operations": ["CREATE", "UPDATE"],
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


def _rule(**fields):
    return {
        "apiGroups": ["*"],
        "apiVersions": ["*"],
        "operations": ["*"],
        "resources": ["*"],
    } | fields


_DENY_ALL = {
    **{
        f"rule-{number}": {"matchConstraints": {"resourceRules": [_rule(**fields)]}}
        for number, fields in enumerate(
            [
                {"apiGroups": ["apps"], "scope": "Namespaced"},
                {"apiGroups": [""], "resources": ["configmaps", "services/status"]},
                {"apiVersions": ["v2"]},
                {"apiVersions": ["v1"], "resources": ["*/*"], "scope": "Namespaced"},
                {"operations": ["UPDATE", "DELETE"], "scope": "Namespaced"},
                {"resources": ["deployments/*", "networkpolicies", "endpoints"]},
                {"resources": ["configmaps", "deployments"], "resourceNames": ["web"]},
                {"resources": ["configmaps"], "scope": "Cluster"},
            ]
        )
    },
    **{
        name: {"matchConstraints": {"resourceRules": [_rule(scope="Namespaced")], name: value}}
        for name, value in {
            "excludeResourceRules": [_rule(resources=["configmaps"])],
            "objectSelector": {"matchLabels": {"team": "a"}},
            "namespaceSelector": {"matchLabels": {"tier": "gold"}},
        }.items()
    },
}
_EXPRESSIONS = [
    "request.kind.group == 'apps' && request.kind.version == 'v1' && request.kind.kind == 'Deployment'",
    "request.resource.group == '' && request.resource.version == 'v1' && request.resource.resource == 'configmaps'",
    "request.requestKind.kind == 'Service' && request.requestResource.resource == 'services'",
    "request.name == 'web' && request.namespace == namespaceObject.metadata.name",
    "request.operation == 'CREATE' && oldObject == null && object.kind == 'ConfigMap'",
    "namespaceObject.metadata.labels.tier == 'silver' && object.kind != 'Service'",
    "object.metadata.labels.team == 'a'",
]
_CONDITIONS = ["object.kind == 'Service'", "object.metadata.labels.team == 'a'"]


def policy_cases():
    """By a name for it, an object and the cluster whose one policy it meets."""
    policies = {f"stock-{number}": policy for number, policy in enumerate(POLICIES)}
    policies |= {name.lower(): (["*"], "false", fields) for name, fields in _DENY_ALL.items()}
    for way in ("Fail", "Ignore"):
        fields = {"failurePolicy": way}
        for number, expression in enumerate(_EXPRESSIONS):
            policies[f"{way.lower()}-{number}"] = ["*"], expression, fields
        for number, expression in enumerate(_CONDITIONS):
            conditions = {"matchConditions": [{"name": "a", "expression": expression}]}
            policies[f"{way.lower()}-if-{number}"] = ["*"], "false", fields | conditions
    limited = {"name": "a", "image": "quay.io/a", "resources": {"limits": {"memory": "1Gi"}}}
    objects = [
        deployment(),
        deployment("limited", containers=[limited], hostNetwork=True),
        obj("ConfigMap", "web", labels={"team": "a", "app": "web"}),
        obj("ConfigMap", "other", labels={"team": "b"}),
        obj("Service", "plain", spec={"ports": [{"port": 80}]}),
        obj("Secret", "login", stringData={"a": "b"}),
        obj("networking.k8s.io/v1/NetworkPolicy", "none", spec={"podSelector": {}}),
        obj("Endpoints", "outside"),
    ]
    clusters = {name: policy_objects(f"case-{name}", *policy) for name, policy in policies.items()}
    for action in ("Warn", "Audit"):
        clusters[action] = policy_objects(f"case-{action.lower()}", ["*"], "false", {}, [action])
    cases = {}
    for name, cluster in clusters.items():
        for body in objects:
            metadata = body["metadata"] | {"namespace": cluster[0]["metadata"]["name"]}
            cases[f"{name} {body['kind']}/{metadata['name']}"] = (
                body | {"metadata": metadata},
                cluster,
            )
    return cases
