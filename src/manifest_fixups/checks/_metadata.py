"""Rules about names, labels and annotations. They name keys, and never values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from manifest_fixups._kube import label_selectors, names, pods
from manifest_fixups._kube.paths import mapping_at
from manifest_fixups._kube.scope_tables import is_built_in
from manifest_fixups._model.resource import Resource
from manifest_fixups._model.sizes import ANNOTATIONS_LIMIT
from manifest_fixups.checks._survey import Problems, Survey

_DNS_LABEL_KINDS = (("", "Namespace"), ("", "Service"), ("apps", "StatefulSet"))
_LONGEST_NAMES = {("batch", "CronJob"): 52, ("batch", "Job"): 63}
# These take any name that fits in a URL's path.
_FREE_GROUPS = (
    "rbac.authorization.k8s.io",
    "certificates.k8s.io",
    "apiregistration.k8s.io",
    "policy",
)
_FREE_KINDS = ("CSIDriver", "Event", "IPAddress", "LeaseCandidate", "StorageVersion")
_SELECTING_KINDS = (
    "DaemonSet",
    "Deployment",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
    "Job",
)


def invalid_name(survey: Survey) -> Problems:
    for resource in survey.manifest:
        name, namespace = (resource.get("metadata", field) for field in ("name", "namespace"))
        if name in (None, ""):
            if not resource.get("metadata", "generateName"):
                yield resource, "has no name"
        elif not isinstance(name, str):
            yield resource, "its name is not a string"
        elif not names.is_placeholder(name) and (rule := _broken_name_rule(resource)):
            yield resource, f"its name must {rule}"
        if namespace in (None, "") or names.is_placeholder(namespace):
            continue
        if not isinstance(namespace, str):
            yield resource, "its namespace is not a string"
        elif survey.namespace_of(resource) and not names.is_dns_label(namespace):
            yield resource, f"its namespace must have {names.DNS_LABEL_RULE}"


def _broken_name_rule(resource: Resource) -> str | None:
    name, kind = resource.name, resource.group_kind
    if kind in _DNS_LABEL_KINDS:
        return None if names.is_dns_label(name) else f"have {names.DNS_LABEL_RULE}"
    built_in = is_built_in(*kind)
    # OpenShift's aggregated servers have rules of their own.
    if (
        kind[0] in _FREE_GROUPS
        or (built_in and kind[1] in _FREE_KINDS)
        or kind[0].endswith(".openshift.io")
    ):
        return (
            "not be '.' or '..', or hold '/' or '%'"
            if name in (".", "..") or {*name} & {*"/%"}
            else None
        )
    longest = _LONGEST_NAMES.get(kind, 253)
    if len(name) > longest or not names.is_dns_subdomain(name):
        return f"be a DNS name of at most {longest} lower-case letters, digits, '-' and '.'"
    return None


def invalid_label(survey: Survey) -> Problems:
    for resource in survey.manifest:
        for place, labels in _mappings(resource, "labels"):
            for problem in _problems(labels, is_label=True):
                yield resource, f"{place}: {problem}"


def invalid_annotation(survey: Survey) -> Problems:
    for resource in survey.manifest:
        for place, mapping in _mappings(resource, "annotations"):
            for problem in _problems(mapping, is_label=False):
                yield resource, f"{place}: {problem}"
        if sum(len((k + v).encode()) for k, v in resource.annotations.items()) > ANNOTATIONS_LIMIT:
            yield resource, f"its annotations are larger than {ANNOTATIONS_LIMIT} bytes"


def _mappings(resource: Resource, field: str) -> Iterator[tuple[str, Any]]:
    yield field, resource.get("metadata", field)
    kind = resource.group_kind
    if pods.may_hold_pods(kind) and is_built_in(*kind):
        for template in pods.pod_templates(kind, resource.read()):
            yield f"pod {field}", mapping_at(template, "metadata").get(field)


def _problems(mapping: Any, is_label: bool) -> Iterator[str]:
    if not isinstance(mapping, dict):
        if mapping is not None and not names.is_placeholder(mapping):
            yield "not a mapping"
        return
    for key, value in mapping.items():
        if not names.is_key(key if is_label else key.lower()):
            yield f"the key {key!r} must have {names.KEY_RULE}"
        elif not isinstance(value, (str, type(None))):
            yield f"the value of {key} is not a string, so it needs quotes"
        elif (
            is_label and value and not (names.is_label_value(value) or names.is_placeholder(value))
        ):
            yield f"the value of {key} must have {names.LABEL_RULE}"


def selector_mismatch(survey: Survey) -> Problems:
    for resource in survey.manifest:
        if (
            resource.group not in ("", "apps", "batch", "extensions")
            or resource.kind not in _SELECTING_KINDS
        ):
            continue
        spec = resource.get("spec")
        selector = mapping_at(spec).get("selector")
        labels = mapping_at(spec, "template", "metadata").get("labels") or {}
        if names.is_placeholder(repr([selector, labels])) or not mapping_at(spec, "template"):
            continue
        if not selector and resource.api_version == "apps/v1":
            yield resource, "has no selector"
        strings = {key: value or "" for key, value in mapping_at(labels).items()}
        for requirement in label_selectors.from_object(selector):
            if not requirement.holds(strings):
                yield resource, f"its selector does not match its pod template in {requirement.key}"
