"""Finds references in any custom kind, by the name and the shape of a field."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups.kube._api.kinds import NAMESPACE, Kind, is_built_in, parse_kind
from manifest_fixups.kube._references.finders import (
    ANY_GROUP,
    Reference,
    Selects,
    Site,
    in_namespace,
    reference_to,
)
from manifest_fixups.kube._schema.schemas import api_versions_of

_SECRET, _SERVICE = ("", "Secret"), ("", "Service")
# A key says its kind with its last word, once endings such as "Name" and "KeyRef" are taken off.
_KINDS_BY_ENDING = {
    "secret": "Secret",
    "configmap": "ConfigMap",
    "serviceaccount": "ServiceAccount",
    "service": "Service",
    "persistentvolumeclaim": "PersistentVolumeClaim",
    "pvc": "PersistentVolumeClaim",
    "claim": "PersistentVolumeClaim",
    "storageclass": "StorageClass.storage.k8s.io",
    "priorityclass": "PriorityClass.scheduling.k8s.io",
    "runtimeclass": "RuntimeClass.node.k8s.io",
    "ingressclass": "IngressClass.networking.k8s.io",
    "clusterrole": "ClusterRole.rbac.authorization.k8s.io",
}
_ENDINGS = re.compile(
    r"(?:(?:key|target|to)?(?P<ref>ref|reference|selector|source))?(?P<name>name)?s?$"
)
_CONFIDENTIAL = ("credential", "password", "token", "cert", "certificate", "tls", "auth", "key")
_BACKENDS = ("backend", "upstream")
# Here a service is what a trace or a cloud calls so.
_OTHER_SERVICES = re.compile(
    r"trac(?:e|ing)|telemetry|otel|otlp|jaeger|zipkin|datadog|aws|consul", re.I
)
_NAMESPACE_LABELS = ("io.kubernetes.pod.namespace", "k8s:io.kubernetes.pod.namespace")
_NAMES = ("labels", "matchLabels", "annotations", "nodeSelector")


def guessed_references(body: JsonObject, home: str | None) -> Iterator[Reference]:
    for key, value in body.items():
        if key not in ("apiVersion", "kind", "metadata", "status"):
            yield from (
                replace(reference, is_guess=True)
                for reference in _walk(Site(body, home, (key,), value), key, {})
            )


def _walk(site: Site, key: str, holder: JsonObject) -> Iterator[Reference]:
    """Yield the references at or below a site, whose key is `key` in the mapping `holder`."""
    value: JsonValue = site.value
    if isinstance(value, str):
        yield from _in_a_string(site, key, holder)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(site._replace(path=(*site.path, index), value=item), key, {})
    elif isinstance(value, dict):
        if key.lower().endswith("namespaceselector"):
            yield from Selects("", "Namespace").find(site)
        if isinstance(value.get("name"), str):
            yield from _in_a_mapping(site, key)
        for name, item in value.items():
            if key not in _NAMES or name in _NAMESPACE_LABELS:
                yield from _walk(site._replace(path=(*site.path, name), value=item), name, value)


def _in_a_string(site: Site, key: str, holder: JsonObject) -> Iterator[Reference]:
    if key in _NAMESPACE_LABELS or (key == "matchNames" and "namespaceSelector" in site.path):
        yield Reference(*NAMESPACE, site.value, None, site.path, optional=True)
    stem, is_ref, is_name = _parts_of(key)
    kind = _kind_by_word(stem)
    is_listed = isinstance(site.path[-1], int)
    if kind is None and stem.endswith(_CONFIDENTIAL):
        is_credential = stem.endswith("credential") and (is_name or is_listed)
        kind = _SECRET if is_ref or is_credential else None
    if key == "subdomain" and site.path[-2:-1] == ("spec",) and len(site.path) > 2:
        kind = _SERVICE
    if kind == _SERVICE and _OTHER_SERVICES.search(" ".join(map(str, site.path))):
        return
    if kind and site.value:
        own_key = re.sub("(?:Name|Ref)$", "", key) + "Namespace"
        # In a larger mapping, a namespace belongs to something else.
        namespace_key = own_key if own_key in holder or len(holder) > 4 else "namespace"
        yield _placed(reference_to(kind, site.value, site, "needed"), holder, namespace_key)


def _in_a_mapping(site: Site, key: str) -> Iterator[Reference]:
    given: JsonObject = site.value
    if not given["name"]:
        return
    for kind in _kinds_of(given, key):
        if kind != _SERVICE or "kind" in given or not _OTHER_SERVICES.search(key):
            at_name = site._replace(path=(*site.path, "name"))
            yield _placed(reference_to(kind, given["name"], at_name, "needed"), given, "namespace")


def _kinds_of(given: JsonObject, key: str) -> list[Kind]:
    stem, is_ref, _ = _parts_of(key)
    stated = given.get("kind") or (given.get("type") in ("Secret", "ConfigMap") and given["type"])
    if stated and isinstance(stated, str):
        return [_stated_kind(given, stated)]
    if kind := _kind_by_word(stem):
        return [kind]
    if "key" in given and "value" not in given:
        return [_SECRET]
    if stem.endswith(_BACKENDS) and (is_ref or "port" in given):
        return [_SERVICE]
    if not (is_ref or given.keys() <= {"name", "namespace"}) or key == "metadata":
        return []
    # A key such as `clusterRef` or `middlewares` is named after the kind.
    secrets = [_SECRET] if stem.endswith(_CONFIDENTIAL) and is_ref else []
    return [*secrets, (ANY_GROUP, stem.capitalize())]


def _stated_kind(given: JsonObject, name: str) -> Kind:
    version = given.get("apiVersion")
    from_version = version.rpartition("/")[0] if isinstance(version, str) and version else None
    group = given.get("apiGroup") or given.get("group") or from_version
    # Alpha kinds have names such as Workload, which custom kinds have had for long.
    if group is None and (versions := [v for v in api_versions_of(name) if v.endswith("v1")]):
        group = versions[0].rpartition("/")[0]
    group = "" if group == "core" else group
    is_known = isinstance(group, str) and (group or is_built_in(group, name))
    return (str(group), name) if is_known else (ANY_GROUP, name.capitalize())


def _placed(reference: Reference, holder: JsonObject, key: str) -> Reference:
    """Return a reference with its namespace, where the mapping has a field for that."""
    if not (namespace := holder.get(key)) or not isinstance(namespace, str):
        return reference
    return in_namespace(namespace, replace(reference, namespace_key=key))


@lru_cache(maxsize=4096)
def _parts_of(key: str) -> tuple[str, bool, bool]:
    """Return the key's stem in lower case, and whether it ended in "Ref" and in "Name"."""
    plain = re.sub("[-_]", "", key).lower()
    ending = _ENDINGS.search(plain)
    assert ending  # The pattern matches at the end of any text.
    stem = plain[: ending.start()]
    # A plural's "s" cannot be told from the last letter of "class" or "tls".
    stem = plain if ending[0] == "s" else stem
    stem = stem if stem.endswith(("ss", "tls")) else stem.removesuffix("s")
    return stem, ending["ref"] in ("ref", "reference"), bool(ending["name"])


@lru_cache(maxsize=4096)
def _kind_by_word(stem: str) -> Kind | None:
    endings = (kind for ending, kind in _KINDS_BY_ENDING.items() if stem.endswith(ending))
    return next(map(parse_kind, endings), None)
