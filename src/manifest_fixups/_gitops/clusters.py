"""The clusters that Argo CD knows, from its cluster Secrets."""

import base64
from collections.abc import Iterable, Sequence

from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import IN_CLUSTER, normalized, text_at
from manifest_fixups._model import Resource
from manifest_fixups.kube import selector_requirements
from manifest_fixups.kube._api.label_selectors import all_hold

SECRET_TYPE = "argocd.argoproj.io/secret-type"
_OWN: JsonObject = {
    "name": "in-cluster",
    "nameNormalized": "in-cluster",
    "server": IN_CLUSTER,
    "project": "",
}


def is_a_cluster(resource: Resource) -> bool:
    return resource.kind == "Secret" and resource.labels.get(SECRET_TYPE) == "cluster"


def clusters_in(resources: Iterable[Resource]) -> list[JsonObject]:
    """Return the clusters generator's parameters for each cluster Secret, without credentials."""
    found = {}
    for resource in resources:
        if is_a_cluster(resource):
            body = resource.read()
            cluster = {key: _field(body, key) for key in ("name", "server", "project")}
            metadata = {"labels": dict(resource.labels), "annotations": dict(resource.annotations)}
            name = normalized(cluster["name"])
            found[resource.name] = {**cluster, "nameNormalized": name, "metadata": metadata}
    return [found[name] for name in sorted(found)]


def chosen_clusters(generator: JsonObject, known: Sequence[JsonObject]) -> list[JsonObject]:
    """Return the clusters that a generator selects.

    Argo CD's own cluster needs no Secret, but without one no selector finds it.
    """
    asked = selector_requirements(generator.get("selector"))
    chosen = [cluster for cluster in known if all_hold(asked, cluster["metadata"]["labels"])]
    has_own = any(cluster["server"] == IN_CLUSTER for cluster in known)
    return chosen if asked or has_own else [*chosen, _OWN]


def server_of(destination: JsonObject, known: Sequence[JsonObject]) -> str:
    """Return the address of a destination's cluster, whether that is given by name or address."""
    name = text_at(destination, "name")
    servers = (cluster["server"] for cluster in (*known, _OWN) if cluster["name"] == name)
    return str(text_at(destination, "server") or next(servers, name)).rstrip("/")


def name_of(destination: JsonObject, known: Sequence[JsonObject]) -> str:
    """Return the name of a destination's cluster, or nothing if that is not known."""
    server = text_at(destination, "server").rstrip("/")
    names = (cluster["name"] for cluster in (*known, _OWN) if cluster["server"] == server)
    return str(text_at(destination, "name") or next(names, ""))


def is_known(destination: JsonObject, known: Sequence[JsonObject]) -> bool:
    """Say whether a destination is Argo CD's own cluster, or one of the `known` ones."""
    key = "server" if destination.get("server") else "name"
    wanted = text_at(destination, key).rstrip("/")
    return any(cluster[key].rstrip("/") == wanted for cluster in (*known, _OWN))


def _field(secret: JsonObject, key: str) -> str:
    try:
        decoded = base64.b64decode(text_at(secret, "data", key)).decode()
    except ValueError:
        raise ConfigError(f"data.{key} of a cluster Secret is no text in base64") from None
    return text_at(secret, "stringData", key) or decoded
