"""Rewrites the names of objects and namespaces in flags, and the names that hold a namespace."""

import re

from manifest_fixups import kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._pods.texts import Text
from manifest_fixups.transforms._moving.moves import Moves, Place

_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_NAME = r"[a-z0-9](?:[-.a-z0-9]*[a-z0-9])?"
# These are Kubernetes', SPIFFE's and Linkerd's ways to write an account.
_ACCOUNTS = (
    re.compile(rf"(?<=system:serviceaccount:)(?P<namespace>{_LABEL}):(?P<name>{_NAME})"),
    re.compile(rf"(?<=/ns/)(?P<namespace>{_LABEL})/(?:sa/(?P<name>{_NAME})|(?:sa/)?\*)"),
    re.compile(
        rf"(?<![\w.-])(?P<name>{_LABEL})\.(?P<namespace>{_LABEL})(?=\.serviceaccount\.identity)"
    ),
)
_TRAEFIK = re.compile(r"(?<![\w.-])[a-z0-9][-.a-z0-9]*(?=@kubernetescrd)")
# A flag or a variable with one of these words in its name takes the name of an object of that kind.
_KINDS_BY_WORD = {
    "configmap": ("ConfigMap",),
    "secret": ("Secret",),
    "serviceaccount": ("ServiceAccount",),
    "apiservice": ("APIService",),
    "service": ("Service",),
    "svc": ("Service",),
    "deployment": ("Deployment",),
    "statefulset": ("StatefulSet",),
    "stsname": ("StatefulSet",),
    "clusterrole": ("ClusterRole",),
    "webhook": ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    "ingressclass": ("IngressClass",),
    "storageclass": ("StorageClass",),
    "priorityclass": ("PriorityClass",),
    "issuer": ("Issuer", "ClusterIssuer"),
}
_KIND_WORD = re.compile("|".join(_KINDS_BY_WORD))
# Under such a name, a value is a path or an entry of some other store, however it looks.
_OUTSIDE_KUBERNETES = re.compile(
    r"vault|bao|consul|aws|gcp|azure|secretid|ssm|otel|^dd|image|repo|path|prefix|bucket|dir"
)
# Below a folder or in a URL, these two words are a path.
_NAMESPACE_AND_NAME = re.compile(rf"(?<![\w./$-])({_LABEL})/({_NAME})(?![\w/:@-])")


class QualifiedNames:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._emptied = {old: moves.namespaces[old] for old in moves.emptied}
        self._accounts = moves.of_kind("ServiceAccount")
        self._all = {old: new for old, new in moves.of_kind().items() if old[0]}
        self._by_kind = {k: moves.of_kind(k) for kinds in _KINDS_BY_WORD.values() for k in kinds}
        workloads = (resource for resource in manifest if kube.is_workload(resource.group_kind))
        self._workloads = {moves.former_place(workload)[1] for workload in workloads}
        traefik = moves.of_kind(
            "Middleware", "MiddlewareTCP", "TLSOption", "ServersTransport", "TraefikService"
        )
        self._traefik = {f"{old[0]}-{old[1]}": f"{new[0]}-{new[1]}" for old, new in traefik.items()}

    def followed(self, text: Text, holder: Resource, home: str | None) -> str:
        """Return a text with the names updated that hold a namespace. The holder was in `home`."""
        value = text.value
        if "@kubernetescrd" in value:
            value = _TRAEFIK.sub(lambda found: self._traefik.get(found[0], found[0]), value)
        if "serviceaccount" in value or "/ns/" in value:
            for pattern in _ACCOUNTS:
                value = pattern.sub(self._account, value)
        if holder.kind in ("ConfigMap", "Secret") or text.sort in ("flag", "variable"):
            value = _NAMESPACE_AND_NAME.sub(lambda found: self._in_setting(text, found), value)
        if text.sort in ("flag", "variable") and not _OUTSIDE_KUBERNETES.search(text.plain_name):
            return ",".join(self._setting(text, entry, home) for entry in value.split(","))
        if holder.group.endswith("istio.io") and text.name in ("gateways", "hosts"):
            namespace, slash, rest = value.partition("/")
            is_a_host = slash and text.name == "hosts" and namespace in self._emptied
            return f"{self._emptied[namespace]}/{rest}" if is_a_host else self._qualified(value)
        return value

    def _account(self, found: re.Match[str]) -> str:
        namespace, name = found["namespace"], found["name"]
        whole = (self._emptied.get(namespace), "")
        new_namespace, new_name = (
            self._accounts.get((namespace, name), (None, "")) if name else whole
        )
        parts = [("namespace", new_namespace or namespace), ("name", new_name)][
            : 2 if new_name else 1
        ]
        written = found[0]
        for group, new in sorted(parts, key=lambda part: -found.start(part[0])):
            start, end = (position - found.start() for position in found.span(group))
            written = written[:start] + new + written[end:]
        return written

    def _in_setting(self, text: Text, found: re.Match[str]) -> str:
        """Return the new NAMESPACE/NAME, unless the setting's name says that it is a path."""
        line = found.string[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
        is_path = _OUTSIDE_KUBERNETES.search(re.sub("[^a-z]", "", (line or text.name).lower()))
        return found[0] if is_path else self._qualified(found[0])

    def _setting(self, text: Text, entry: str, home: str | None) -> str:
        """Return the new name for an `entry` of a flag or a variable whose name says a kind."""
        variable, name = re.findall(r"(?s)^(\$\(\w+\)/)?(.*)", entry)[0]
        for kind in kinds_named_in(text.name):
            place = self._by_kind[kind].get((home, name)) or self._by_kind[kind].get((None, name))
            # SERVICE_NAME with the name of a workload is as likely a label for its traces.
            may_be_label = kind == "Service" and text.sort == "variable" and name in self._workloads
            if place and not may_be_label:
                return f"{variable}{place[1]}"
        return entry

    def _qualified(self, entry: str) -> str:
        namespace, _, name = entry.partition("/")
        place: Place | None = self._all.get((namespace, name))
        return f"{place[0]}/{place[1]}" if place else entry


def kinds_named_in(setting: str) -> tuple[str, ...]:
    """Return the kinds that the last such word in a name, such as --webhook-secret, means."""
    words = _KIND_WORD.findall(re.sub("[^a-z]", "", setting.lower()))
    return _KINDS_BY_WORD[words[-1]] if words else ()
