"""Makes a workload roll when its ConfigMaps or Secrets change."""

import hashlib
import json
import re
from base64 import b64decode
from collections.abc import Callable
from functools import cache

from manifest_fixups import kube
from manifest_fixups._data import JsonObject, JsonValue
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups.transforms._pods import edit_pod_holders

DEFAULT_ANNOTATION = "checksum/manifest-fixups"
_IMMUTABLE_TEMPLATE = ("batch", "Job")


class Checksums:
    """Annotate pod templates with a hash of the ConfigMaps and Secrets that they use.

    The pods then restart when one of those changes. Jobs are left out, since their template is
    immutable.

    Args:
        target: The objects that it is aimed at.
        annotation: The key for the hash.
        exclude: Objects to leave out of the target.
        optional: The target may match nothing.
    """

    def __init__(
        self,
        target: TargetLike = "all",
        *,
        annotation: str = DEFAULT_ANNOTATION,
        optional: bool = False,
        exclude: TargetLike | None = None,
    ) -> None:
        kube.require_annotation(annotation)
        self._target = Target(target, exclude=exclude, optional=optional)
        self._annotation = annotation

    def __call__(self, manifest: Manifest) -> None:
        checksum_of = _checksums_in(manifest)

        def annotate(resource: Resource, body: JsonObject) -> None:
            for template in kube.pod_templates(body):
                if checksum := checksum_of(resource, template):
                    metadata = template["metadata"] = kube.mapping_at(template, "metadata")
                    annotations = metadata["annotations"] = kube.mapping_at(metadata, "annotations")
                    annotations[self._annotation] = checksum

        found = self._target.find(manifest)
        edit_pod_holders((r for r in found if r.group_kind != _IMMUTABLE_TEMPLATE), annotate)

    def _refresh(self, manifest: Manifest) -> None:
        """Bring the checksums up to date after later steps, which may change what they cover."""
        _refresh(manifest, {self._annotation})


def refresh_checksums(before: Manifest, after: Manifest) -> None:
    """Bring the checksums in `after` up to date, once a filter has filled in secret values.

    One under a key of the user's choice is known by having been right in `before`.
    """
    was, keys = _checksums_in(before), {DEFAULT_ANNOTATION}

    def find_keys(resource: Resource, body: JsonObject) -> None:
        for template in kube.pod_templates(body):
            annotations, checksum = (
                kube.mapping_at(template, "metadata", "annotations"),
                was(resource, template),
            )
            keys.update(key for key, value in annotations.items() if checksum and value == checksum)

    edit_pod_holders(filter(_may_have_a_checksum, before), find_keys)
    _refresh(after, keys)


def _refresh(manifest: Manifest, keys: set[str]) -> None:
    now = _checksums_in(manifest)

    def refresh(resource: Resource, body: JsonObject) -> None:
        for template in kube.pod_templates(body):
            annotations = kube.mapping_at(template, "metadata", "annotations")
            for key in keys & annotations.keys():
                annotations[key] = now(resource, template) or annotations[key]

    edit_pod_holders(filter(_may_have_a_checksum, manifest), refresh)


def _may_have_a_checksum(resource: Resource) -> bool:
    return bool(re.search("[0-9a-f]{64}", resource.text))


def _checksums_in(manifest: Manifest) -> Callable[[Resource, JsonObject], str | None]:
    """Return a function that gives the checksum of what a pod template uses in the stream."""
    kinds = (("", "ConfigMap"), ("", "Secret"))
    configs = {(r.namespace, r.kind, r.name): r for r in manifest if r.group_kind in kinds}

    @cache
    def digest(key: tuple[str | None, str, str]) -> str:
        return _hash([key[1:], _content(configs[key])])

    def checksum_of(resource: Resource, template: JsonObject) -> str | None:
        pod = {"apiVersion": "v1", "kind": "Pod", "spec": template.get("spec")}
        used = {
            (reference.kind, reference.name)
            for reference in kube.references(pod)
            if reference.is_mounted
        }
        keys = [(resource.namespace, *key) for key in sorted(used)]
        digests = [digest(key) for key in keys if key in configs]
        return _hash(digests) if digests else None

    return checksum_of


def _content(config: Resource) -> JsonObject:
    """Return the data of a ConfigMap or a Secret as a pod sees it, from whichever field."""
    body = config.read()
    encoded, text = ("data", "stringData") if config.kind == "Secret" else ("binaryData", "data")
    decoded = {key: _decoded(value) for key, value in kube.mapping_at(body, encoded).items()}
    return decoded | {key: "" if v is None else v for key, v in kube.mapping_at(body, text).items()}


def _decoded(value: JsonValue) -> JsonValue:
    try:
        return b64decode((value or "").replace("\n", ""), validate=True).decode(
            errors="surrogateescape"
        )
    except (AttributeError, ValueError):  # A placeholder is hashed as it is written.
        return value


def _hash(value: JsonValue) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
