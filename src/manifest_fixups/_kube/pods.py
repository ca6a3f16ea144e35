"""Where objects keep pod specs, and what those name."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from manifest_fixups._kube.paths import mappings_at
from manifest_fixups._kube.scope_tables import is_built_in

Kind = tuple[str, str]
Mapping = dict[str, Any]

CONTAINER_LISTS = ("initContainers", "containers", "ephemeralContainers")
_CONTROLLERS = ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet")
# The path to the mapping that has the pod's `metadata` and `spec`.
_TEMPLATE_PATHS: dict[Kind, tuple[str, ...]] = {
    ("", "Pod"): (),
    ("", "PodTemplate"): ("template",),
    ("", "ReplicationController"): ("spec", "template"),
    ("batch", "Job"): ("spec", "template"),
    ("batch", "CronJob"): ("spec", "jobTemplate", "spec", "template"),
    **{
        (group, kind): ("spec", "template")
        for group in ("apps", "extensions")
        for kind in _CONTROLLERS
    },
}
# The kind of object, the path from a pod spec to a reference, and its field with the name.
_CONFIG_REFERENCES = (
    ("ConfigMap", ("volumes", "*", "configMap"), "name"),
    ("Secret", ("volumes", "*", "secret"), "secretName"),
    ("ConfigMap", ("volumes", "*", "projected", "sources", "*", "configMap"), "name"),
    ("Secret", ("volumes", "*", "projected", "sources", "*", "secret"), "name"),
    *(
        (kind, (containers, "*", *path), "name")
        for containers in CONTAINER_LISTS
        for kind, path in (
            ("ConfigMap", ("envFrom", "*", "configMapRef")),
            ("Secret", ("envFrom", "*", "secretRef")),
            ("ConfigMap", ("env", "*", "valueFrom", "configMapKeyRef")),
            ("Secret", ("env", "*", "valueFrom", "secretKeyRef")),
        )
    ),
)


def may_hold_pods(kind: Kind) -> bool:
    return kind in _TEMPLATE_PATHS or not is_built_in(*kind)


def pod_specs(kind: Kind, body: Mapping) -> list[Mapping]:
    """In a custom resource, any mapping with a list of containers counts as one."""
    if kind in _TEMPLATE_PATHS:
        return list(mappings_at(body, (*_TEMPLATE_PATHS[kind], "spec")))
    return list(filter(_is_pod_spec, _mappings_in(body))) if may_hold_pods(kind) else []


def pod_templates(kind: Kind, body: Mapping) -> list[Mapping]:
    """A Pod is not a template."""
    if kind in _TEMPLATE_PATHS:
        found = list(mappings_at(body, _TEMPLATE_PATHS[kind]))
    else:
        found = [
            m for m in _mappings_in(body) if may_hold_pods(kind) and _is_pod_spec(m.get("spec"))
        ]
    return [template for template in found if template is not body]


def containers_of(pod: Mapping) -> list[Mapping]:
    return [each for field in CONTAINER_LISTS for each in mappings_at(pod, (field, "*"))]


def image_fields(pod: Mapping) -> list[tuple[Mapping, str]]:
    """Each mapping that names an image, and the key under which it does."""
    fields = [(container, "image") for container in containers_of(pod)]
    fields += [(image, "reference") for image in mappings_at(pod, ("volumes", "*", "image"))]
    return [(holder, key) for holder, key in fields if isinstance(holder.get(key), str)]


def config_used_by(pod: Mapping) -> set[tuple[str, str]]:
    """The kinds and names of the ConfigMaps and Secrets that it mounts or reads."""
    return {
        (kind, str(reference.get(field)))
        for kind, path, field in _CONFIG_REFERENCES
        for reference in mappings_at(pod, path)
    }


def _is_pod_spec(value: Any) -> bool:
    return isinstance(value, dict) and bool(containers_of(value))


def _mappings_in(value: Any) -> Iterator[Mapping]:
    if isinstance(value, dict):
        yield value
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, (dict, list)):
            yield from _mappings_in(item)
