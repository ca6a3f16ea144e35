"""Finds the former names that a move or a rename has left in an object.

The rules here list what is certainly something else. Any other occurrence is left to the user.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonPath, JsonValue
from manifest_fixups._model import Manifest, Resource
from manifest_fixups.kube._addresses import Host, hosts_in
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms._moving.moves import Moves
from manifest_fixups.transforms._moving.qualified_names import kinds_named_in

_IDENTITY = (("metadata", "name"), ("metadata", "generateName"), ("metadata", "namespace"))
_LABEL_HOLDERS = ("labels", "matchLabels", "selector", "nodeSelector")
_LABEL_LISTS = ("matchExpressions", "tolerations")
# In any kind, these fields name an API, a port or a label's key.
_API_FIELDS = (
    *("apiVersion", "apiVersions", "apiGroup", "apiGroups", "group", "kind", "finalizers"),
    *("port", "targetPort", "portName", "containerName", "topologyKey", "jobLabel"),
)
# In a built-in kind or a pod, these name a part of the object itself or of its container.
_OWN_FIELDS = (
    *("name", "key", "path", "mountPath", "subPath", "subPathExpr", "workingDir", "container"),
    *("resources", "verbs", "type", "fieldPath", "appProtocol", "schedulerName"),
)
# Below these fields, a name or a path belongs to something outside the object.
_OUTSIDE_HOLDERS = ("subjects", "hostPath", "nfs", "cephfs", "glusterfs", "data", "stringData")
_URL_PATH = re.compile(r"://(?:[^/\s@]*@)?(?P<host>[\w.-]+)(?::\d+)?/[^\s?\"']*$")
_ENGLISH = re.compile(r"(?i)\b(?:the|an?|of|is|are|be|to|for|your?|and|by|can|with|that|this)\b")
_SENTENCE = re.compile(r"(?:\b[A-Za-z][a-z']*[,.:]? ){4}")
_NAMESPACE_WORD = re.compile(r"(?i)\b(?:namespaces?|ns)\b")
_KIND_FOLDER = re.compile(r"(?i)(?:secret|config-?map|service|svc|account|sa|pod|claim|pvc)s?/$")


@dataclass(frozen=True)
class Leftover:
    """A former name between `start` and `end` of a `text`, and what it would become.

    `new` is None where several objects had that name. An address `calls` the former namespace.
    """

    text: Text
    start: int
    end: int
    new: str | None
    reason: str
    calls: bool = False


class Leftovers:
    """Searches the objects of `manifest` for the namespaces and names that `moves` has changed."""

    def __init__(self, manifest: Manifest, moves: Moves) -> None:
        self._namespaces = moves.namespaces
        self._renamed: dict[str, list[Resource]] = {}
        self._kept: dict[str, list[Resource]] = {}
        for resource in manifest:
            former = moves.former_place(resource)[1]
            if former == resource.name:
                self._kept.setdefault(former, []).append(resource)
            elif resource.group_kind != kube.NAMESPACE:
                self._renamed.setdefault(former, []).append(resource)
        self._current = {resource.name for resource in manifest} | {*self._namespaces.values()}
        self._namespace_labels = {
            value
            for namespace in manifest.select(group="", kind="Namespace")
            for value in namespace.labels.values()
        }
        self.words = self._namespaces.keys() | self._renamed.keys()

    def in_object(self, holder: Resource, body: JsonObject) -> Iterator[Leftover]:
        """Yield the occurrences in `body` that are not certainly something else."""
        fields = _Fields(body)
        for text in texts_of(body):
            hosts = [host for host in hosts_in(text) if self._has_former_name(host)]
            if not hosts or self._is_exempt(text, fields):
                continue
            for host in hosts:
                yield from self._namespaces_in(host)
                # The name and the shape of a custom field tell whether it is a reference.
                is_whole_field = text.sort == "field" and host.name == text.value
                if not (is_whole_field and fields.is_custom(text.path) and "." not in host.name):
                    yield from self._names_in(host, holder)

    def in_keys(self, body: JsonObject) -> Iterator[Leftover]:
        """Yield each key of a custom resource's mappings that is a former namespace."""
        fields = _Fields(body)
        for path in _key_paths(body):
            key = str(path[-1])
            if key in self._namespaces and fields.is_custom(path) and not _is_label(path):
                new, reason = self._namespaces[key], f"may mean the namespace {key}"
                yield Leftover(Text(path, key, key, "key"), 0, len(key), new, reason)

    def _has_former_name(self, host: Host) -> bool:
        name = host.name
        return any(namespace in name for namespace in self._namespaces) or any(
            word in self._renamed for _, word in _name_candidates(host)
        )

    def _is_exempt(self, text: Text, fields: "_Fields") -> bool:
        """Say whether a whole string is a label, an object's name, an image or a typed field."""
        path = text.path
        if _is_label(path):
            return "namespaceSelector" not in path or text.value in self._namespace_labels
        is_setting = text.sort != "field" or not set(path[-2:]).isdisjoint(_OUTSIDE_HOLDERS)
        is_image = "image" in text.plain_name and kube.ImageName.parse(text.value).is_complete
        if path in _IDENTITY or is_image or (text.name in _API_FIELDS and not is_setting):
            return True
        is_item_name = len(path) > 2 and path[-1] == "name" and isinstance(path[-2], int)
        is_typed = text.name in _OWN_FIELDS and (is_item_name or not fields.is_custom(path))
        is_program = path[-2:] == ("command", 0) and " " not in text.value
        is_own_part = (is_typed and not is_setting) or is_program
        is_outside = path[0] in ("subjects", "webhooks")
        return (is_own_part and not is_outside) or path in fields.reference_paths

    def _namespaces_in(self, host: Host) -> Iterator[Leftover]:
        for old, new in self._namespaces.items():
            for found in re.finditer(rf"(?<!\w){re.escape(old)}(?!\w)", host.name):
                start, end = host.start + found.start(), host.start + found.end()
                addresses = [address for address in host.addresses() if address.namespace == old]
                if any(address.service == "kubernetes" for address in addresses):
                    continue
                if addresses and host.is_certain():
                    reason = f"calls a Service in {old} that is not in the stream"
                    yield Leftover(host.text, start, end, new, reason, calls=True)
                elif addresses or not self._is_other_word(host, start, end):
                    yield Leftover(host.text, start, end, new, f"may mean the namespace {old}")

    def _is_other_word(self, host: Host, start: int, end: int) -> bool:
        """Say whether a former namespace is only part of a longer name, a link or a sentence."""
        word, text = host.text.value[start:end], host.text
        if any(name != word and word in name for name in self._current_names_in(host)):
            return True
        # Charts put the namespace into a webhook's name, to keep that unique.
        is_made_unique = text.path[0] == "webhooks" and word not in host.labels
        if "svc" in host.labels[1:] or (_is_in_domain(host, end) and not is_made_unique):
            return True
        return _is_in_link(text, start) or _is_in_image(text, start) or _is_prose(text, start, end)

    def _current_names_in(self, host: Host) -> Iterator[str]:
        """Yield the names of the stream's objects and namespaces of which the host is made up."""
        cuts = [found.start() for found in re.finditer("[-.]", host.name)][:32]
        for start in (0, *(cut + 1 for cut in cuts)):
            parts = (host.name[start:end] for end in (*cuts, None))
            yield from (part for part in parts if part in self._current)

    def _names_in(self, host: Host, holder: Resource) -> Iterator[Leftover]:
        text = host.text
        for start, name in _name_candidates(host):
            end = start + len(name)
            meant = [
                resource
                for resource in self._renamed.get(name, ())
                if _may_mean(host, resource, holder)
            ]
            if not meant or _means_namesake(host, meant, self._kept.get(name, [])):
                continue
            is_path = text.value.endswith("/", 0, start) and not host.is_certain()
            if is_path and not _KIND_FOLDER.search(text.value[max(0, start - 20) : start]):
                continue
            # Some namespaces, such as prod and dev, are top-level domains too.
            has_namespace = any(resource.namespace == host.labels[-1] for resource in meant)
            if _is_in_domain(host, end) and not has_namespace:
                continue
            if _is_in_image(text, start) or _is_prose(text, start, end):
                continue
            new_names = {resource.name for resource in meant}
            new = new_names.pop() if len(new_names) == 1 else None
            kind = "Service" if any(obj.kind == "Service" for obj in meant) else meant[0].kind
            yield Leftover(text, start, end, new, f"may mean the renamed {kind} {name}")


