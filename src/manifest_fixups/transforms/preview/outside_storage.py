"""Finds the storage outside its namespaces to which a preview could write."""

import re
from collections.abc import Collection, Iterator

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, dig
from manifest_fixups._model import Resource
from manifest_fixups.kube._addresses import Host, hosts_in
from manifest_fixups.kube._pods.finding import containers_of
from manifest_fixups.kube._pods.texts import Text, texts_of
from manifest_fixups.transforms._moving.questions import Question

_KEY = "previewShare"
# These are made for the pod, come from its own namespace, or cannot be written to.
_OWN_VOLUMES = (
    *("name", "configMap", "secret", "projected", "downwardAPI", "emptyDir", "ephemeral"),
    *("persistentVolumeClaim", "image", "gitRepo"),
)
_BUCKET_URL = re.compile(r"(?<![\w-])(?:s3a?|gc?s|azure|azblob|abfss?|wasbs?)://\w")
_STORES = (
    r"postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|rediss?|valkey|amqps?|rabbitmq|kafka|nats"
    r"|clickhouse|cassandra|sqlserver|mssql|oracle|elasticsearch|opensearch"
)
_AFTER_STORE_SCHEME = re.compile(
    rf"(?:{_STORES}|jdbc:\w+)(?:\+\w+)?://(?:[^/\s]*@)?(?:[\w.:-]+,)*$", re.IGNORECASE
)
_STORE_SETTING = re.compile(
    rf"(?:^db|^pg|database|datasource|{_STORES})[a-z]*(?:host|hostname|addr|address|server|broker"
    r"|endpoint|url|uri|dsn)s?$"
)


def outside_storage(
    resource: Resource, body: JsonObject, own_namespaces: Collection[str]
) -> Iterator[Question]:
    """Yield each volume, bucket, database and fixed address of `body` that the original has too."""
    for pod in kube.pod_spec_paths(body):
        for path, volume in kube.values_at(dig(body, pod), ("volumes", "*"), pod):
            if _is_writable_outside(kube.mapping_at(volume), dig(body, pod)):
                yield Question(resource, path, "is a writable volume of the original's", _KEY)
    for text in texts_of(body):
        if reason := _shared_by(text, resource, own_namespaces):
            yield Question.about(resource, text, reason, _KEY)


def _is_writable_outside(volume: JsonObject, pod: JsonObject) -> bool:
    sources = [kube.mapping_at(value) for key, value in volume.items() if key not in _OWN_VOLUMES]
    if all(source.get("readOnly") is True for source in sources):
        return False
    return any(
        mount.get("name") == volume.get("name") and mount.get("readOnly") is not True
        for container in containers_of(pod)
        for key in ("volumeMounts", "volumeDevices")
        for mount in kube.mappings_at(container, (key, "*"))
    )


def _shared_by(text: Text, resource: Resource, own_namespaces: Collection[str]) -> str | None:
    """Return words for what a string shares with the original, if it shares anything."""
    is_bucket_name = text.plain_name.endswith(("bucket", "bucketname")) and text.value.strip()
    if is_bucket_name or _BUCKET_URL.search(text.value):
        return "names the original's bucket"
    if text.name == "cloud.google.com/neg" and '"name"' in text.value:
        return "names the original's endpoint group"
    if resource.kind in ("Endpoints", "EndpointSlice") and text.name in ("ip", "addresses"):
        return "leads to a server of the original's"
    is_alias = text.path == ("spec", "externalName")
    if not (is_alias or "://" in text.value or _STORE_SETTING.search(text.plain_name)):
        return None
    for host in (host for host in hosts_in(text) if "." in host.name):
        if (is_alias or _is_store(host)) and not _is_own(host, own_namespaces):
            return (
                "leads to a server of the original's" if is_alias else "is the original's database"
            )
    return None


def _is_store(host: Host) -> bool:
    before = host.text.value[max(0, host.start - 300) : host.start]
    is_login = re.match(r"[^/\s]*@", host.text.value[host.end :])
    is_so_named = _STORE_SETTING.search(host.text.plain_name) and host.is_certain()
    return bool(_AFTER_STORE_SCHEME.search(before) or is_so_named) and not is_login


def _is_own(host: Host, own_namespaces: Collection[str]) -> bool:
    """Say whether a dotted name is loopback, or an address in one of the preview's namespaces."""
    return host.name.startswith(("127.", "0.0.0.0")) or any(
        address.namespace in ("", *own_namespaces) or "$" in address.namespace
        for address in host.addresses()
    )
