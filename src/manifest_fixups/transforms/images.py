"""Changes container images, one by one or a registry at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError, SelectionError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._model.target import Target, TargetLike
from manifest_fixups._typos import meant_by, nearest
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube._pods.image_lookalikes import image_mentions, may_mention_images
from manifest_fixups.kube._pods.texts import has_encoded_texts
from manifest_fixups.options import as_tuple
from manifest_fixups.transforms._moving.mentions import Mentions, RunMentions
from manifest_fixups.transforms._moving.questions import Question, refuse_undecided


class Mirrors:
    def __init__(self, registries: Mapping[str, str]) -> None:
        self._mirrors = {
            kube.registry_prefix(old): new.strip("/") + "/" for old, new in registries.items()
        }
        self._own = [kube.registry_prefix(new) for new in registries.values()]
        if both := self._mirrors.keys() & self._own:
            raise ConfigError(f"{min(both)[:-1]} is both a registry to replace and a mirror")
        self._hosts = sorted({prefix.partition("/")[0] + "/" for prefix in self._mirrors})
        own_hosts = (prefix.partition("/")[0] + "/" for prefix in self._own)
        self._signs = {host.rstrip("/") for host in (*self._hosts, *own_hosts)}

    def __bool__(self) -> bool:
        return bool(self._mirrors)

    def mirrored(self, name: str) -> str:
        """Return an image's name in its mirror, by the longest prefix. Any other name stays."""
        image = kube.ImageName(name)
        full = image.full_name + "/"  # A key may be the whole name.
        prefix = max((p for p in self._mirrors if full.startswith(p)), key=len, default="")
        mirror = max((m for m in self._own if full.startswith(m)), key=len, default="")
        if len(prefix) > len(mirror) and image.is_complete:
            new = (self._mirrors[prefix] + full[len(prefix) :]).rstrip("/")
            return new if "/" in new else f"{new}/{name.rpartition('/')[2]}"
        return name

    def concerns(self, name: str) -> bool:
        return f"{kube.ImageName(name).full_name}/".startswith((*self._mirrors, *self._own))

    def may_concern(self, text: str) -> bool:
        """Return False only if no image in the document `text` is of a registry or a mirror.

        An image on Docker Hub needs no host.
        """
        return "docker.io" in self._signs or may_mention(text, self._signs)

    def rewrite_mentions(
        self, resource: Resource, body: JsonObject, done: list[kube.ImageField], mentions: Mentions
    ) -> list[Question]:
        """Mirror the images outside the fields that are `done`, and return those in doubt."""
        questions = []
        for text, found in groupby(list(image_mentions(body, done)), lambda mention: mention.text):
            reason = "may name an image of a mirrored registry"
            question = Question.about(resource, text, reason, "keepMentions")
            edits = []
            for mention in found:
                new = self.mirrored(mention.image.name)
                if new == mention.image.name or question.is_listed(mentions.keep):
                    continue
                decision = "update" if mention.certain else question.decision(mentions)
                if decision == "update" and new.endswith(mention.rest) and text.sort != "binary":
                    edits.append((mention.start, mention.end, new.removesuffix(mention.rest)))
                elif decision != "keep":
                    questions.append(question)
            if edits:
                text.set(body, text.replaced(edits).value)
        return questions

    def may_be_mentioned(self, resource: Resource) -> bool:
        """Say whether an object without pods is worth reading for the images of the registries."""
        # A CRD's descriptions are full of examples, and reading one is slow.
        if not self or resource.group_kind == kube.CRD:
            return False
        if has_encoded_texts(resource.group_kind):
            return True
        return may_mention(resource.text, self._hosts) or may_mention_images(resource.text)


@dataclass(frozen=True)
class Image:
    """Give the image `name` a `new_name`, a `new_tag` or a `digest`.

    As in kustomize, a new tag drops the old digest, and a new digest drops the old tag.
    """

    name: str
    new_name: str | None = None
    new_tag: str | None = None
    digest: str | None = None

    def __post_init__(self) -> None:
        for name in filter(None, (self.name, self.new_name)):
            if kube.ImageName.parse(name).name != name or re.search(r"\s", name):
                raise ConfigError(f"{name!r} must be an image name without a tag or digest")
        tag = self.new_tag
        if tag and not (re.fullmatch(r"\w[\w.-]{0,127}", tag) or kube.is_placeholder(tag)):
            raise ConfigError(f"{tag!r} is no valid tag")
        if self.digest and not re.fullmatch(r"[a-z0-9+._-]+:[\w=-]+", self.digest):
            raise ConfigError(f"{self.digest!r} is no digest such as sha256:...")
        if not (self.name and (self.new_name or self.new_tag or self.digest)):
            raise ConfigError("an image needs a name, and a new name, a new tag or a digest")


