"""Makes a workload roll when its ConfigMaps or Secrets change."""

import hashlib
import json
from base64 import b64decode
from functools import cache

from manifest_fixups import JsonObject, JsonValue, Manifest, Resource, Target, TargetLike, kube
from manifest_fixups.transforms._pods import edit_pod_holders

DEFAULT_ANNOTATION = "checksum/manifest-fixups"
_IMMUTABLE_TEMPLATE = ("batch", "Job")


class Checksums:
    """Annotate pod templates with a hash of the ConfigMaps and Secrets in the stream they use."""

    def __init__(
        self,
        target: TargetLike = "all",
        *,
        annotation: str = DEFAULT_ANNOTATION,
        optional: bool = False,
    ) -> None:
        kube.require_annotation(annotation)
        self._target = Target(target, optional=optional)
        self._annotation = annotation

    def __call__(self, manifest: Manifest) -> None:
        configs = {
            (r.namespace, r.kind, r.name): r
            for r in manifest
            if r.group_kind in (("", "ConfigMap"), ("", "Secret"))
        }

        @cache
        def digest(key: tuple[str | None, str, str]) -> str:
            return _hash([key[1:], _content(configs[key])])

        def annotate(resource: Resource, body: JsonObject) -> None:
            for template in kube.pod_templates(body):
                pod = {"apiVersion": "v1", "kind": "Pod", "spec": template.get("spec")}
                used = {(r.kind, r.name) for r in kube.references(pod) if r.is_mounted}
                keys = [(resource.namespace, *each) for each in sorted(used)]
                if digests := [digest(key) for key in keys if key in configs]:
                    metadata = template["metadata"] = kube.mapping_at(template, "metadata")
                    annotations = metadata["annotations"] = kube.mapping_at(metadata, "annotations")
                    annotations[self._annotation] = _hash(digests)

        found = self._target.find(manifest)
        edit_pod_holders((r for r in found if r.group_kind != _IMMUTABLE_TEMPLATE), annotate)


def _content(config: Resource) -> JsonObject:
    """What a pod would see, whichever field it is written in."""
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
