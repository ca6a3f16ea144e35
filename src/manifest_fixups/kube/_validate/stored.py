"""An object as the API server stores it, once it has been created or updated."""

import re

from manifest_fixups._data import JsonObject, JsonPath, JsonValue, copy, dig, mapping_at
from manifest_fixups.kube._api.kinds import group_kind, is_built_in
from manifest_fixups.kube._api.secrets import secret_as_stored
from manifest_fixups.kube._cluster import DEFAULT_CLUSTER, Cluster
from manifest_fixups.kube._pods.finding import containers_of
from manifest_fixups.kube._schema.schema import ANYTHING, Schema
from manifest_fixups.kube._schema.schemas import nearest_schema, schema_in, with_header
from manifest_fixups.kube._validate.built_in_schema import check_shape
from manifest_fixups.kube._validate.defaults import with_server_defaults
from manifest_fixups.kube._validate.field import Problem, unknown_field

EMBEDS = "x-kubernetes-embedded-resource"
_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
# Only the cluster knows what these fields hold by the time that a policy sees them.
_UNKNOWN_IN_ALL = r"uid|creationTimestamp|managedFields|generation|userInfo|options|dryRun"
_UNKNOWN_IN_KINDS = {
    "Pod": "tolerations|priority|sources",
    "Service": "clusterIPs?|ipFamil\\w+|nodePort|healthCheckNodePort",
    "Job": "selector|template.metadata",
    "PersistentVolumeClaim": "finalizers",
}


def as_stored(
    body: JsonObject, crd: JsonObject | None = None, cluster: Cluster = DEFAULT_CLUSTER
) -> JsonObject:
    """Return an object as the server stores it, without what only a cluster can assign.

    It has its defaults, and lacks the fields that the server drops.
    """
    api_version, kind = str(body.get("apiVersion")), str(body.get("kind"))
    if keywords := schema_in(crd, api_version):
        stored: JsonObject = with_defaults(body, Schema(keywords), (), [])
        return stored
    schema = cluster.schemas.schema_of_kind(api_version, kind)
    if not (schema or is_built_in(*group_kind(body))):
        return dict(body)
    return with_server_defaults(secret_as_stored(dict(body)), schema or nearest_schema(body))


def with_defaults(
    value: JsonValue, schema: Schema, path: JsonPath, found: list[Problem]
) -> JsonValue:
    """Return a custom resource with its CRD's defaults, and without unknown fields or nulls.

    Each problem is added to `found`.
    """
    if schema is ANYTHING:
        return value
    if isinstance(value, list) and schema.type in ("array", "any"):
        return [
            with_defaults(_or_default(item, schema.items), schema.items, (*path, index), found)
            for index, item in enumerate(value)
        ]
    if not isinstance(value, dict) or schema.type not in ("object", "any"):
        return value
    if not path or schema.keywords.get(EMBEDS):
        schema = with_header(schema)
    defaults = {key: schema.child(key).default for key in schema.properties}
    defaults = {key: default for key, default in defaults.items() if default is not None}
    stored = {}
    for key, given in (defaults | value).items():
        child = schema.child(key)
        item = _or_default(given, child)
        if not child.exists:
            found.append(unknown_field((*path, key), schema.properties))
        elif child.is_built_in:
            check_shape(item, child, (*path, key), found)
            stored[key] = {} if item is None and key == "metadata" else item
        elif item is not None or child.keywords.get("nullable"):
            stored[key] = with_defaults(item, child, (*path, key), found)
        elif child.type != "any" and path[:1] != ("status",):
            found.append(Problem((*path, key), "is null, which server-side apply refuses", "null"))
    return stored


def _or_default(value: JsonValue, schema: Schema) -> JsonValue:
    return schema.default if value is None and not schema.keywords.get("nullable") else value


def without_fields(body: JsonObject, paths: list[JsonPath]) -> JsonObject:
    """Return an object without the fields at these `paths`, and leave the given one as it is."""
    rest: JsonObject = copy(body) if paths else body
    for path in paths:
        mapping_at(dig(rest, path[:-1])).pop(str(path[-1]), None)
    return rest


def as_updated(old: JsonObject, new: JsonObject, method: str, cluster: Cluster) -> JsonObject:
    """Return what the server holds after an update from `old` to `new` by this `method`.

    An apply removes only what the last apply had, so what the server filled in stays.
    """
    if method != "replace":
        new = _with_leftovers(as_stored(old, None, cluster), old, new, nearest_schema(new), method)
    return as_stored(new, None, cluster)


def _with_leftovers(
    live: JsonValue, old: JsonValue, new: JsonValue, schema: Schema, method: str
) -> JsonValue:
    if not (isinstance(live, dict) and isinstance(new, dict)):
        return new
    given = mapping_at(old)
    # A patch clears the other members of a union, which a server-side apply knows nothing of.
    is_cleared = "retainKeys" in schema.patch_strategy and method != "server-side"
    merged = {} if is_cleared else {key: value for key, value in live.items() if key not in given}
    for key, value in new.items():
        held, before, child = live.get(key), given.get(key), schema.child(key)
        if value is not None or method != "server-side":
            merged[key] = _with_leftovers(held, before, value, child, method)
        # To a patch a null means "delete". Server-side apply takes it for an empty mapping.
        elif leftovers := _with_leftovers(held, before, {}, child, method):
            merged[key] = leftovers
    return merged


def as_admitted(
    body: JsonObject, crd: JsonObject | None, namespace: str | None, cluster: Cluster
) -> JsonObject:
    """Return an object as an admission policy sees it: as stored, and in its `namespace`."""
    admitted = as_stored(body, crd, cluster)
    if group_kind(body) == ("", "Pod"):
        _add_service_account(mapping_at(admitted, "spec"))
    metadata = mapping_at(admitted, "metadata") | {"namespace": namespace}
    return admitted | {"metadata": {key: value for key, value in metadata.items() if value}}


def reads_the_unknown(expression: str, body: JsonObject) -> bool:
    """Say whether `expression` names a field that the cluster sets in objects such as `body`."""
    kind = str(body.get("kind"))
    words = [_UNKNOWN_IN_ALL, "status", _UNKNOWN_IN_KINDS.get(kind, "")]
    if kind == "PersistentVolumeClaim" and "storageClassName" not in mapping_at(body, "spec"):
        words.append("storageClassName")
    if kind == "Ingress" and "ingressClassName" not in mapping_at(body, "spec"):
        words.append("ingressClassName")
    if kind == "Pod" and mapping_at(body, "spec").get("automountServiceAccountToken") is None:
        words += ["projected", "volumeMounts"]  # Its account may switch the token off.
    return bool(re.search(rf"[.?](?:{'|'.join(filter(None, words))})\b", expression))


def _add_service_account(spec: JsonObject) -> None:
    account = spec.get("serviceAccountName") or "default"
    spec["serviceAccountName"] = spec["serviceAccount"] = account
    if spec.get("automountServiceAccountToken") is False:
        return
    name = "kube-api-access-xxxxx"
    if isinstance(spec.setdefault("volumes", []), list):
        spec["volumes"].append({"name": name, "projected": {"defaultMode": 0o644}})
    for container in containers_of(spec):
        if isinstance(mounts := container.setdefault("volumeMounts", []), list):
            mounts.append({"name": name, "mountPath": _TOKEN_PATH, "readOnly": True})