class Images:
    """Rewrite images, wherever `kube.image_fields` finds one. A mirror also applies in other text.

    Args:
        images: Entries that apply in turn, as in kustomize.
        registries: The mirror of each registry, or of a path in one. It applies after the entries.
        paths: By kind, further places such as "/spec/image", with * for every list item.
        target: The objects that it is aimed at.
        exclude: Objects to leave out of the target.
        optional: The target, or an entry, may match nothing.
        mentions: What to do with text that may or may not be an image of one of the registries.
    """

    def __init__(
        self,
        images: Iterable[Image] = (),
        *,
        registries: Mapping[str, str] | None = None,
        paths: Mapping[str, Iterable[str]] | None = None,
        target: TargetLike = "all",
        exclude: TargetLike | None = None,
        optional: bool = False,
        mentions: RunMentions = None,
    ) -> None:
        self._images, self._mirrors = list(images), Mirrors(registries or {})
        if not self._images and not self._mirrors:
            raise ConfigError("nothing to do: give images or registries")
        self._paths = {
            kind: list(map(kube.pointer_steps, as_tuple(given)))
            for kind, given in (paths or {}).items()
        }
        self._target = Target(target, exclude=exclude, optional=optional)
        self._optional, self._mentions = optional, mentions or Mentions()
        self._keys = [self._key(image.name) for image in self._images]
        if len(set(self._keys)) != len(self._keys):
            raise ConfigError("an image is listed twice")

    def __call__(self, manifest: Manifest) -> None:
        seen: dict[str, str] = {}  # This has each image's name, and an object that has it.
        in_doubt: list[Question] = []
        for resource in self._target.find(manifest):
            further = self._paths.get(resource.kind, ())
            # Once some image has been seen, one of another registry has nothing more to tell.
            is_encoded = has_encoded_texts(resource.group_kind)
            may_concern = is_encoded or self._mirrors.may_concern(resource.text)
            if seen and not (self._images or further or may_concern):
                continue
            has_fields = further or kube.may_hold_pods(resource.group_kind)
            if not (has_fields or self._mirrors.may_be_mentioned(resource)):
                continue
            with resource.edit() as body:
                if not self._optional:
                    _refuse_misspelt(further, body)
                fields = kube.image_fields(body, further) if has_fields else []
                self._rewrite(resource, body, fields, seen)
                if self._mirrors:
                    in_doubt += self._mirrors.rewrite_mentions(
                        resource, body, fields, self._mentions
                    )
        refuse_undecided(in_doubt)
        if not self._optional:
            self._require_matches(seen)
            if seen and self._mirrors and not any(map(self._mirrors.concerns, seen)):
                manifest.warn("no image is from any of the registries")

    def _rewrite(
        self,
        resource: Resource,
        body: JsonObject,
        fields: list[kube.ImageField],
        seen: dict[str, str],
    ) -> None:
        for field in fields:
            image = before = kube.ImageName.parse(field.image)
            seen.setdefault(image.name, str(resource))
            for key, rule in zip(self._keys, self._images, strict=True):
                if image.name and key == self._key(image.name):
                    image = replace(image, name=rule.new_name or image.name)
                    if rule.new_tag or rule.digest:
                        image = replace(image, tag=rule.new_tag or "", digest=rule.digest or "")
            if (image := replace(image, name=self._mirrors.mirrored(image.name))) != before:
                field.set(body, str(image))

    def _key(self, name: str) -> str:
        """Return a key that is the same for every spelling of an image, mirrored or not."""
        return kube.ImageName(self._mirrors.mirrored(name)).full_name

    def _require_matches(self, seen: dict[str, str]) -> None:
        # An entry also counts as matched by its own result, so that a second run succeeds.
        keys = set(map(self._key, seen))
        new_keys = [self._key(image.new_name or image.name) for image in self._images]
        for key, new_key in reversed(list(zip(self._keys, new_keys, strict=True))):
            if new_key in keys:
                keys.add(key)
        for image, key, new_key in zip(self._images, self._keys, new_keys, strict=True):
            if key not in keys:
                near = nearest(image.name, seen)
                problem = f"no container has the image {image.name}"
                problem += f"; a similar one is in {seen[near]}" if near else ""
                raise SelectionError(f"{problem}; set optional: true if that is expected")
            keys.add(new_key)


def _refuse_misspelt(paths: Iterable[Sequence[str]], body: JsonObject) -> None:
    """Fail if one of the `paths` is a typo away from a field. A field may well be unset."""
    for path in paths:
        for depth, key in enumerate(path):
            for parent in kube.mappings_at(body, path[:depth]):
                if key not in parent and (meant := meant_by(key, parent)):
                    problem = f"no {body['kind']} has {kube.pointer(path)}, which paths names"
                    raise SelectionError(f"{problem}; did you mean {meant!r}?")
