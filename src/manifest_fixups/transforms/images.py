"""Changes container images, one by one or a registry at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from manifest_fixups._errors import ConfigError, SelectionError, as_tuple
from manifest_fixups._kube import pods
from manifest_fixups._kube.image_names import Reference, full_name, full_prefix, is_registry
from manifest_fixups._kube.names import is_placeholder
from manifest_fixups._kube.paths import mappings_at, pointer_steps
from manifest_fixups._model.manifest import Manifest
from manifest_fixups._model.resource import Resource
from manifest_fixups.transforms._target import Target, TargetLike


@dataclass(frozen=True)
class Image:
    """As in kustomize: a new tag drops the old digest, and a new digest the old tag."""

    name: str
    new_name: str | None = None
    new_tag: str | None = None
    digest: str | None = None

    def __post_init__(self) -> None:
        for name in filter(None, (self.name, self.new_name)):
            if Reference.parse(name).name != name or re.search(r"\s", name):
                raise ConfigError(f"{name!r} must be an image name without a tag or digest")
        if self.new_tag and not (
            re.fullmatch(r"\w[\w.-]{0,127}", self.new_tag) or is_placeholder(self.new_tag)
        ):
            raise ConfigError(f"{self.new_tag!r} is no valid tag")
        if self.digest and not re.fullmatch(r"[a-z0-9+._-]+:[\w=-]+", self.digest):
            raise ConfigError(f"{self.digest!r} is no digest such as sha256:...")
        if not (self.name and (self.new_name or self.new_tag or self.digest)):
            raise ConfigError("an image needs a name, and a new name, a new tag or a digest")


class Images:
    """Rewrite images in every pod spec, those inside custom resources too.

    `registries` maps a registry, or a path in one, to its mirror, and applies after `images`.
    `paths` maps a kind to further places such as "/spec/image", with * for every list item.
    An Image that matches nothing is an error, unless `optional`.
    """

    def __init__(
        self,
        images: Iterable[Image] = (),
        *,
        registries: Mapping[str, str] | None = None,
        paths: Mapping[str, Iterable[str]] | None = None,
        target: TargetLike = "all",
        optional: bool = False,
    ) -> None:
        self._images = list(images)
        for prefix in (each for pair in (registries or {}).items() for each in pair):
            if "://" in prefix or not is_registry(prefix.partition("/")[0]):
                raise ConfigError(
                    f"{prefix!r} is no registry such as docker.io or mirror.example/hub"
                )
        self._mirrors = {
            full_prefix(old): new.strip("/") + "/" for old, new in (registries or {}).items()
        }
        for source in self._mirrors.keys() & map(full_prefix, self._mirrors.values()):
            raise ConfigError(f"{source[:-1]} is both a registry to replace and a mirror")
        if not self._images and not self._mirrors:
            raise ConfigError("nothing to do: give images or registries")
        self._paths = {
            kind: list(map(pointer_steps, as_tuple(each))) for kind, each in (paths or {}).items()
        }
        self._target = Target(target, optional)
        self._optional = optional
        self._rules = {self._key(image.name): image for image in self._images}
        if len(self._rules) != len(self._images):
            raise ConfigError("an image is listed twice")
        for image in self._images:
            list(self._rules_for(image.name))  # refuses a circle of renames

    def __call__(self, manifest: Manifest) -> None:
        seen: dict[str, str] = {}  # each image name, and an object that has it
        for resource in self._target.find(manifest):
            may_have_images = pods.may_hold_pods(resource.group_kind) and re.search(
                r"image|\\", resource.text
            )
            if may_have_images or resource.kind in self._paths:
                with resource.edit() as body:
                    for holder, key in self._image_fields(resource, body):
                        seen.setdefault(Reference.parse(holder[key]).name, str(resource))
                        holder[key] = self._rewritten(holder[key])
        if not self._optional:
            self._require_matches(seen)
            prefixes = (*self._mirrors, *map(full_prefix, self._mirrors.values()))
            if seen and prefixes and not any(full_name(name).startswith(prefixes) for name in seen):
                manifest.warn("no image is from any of the registries")

    def _image_fields(self, resource: Resource, body: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
        for pod in pods.pod_specs(resource.group_kind, body):
            yield from pods.image_fields(pod)
        for *parents, last in self._paths.get(resource.kind, ()):
            is_list = last == "*" and parents
            for holder in mappings_at(body, parents[:-1] if is_list else parents):
                if is_list and isinstance(items := holder.get(parents[-1]), list):
                    yield from ((items, i) for i, item in enumerate(items) if isinstance(item, str))
                elif isinstance(holder.get(last), str):
                    yield holder, last

    def _rewritten(self, text: str) -> str:
        if not text or text.startswith("<"):  # a placeholder may yet bring its own registry
            return text
        tail = ""
        if is_placeholder(text):  # as the tag, which is all that can be left for later
            text, colon, tag = text.partition(":<")
            if is_placeholder(text):
                return text + colon + tag
            tail = "<" + tag
        image = replace(Reference.parse(text), tag=tail) if tail else Reference.parse(text)
        for rule in self._rules_for(image.name):
            image = replace(image, name=rule.new_name or image.name)
            if rule.new_tag or rule.digest:
                image = replace(image, tag=rule.new_tag or "", digest=rule.digest or "")
        return str(replace(image, name=self._mirrored(image.name)))

    def _rules_for(self, name: str) -> Iterator[Image]:
        """Renames are followed to their end, so that a second run has nothing left to do."""
        visited = set()
        while rule := self._rules.get(key := self._key(name)):
            if key in visited:
                raise ConfigError(f"the renames of {rule.name} go in a circle")
            visited.add(key)
            yield rule
            name = rule.new_name or name
            if self._key(name) == key:
                return

    def _mirrored(self, name: str) -> str:
        full = full_name(name)
        prefix = max((p for p in self._mirrors if full.startswith(p)), key=len, default="")
        mirror = max(
            (m for m in map(full_prefix, self._mirrors.values()) if full.startswith(m)),
            key=len,
            default="",
        )
        return self._mirrors[prefix] + full[len(prefix) :] if len(prefix) > len(mirror) else name

    def _key(self, name: str) -> str:
        """The same for every spelling of an image, before and after mirroring."""
        return full_name(self._mirrored(name))

    def _require_matches(self, seen: dict[str, str]) -> None:
        from difflib import get_close_matches

        keys = set(map(self._key, seen))
        for image in self._images:
            spellings = [image.name, *(rule.new_name for rule in self._rules_for(image.name))]
            if not keys & {self._key(name) for name in spellings if name}:
                near = ", ".join(
                    seen[name] for name in get_close_matches(image.name, seen, cutoff=0.5)
                )
                problem = (
                    f"no container has the image {image.name}"
                    + f"; a similar one is in {near}" * bool(near)
                )
                raise SelectionError(f"{problem}; set optional: true if that is expected")
