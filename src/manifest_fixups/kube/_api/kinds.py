"""Well-known kinds and namespaces. A kind is a pair of its API group and its name."""

from typing import TypeAlias

from manifest_fixups._data import JsonObject

Kind: TypeAlias = tuple[str, str]

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
NAMESPACE = ("", "Namespace")
WEBHOOK_CONFIGURATIONS = (
    ("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
    ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
)
BUILT_IN_NAMESPACES = frozenset(("default", "kube-system", "kube-public", "kube-node-lease"))


def group_kind(body: JsonObject) -> Kind:
    """The API group and the kind of the object `body`. The core group is ""."""
    return str(body.get("apiVersion") or "").rpartition("/")[0], str(body.get("kind") or "")


def kind_name(kind: Kind) -> str:
    """`kind` as flags and messages spell it, such as "Certificate.cert-manager.io"."""
    return f"{kind[1]}.{kind[0]}".rstrip(".")


def parse_kind(name: str) -> Kind:
    kind, _, group = name.partition(".")
    return group, kind