class _Fields:
    """What is known of the fields of one object. Each answer is worked out when first needed."""

    def __init__(self, body: JsonObject) -> None:
        self._body = body

    def is_custom(self, path: JsonPath) -> bool:
        """Say whether `path` is in the part of a custom resource that is no pod or metadata."""
        if kube.is_built_in(*kube.group_kind(self._body)) or path[0] == "metadata":
            return False
        return not any(path[: len(pod)] == pod for pod in self._pod_paths)

    @cached_property
    def reference_paths(self) -> set[JsonPath]:
        """The paths of the strings that are nothing but the name of some object."""
        return {
            reference.path
            for reference in kube.references(self._body)
            if reference.spelling == "{name}" and reference.group_kind != kube.NAMESPACE
            if not (reference.is_guess and re.search("[./:]", reference.name))
        }

    @cached_property
    def _pod_paths(self) -> list[JsonPath]:
        return list(kube.pod_spec_paths(self._body))


def _key_paths(value: JsonValue, start: JsonPath = ()) -> Iterator[JsonPath]:
    """Yield the path of each key, the deepest first, so that renaming one spoils no later path."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _key_paths(item, (*start, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from (*_key_paths(item, (*start, key)), (*start, key))


def _name_candidates(host: Host) -> Iterator[tuple[int, str]]:
    """Yield the start and the text of a dotted name, and of each of its labels."""
    if "." in host.name:
        yield host.start, host.name
    start = host.start
    for label in host.labels:
        yield start, label
        start += len(label) + 1


def _may_mean(host: Host, renamed: Resource, holder: Resource) -> bool:
    """Say whether a name in `holder` can reach the `renamed` object, given their namespaces."""
    home = renamed.namespace
    for address in host.addresses():
        if address.domain and "$" not in address.namespace:
            return home in (None, address.namespace)
    return not (home and holder.namespace) or home == holder.namespace or home in host.text.value


def _means_namesake(host: Host, renamed: list[Resource], namesakes: list[Resource]) -> bool:
    """Say whether a name means some other object than the `renamed`, such as one of `namesakes`.

    A host is a Service, and the words before another name may tell its kind. If nothing does, a
    Service may always be meant.
    """
    text = host.text
    line = text.value[max(0, host.start - 60) : host.start].rpartition("\n")[2]
    kinds = {resource.kind for resource in renamed}
    if host.is_certain():
        return all(
            resource.kind != "Service" and kube.is_built_in(*resource.group_kind)
            for resource in renamed
        )
    if named := kinds_named_in(line or text.name):
        return kinds.isdisjoint(named)
    return bool(namesakes) and ("Service" not in kinds or text.name == "resourceNames")


def _is_label(path: JsonPath) -> bool:
    in_mapping = len(path) > 1 and path[-2] in _LABEL_HOLDERS
    return in_mapping or not set(path).isdisjoint(_LABEL_LISTS)


def _is_in_domain(host: Host, end: int) -> bool:
    """Say whether the word that ends at `end` is in a longer host, such as db.prod.example.com."""
    return "." in host.text.value[end : host.end] and host.is_outside_cluster


def _is_in_link(text: Text, start: int) -> bool:
    url = _URL_PATH.search(text.value[max(0, start - 300) : start])
    is_web = url and url.string.endswith(("http", "https"), 0, url.start())
    return bool(url and is_web and Host(text, 0, url["host"]).is_outside_cluster)


def _is_in_image(text: Text, start: int) -> bool:
    before = re.split(r"""[\s"'=]""", text.value[max(0, start - 200) : start])[-1]
    after = re.split(r"""[\s"',]""", text.value[start : start + 200])[0]
    image = kube.ImageName.parse(before + after)
    return "/" in image.name and image.is_complete and bool(image.tag or image.digest)


def _is_prose(text: Text, start: int, end: int) -> bool:
    """Say whether a word is in an English sentence that does not speak of a namespace."""
    before = text.value[max(0, start - 80) : start].rpartition("\n")[2]
    after = text.value[end : end + 80].partition("\n")[0]
    stands_alone = before[-1:] in ("", " ") and re.match(r"[.,:;!?]?(?:[ \"]|$)", after)
    line = before + text.value[start:end] + after
    is_sentence = _SENTENCE.search(line + " ") and _ENGLISH.search(line)
    is_argument = re.search(r"(?:^| )-[\w-]+ $|[:=] $", before)
    return bool(stands_alone and is_sentence and not (is_argument or _NAMESPACE_WORD.search(line)))
