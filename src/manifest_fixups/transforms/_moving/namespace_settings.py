"""Rewrites a former namespace in the settings and queries where it certainly is one."""

import re

from manifest_fixups import analysis, kube
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._pods.texts import Text
from manifest_fixups.transforms._moving.moves import Moves

# A setting with such a name takes a namespace of Kubernetes, whatever program reads it.
_OF_KUBERNETES = re.compile(r"(?:pod|k8?s|kube(?:rnetes)?|watch(?:ed)?|election|lease|release)$")
# These programs have namespaces of their own, also in a pod that talks to Kubernetes.
_OF_OTHER_PROGRAMS = re.compile(
    r"vault|bao|temporal|cadence|nomad|consul|metric|statsd|cloudwatch|mongo|redis|cache|servicebus"
    r"|eventhub|pulsar|pinecone|otel|image|repo"
)
_QUOTE = r"""\\?["']?"""
# This ends where a value starts, after `key: `, `key = "`, `--key ` or the start of such a list.
_KEY_ON_LINE = re.compile(
    rf"(?:([\w.-]+){_QUOTE} *[:=] *|(?<![\w-])(-[\w.-]+) +)\[? *{_QUOTE}"
    rf"(?:[\w-]+{_QUOTE}, *{_QUOTE})*$"
)
_KEY_OF_LIST = re.compile(
    rf"([\w.-]+): *\n(?: *(?:names|include|matchNames): *\n)?(?: *- .*\n)* *- {_QUOTE}$"
)
# These end where the value starts: in a PromQL or LogQL matcher, and in a relabelling rule.
_IN_QUERY = re.compile(
    r"[{,]\s*(?:(?:exported|kubernetes|k8s|pod|\w+_workload|\w+_service)_)?namespace(?:_name)?"
    rf"\s*(?:!?=|[=!]~)\s*{_QUOTE}(?:[\w.*-]+\|)*$"
)
_IN_RELABELLING = re.compile(rf"__meta_kubernetes_namespace{_QUOTE}\]?\s+regex: {_QUOTE}$")
_KUBERNETES_CLIENT = re.compile(r"\b(?:kubectl|helm|oc)\b")


class NamespaceSettings:
    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._new = {old: moves.namespaces[old] for old in moves.emptied}
        names = "|".join(map(re.escape, self._new))
        self._whole_value = re.compile(rf"(?<![\w./$-])(?:{names})(?![\w./:@$-])")
        self._api_clients = _api_clients(manifest) if self._new else set()

    def updated(self, text: Text, holder: Resource) -> Text:
        """Return `text` with the new namespace wherever the former one is certainly meant."""
        if not self._new:
            return text
        return text.replaced(
            (*found.span(), self._new[found[0]])
            for found in self._whole_value.finditer(text.value)
            if self._is_namespace(text, found.start(), holder)
        )

    def _is_namespace(self, text: Text, start: int, holder: Resource) -> bool:
        before = text.value[max(0, start - 400) : start]
        if _IN_QUERY.search(before) or _IN_RELABELLING.search(before):
            return True
        if text.path[-2:] == ("metadata", "namespace") and kube.is_workload(holder.group_kind):
            return True
        is_whole_value = re.fullmatch(r"(?:[\w-]+, ?)*", before)
        found = _KEY_ON_LINE.search(before.rpartition("\n")[2]) or _KEY_OF_LIST.search(before)
        key = text.name if is_whole_value else found and (found[1] or found[2])
        if not key:
            return False
        if key in ("-n", "--namespace") and _is_for_kubectl(text, before, holder):
            return True
        words = re.sub("[^a-z0-9]", "", key.lower())
        if not (ending := re.search("namespaces?(?:name)?$", words)):
            return False
        subject = words[: ending.start()]
        # A field of any other kind may be half of a reference to an object that has stayed.
        is_setting = text.sort != "field" or holder.kind in ("ConfigMap", "Secret")
        reaches_api = is_setting and holder.key in self._api_clients
        is_kubernetes = _OF_KUBERNETES.search(subject)
        return bool(is_kubernetes or (reaches_api and not _OF_OTHER_PROGRAMS.search(subject)))


def _is_for_kubectl(text: Text, before: str, holder: Resource) -> bool:
    """Say whether a flag is in a command of kubectl or Helm, or among the arguments of one."""
    if before:
        command = re.split(r"(?<!\\)\n|&&|[;|]", before)[-1]
        return bool(_KUBERNETES_CLIENT.search(command))
    container = kube.mapping_at(holder.get(*text.path[:-2]))
    program = [container.get(key) for key in ("image", "command", "args")]
    return text.sort == "flag" and bool(_KUBERNETES_CLIENT.search(str(program)))


def _api_clients(manifest: Manifest) -> set[int]:
    """Return the keys of the objects whose pods' account has a role, and of what those mount."""
    accounts = {
        subject.name
        for binding in manifest.select(kind=["RoleBinding", "ClusterRoleBinding"])
        for subject in analysis.references_of(binding)
        if subject.kind == "ServiceAccount"
    }
    if not accounts:
        return set()
    clients, mounted = set(), set()
    for resource in (resource for resource in manifest if kube.may_hold_pods(resource.group_kind)):
        references = analysis.references_of(resource)
        used = {reference.name for reference in references if reference.kind == "ServiceAccount"}
        if not accounts.isdisjoint(used or {"default"}):
            clients.add(resource.key)
            mounted |= {
                (reference.kind, reference.name) for reference in references if reference.is_mounted
            }
    return clients | {
        resource.key for resource in manifest if (resource.kind, resource.name) in mounted
    }
