"""Makes a workload roll when its ConfigMaps or Secrets change."""

from __future__ import annotations

import hashlib
import json
from base64 import b64decode
from functools import cache
from typing import Any

from manifest_fixups._kube import pods
from manifest_fixups._kube.names import require_annotation
from manifest_fixups._kube.paths import mapping_at
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups.transforms._target import Target, TargetLike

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
        require_annotation(annotation)
        self._target = Target(target, optional)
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

        for resource in self._target.find(manifest):
            if (
                not pods.may_hold_pods(resource.group_kind)
                or resource.group_kind == _IMMUTABLE_TEMPLATE
            ):
                continue
            with resource.edit() as body:
                for template in pods.pod_templates(resource.group_kind, body):
                    used = sorted(pods.config_used_by(mapping_at(template, "spec")))
                    if keys := [
                        k for each in used if (k := (resource.namespace, *each)) in configs
                    ]:
                        metadata = template["metadata"] = mapping_at(template, "metadata")
                        checksum = {self._annotation: _hash(list(map(digest, keys)))}
                        metadata["annotations"] = {
                            **mapping_at(metadata, "annotations"),
                            **checksum,
                        }


def _content(config: Resource) -> dict[str, Any]:
    """What a pod would see, whichever field it is written in."""
    body = config.read()
    encoded, text = ("data", "stringData") if config.kind == "Secret" else ("binaryData", "data")
    decoded = {key: _decoded(value) for key, value in mapping_at(body, encoded).items()}
    return decoded | {key: "" if v is None else v for key, v in mapping_at(body, text).items()}


def _decoded(value: Any) -> Any:
    try:
        return b64decode((value or "").replace("\n", ""), validate=True).decode(
            errors="surrogateescape"
        )
    except (AttributeError, ValueError):  # a placeholder, as it stands
        return value


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
