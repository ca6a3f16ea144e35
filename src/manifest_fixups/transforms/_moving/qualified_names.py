"""Rewrites the names of objects and namespaces in flags, and the names that hold a namespace."""

import re
from collections.abc import Callable

from manifest_fixups._model import Resource
from manifest_fixups.kube._pods import Text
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
_IN_A_SCRIPT = re.compile(rf"""((?:\s-n\s+|--namespace[= ])["']?)({_LABEL})(?![\w.-])""")
# A flag or a variable with one of these words in its name takes the name of an object of that kind.
KINDS_BY_WORD = {
    "configmap": ("ConfigMap",),
    "secret": ("Secret",),
    "serviceaccount": ("ServiceAccount",),
    "service": ("Service",),
    "webhook": ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
    "ingressclass": ("IngressClass",),
    "storageclass": ("StorageClass",),
    "priorityclass": ("PriorityClass",),
    "issuer": ("Issuer", "ClusterIssuer"),
}
# These programs have namespaces of their own, or paths that look like NAMESPACE/NAME.
_FOREIGN = re.compile(
    r"vault|bao|temporal|cadence|nomad|consul|metric|statsd|cloudwatch|mongo|redis|cache|servicebus"
    r"|eventhub|pulsar|otel|image|repo|path|prefix|bucket|dir"
)


class QualifiedNames:
    def __init__(self, moves: Moves) -> None:
        self._emptied = {old: moves.namespaces[old] for old in moves.emptied}
        self._accounts = moves.of_kind("ServiceAccount")
        self._all = {old: new for old, new in moves.of_kind().items() if old[0]}
        self._by_word = {word: moves.of_kind(*kinds) for word, kinds in KINDS_BY_WORD.items()}
        traefik = moves.of_kind(
            "Middleware", "MiddlewareTCP", "TLSOption", "ServersTransport", "TraefikService"
        )
        self._traefik = {f"{old[0]}-{old[1]}": f"{new[0]}-{new[1]}" for old, new in traefik.items()}

    def followed(self, text: Text, holder: Resource, home: str | None) -> str:
        """`home` is the namespace that the holder was in."""
        value = text.value
        if "@kubernetescrd" in value:
            value = _TRAEFIK.sub(lambda found: self._traefik.get(found[0], found[0]), value)
        if "serviceaccount" in value or "/ns/" in value:
            for pattern in _ACCOUNTS:
                value = pattern.sub(self._account, value)
        if "kubectl" in value or "helm " in value:
            value = _IN_A_SCRIPT.sub(lambda m: m[1] + self._emptied.get(m[2], m[2]), value)
        if text.sort in ("flag", "variable") and not _FOREIGN.search(text.plain_name):
            return _each_entry(value, lambda entry: self._setting(text, entry, home))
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

    def _setting(self, text: Text, entry: str, home: str | None) -> str:
        words = text.plain_name
        if words.endswith(("namespace", "namespaces")) or text.name == "-n":
            return self._emptied.get(entry, entry)
        if (qualified := self._qualified(entry)) != entry:
            return qualified
        variable, name = re.findall(r"(?s)^(\$\(\w+\)/)?(.*)", entry)[0]
        # A variable such as OTEL_SERVICE_NAME is only a label.
        is_a_label = text.sort == "variable" and "serviceaccount" not in words
        for word, moved in self._by_word.items():
            place = moved.get((home, name)) or moved.get((None, name))
            if place and word in words and not (word == "service" and is_a_label):
                return f"{variable}{place[1]}"
        return entry

    def _qualified(self, entry: str) -> str:
        namespace, _, name = entry.partition("/")
        place: Place | None = self._all.get((namespace, name))
        return f"{place[0]}/{place[1]}" if place else entry


def _each_entry(value: str, change: Callable[[str], str]) -> str:
    return ",".join(map(change, value.split(",")))
