"""Where objects name a ServiceAccount or a Service together with its namespace."""

from __future__ import annotations

from manifest_fixups._kube import known
from manifest_fixups._kube.paths import mappings_at
from manifest_fixups._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class References(Record):
    field: tuple[str, ...]  # the part of the object that holds them all
    paths: tuple[tuple[str, ...], ...]  # from there
    kind: str
    required: bool = True  # whether the API server refuses one without a namespace

    def within(self, field_value: Any) -> list[dict[str, Any]]:
        found = [mapping for path in self.paths for mapping in mappings_at(field_value, path)]
        if self.kind == "ServiceAccount":
            return [subject for subject in found if subject.get("kind") == "ServiceAccount"]
        return [service for service in found if service]


_SUBJECTS = References(("subjects",), (("*",),), "ServiceAccount")
_WEBHOOKS = References(("webhooks",), (("*", "clientConfig", "service"),), "Service")

REFERENCES = {
    known.CLUSTER_ROLE_BINDING: _SUBJECTS,
    known.ROLE_BINDING: _SUBJECTS.replace(required=False),
    known.API_SERVICE: References(("spec", "service"), ((),), "Service"),
    known.CRD: References(
        ("spec", "conversion"),
        (("webhook", "clientConfig", "service"), ("webhookClientConfig", "service")),
        "Service",
    ),
    **dict.fromkeys(known.WEBHOOK_CONFIGURATIONS, _WEBHOOKS),
}

# Annotations whose value is "namespace/name" of an object of this group and kind.
ANNOTATION_REFERENCES = {
    "cert-manager.io/inject-ca-from": ("cert-manager.io", "Certificate"),
    "cert-manager.io/inject-ca-from-secret": ("", "Secret"),
}
