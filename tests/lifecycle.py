"""Objects for the tests of hooks and of the sync plan."""

from support import deployment, obj

ADMISSION, RBAC = "admissionregistration.k8s.io/v1", "rbac.authorization.k8s.io"


def job(name, events=None, weight=0, args=(), **pod):
    marks = {"helm.sh/hook": events, "helm.sh/hook-weight": str(weight)} if events else None
    container = {"name": "main", "image": "job:1", "args": list(args)}
    template = {"spec": {"restartPolicy": "Never", "containers": [container], **pod}}
    return obj("batch/v1/Job", name, annotations=marks, spec={"template": template})


def in_wave(body, wave):
    body["metadata"].setdefault("annotations", {})["argocd.argoproj.io/sync-wave"] = str(wave)
    return body


def account_with_role(name):
    subjects = [{"kind": "ServiceAccount", "name": name}]
    reference = {"apiGroup": RBAC, "kind": "Role", "name": name}
    return [
        obj("ServiceAccount", name),
        obj(f"{RBAC}/v1/Role", name, rules=[]),
        obj(f"{RBAC}/v1/RoleBinding", name, subjects=subjects, roleRef=reference),
    ]


def webhook_for(
    plural, namespace, group="shop.example", name="guard", client=None, pod=None, **fields
):
    """A workload, its Service, and a configuration that sends new objects to them."""
    service = {"name": name, "namespace": namespace, "port": 8443}
    rule = {
        "apiGroups": [group],
        "apiVersions": ["*"],
        "operations": ["CREATE"],
        "resources": [plural],
    }
    webhook = {
        "name": f"{name}.shop.example",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": service, **(client or {})},
        "rules": [rule],
        **fields,
    }
    return [
        deployment(name, **(pod or {})),
        obj("Service", name, spec={"selector": {"app": name}, "ports": [{"port": 8443}]}),
        obj(f"{ADMISSION}/ValidatingWebhookConfiguration", name, webhooks=[webhook]),
    ]
