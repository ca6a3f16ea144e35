"""An app that has one of each thing in which a preview could touch production."""

from lifecycle import RBAC, job, webhook_for
from support import crd, deployment, obj
from sync_stories import claim, with_spec

import manifest_fixups as mf

HOST = "shop.example.com"


def role(name, labels=None, **body):
    return obj(f"{RBAC}/v1/ClusterRole", name, labels=labels, **body)


def production():
    writes = {"apiGroups": ["*"], "resources": ["pods", "apiservices"], "verbs": ["get", "patch"]}
    parts = {"clusterRoleSelectors": [{"matchLabels": {"shop.example/part": "yes"}}]}
    labels = {"shop.example/part": "yes", f"{RBAC}/aggregate-to-view": "true"}
    subjects = [{"kind": "ServiceAccount", "name": "web", "namespace": "prod"}]
    backend = {"service": {"name": "web", "port": {"number": 80}}}
    http = {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}
    routes = {"rules": [{"host": HOST, "http": http}], "tls": [{"hosts": [HOST, "*.example.com"]}]}
    fixed = {
        "type": "NodePort",
        "clusterIP": "127.1.7.7",
        "ports": [{"port": 80, "nodePort": 30777}],
    }
    disk = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": "/a"},
    }
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    namespaced = [
        obj("ServiceAccount", "web"),
        deployment(serviceAccountName="web", priorityClassName="shop"),
        obj("Service", "web", spec=fixed),
        obj("networking.k8s.io/v1/Ingress", "web", spec=routes),
        obj("ConfigMap", "urls", data={"self": f"https://{HOST}/a", "in": "http://web.prod/a"}),
        with_spec(claim(), volumeName="shop-disk", storageClassName=""),
        job("patch", args=["patch", "--webhook-name=guard"]),
        *webhook_for("pots", "prod", failurePolicy="Ignore")[:2],
    ]
    for each in namespaced:
        each["metadata"]["namespace"] = "prod"
    return [
        obj("Namespace", "prod", annotations={"argocd.argoproj.io/sync-options": "Prune=false"}),
        crd("Pot"),
        *namespaced,
        webhook_for("pots", "prod", failurePolicy="Ignore")[2],
        obj("PersistentVolume", "shop-disk", spec=disk),
        obj("scheduling.k8s.io/v1/PriorityClass", "shop", value=1, globalDefault=True),
        obj(
            "storage.k8s.io/v1/StorageClass", "shop", annotations=default, provisioner="a.example/b"
        ),
        role("shop", aggregationRule=parts),
        role("shop-part", labels, rules=[writes]),
        obj(
            f"{RBAC}/v1/ClusterRoleBinding",
            "shop",
            subjects=subjects,
            roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": "shop"},
        ),
        obj("ConfigMap", "shop-dns", "kube-system"),
    ]


def unique_things(manifest):
    """The identities, public host names and node ports."""
    found = set()
    for each in manifest:
        body = each.read()
        found.add(each.identity)
        found |= {host for _, host in mf.kube.values_at(body, ("spec", "rules", "*", "host"))}
        found |= {host for _, host in mf.kube.values_at(body, ("spec", "hostnames", "*"))}
        found |= {port for _, port in mf.kube.values_at(body, ("spec", "ports", "*", "nodePort"))}
    return found - {None, "", 0}
