"""Changes container images, one by one or a registry at a time."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from manifest_fixups import (
    ConfigError,
    JsonObject,
    Manifest,
    Resource,
    SelectionError,
    Target,
    TargetLike,
    kube,
)
from manifest_fixups.options import as_tuple
from manifest_fixups.transforms._pods import edit_pod_holders


@dataclass(frozen=True)
class Image:
    """As in kustomize: a new tag drops the old digest, and a new digest the old tag."""

    name: str
    new_name: str | None = None
    new_tag: str | None = None
    digest: str | None = None

    def __post_init__(self) -> None:
        for name in filter(None, (self.name, self.new_name)):
            if kube.ImageName.parse(name).name != name or re.search(r"\s", name):
                raise ConfigError(f"{name!r} must be an image name without a tag or digest")
        if self.new_tag and not (
            re.fullmatch(r"\w[\w.-]{0,127}", self.new_tag) or kube.is_placeholder(self.new_tag)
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
        self._mirrors = {
            kube.registry_prefix(old): new.strip("/") + "/"
            for old, new in (registries or {}).items()
        }
        for source in self._mirrors.keys() & map(kube.registry_prefix, self._mirrors.values()):
            raise ConfigError(f"{source[:-1]} is both a registry to replace and a mirror")
        if not self._images and not self._mirrors:
            raise ConfigError("nothing to do: give images or registries")
        self._paths = {
            kind: list(map(kube.pointer_steps, as_tuple(each)))
            for kind, each in (paths or {}).items()
        }
        self._target = Target(target, optional=optional)
        self._optional = optional
        self._rules = {self._key(image.name): image for image in self._images}
        if len(self._rules) != len(self._images):
            raise ConfigError("an image is listed twice")
        for image in self._images:
            list(self._rules_for(image.name))  # refuses a circle of renames

    def __call__(self, manifest: Manifest) -> None:
        seen: dict[str, str] = {}  # each image name, and an object that has it

        def rewrite(resource: Resource, body: JsonObject) -> None:
            listed = [
                kube.ImageField(path, image)
                for pattern in self._paths.get(resource.kind, ())
                for path, image in kube.values_at(body, pattern)
                if isinstance(image, str)
            ]
            for field in (*kube.image_fields(body), *listed):
                seen.setdefault(kube.ImageName.parse(field.image).name, str(resource))
                field.set(body, self._rewritten(field.image))

        found = self._target.find(manifest)
        edit_pod_holders((r for r in found if r.kind not in self._paths), rewrite)
        for resource in (r for r in found if r.kind in self._paths):
            with resource.edit() as body:
                rewrite(resource, body)
        if not self._optional:
            self._require_matches(seen)
            prefixes = (*self._mirrors, *map(kube.registry_prefix, self._mirrors.values()))
            if (
                seen
                and prefixes
                and not any(kube.ImageName(name).full_name.startswith(prefixes) for name in seen)
            ):
                manifest.warn("no image is from any of the registries")

    def _rewritten(self, text: str) -> str:
        if not text or text.startswith("<"):  # A placeholder may bring its own registry.
            return text
        tail = ""
        if kube.is_placeholder(text):  # as the tag, which is all that can be left for later
            text, colon, tag = text.partition(":<")
            if kube.is_placeholder(text):
                return text + colon + tag
            tail = "<" + tag
        image = (
            replace(kube.ImageName.parse(text), tag=tail) if tail else kube.ImageName.parse(text)
        )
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
        full = kube.ImageName(name).full_name
        prefix = max((p for p in self._mirrors if full.startswith(p)), key=len, default="")
        mirror = max(
            (m for m in map(kube.registry_prefix, self._mirrors.values()) if full.startswith(m)),
            key=len,
            default="",
        )
        return self._mirrors[prefix] + full[len(prefix) :] if len(prefix) > len(mirror) else name

    def _key(self, name: str) -> str:
        """The same for every spelling of an image, before and after mirroring."""
        return kube.ImageName(self._mirrored(name)).full_name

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
