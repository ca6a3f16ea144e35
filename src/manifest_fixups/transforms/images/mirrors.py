"""Maps registries to their mirrors, in image fields and in other text."""

from collections.abc import Mapping
from itertools import groupby

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Resource
from manifest_fixups._yaml.searches import may_mention
from manifest_fixups.kube._pods.image_lookalikes import image_mentions, may_mention_images
from manifest_fixups.kube._pods.texts import has_encoded_texts
from manifest_fixups.transforms._moving.mentions import Mentions
from manifest_fixups.transforms._moving.questions import Question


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
        """The longest prefix wins. What is in a mirror already, or is no image, stays as it is."""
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
        """False only if no image in the document `text` is of a registry or of a mirror.

        An image on Docker Hub needs no host.
        """
        return "docker.io" in self._signs or may_mention(text, self._signs)

    def rewrite_mentions(
        self, resource: Resource, body: JsonObject, done: list[kube.ImageField], mentions: Mentions
    ) -> list[Question]:
        """Mirror the images outside the fields that are `done`, and return those in doubt."""
        questions = []
        for text, found in groupby(list(image_mentions(body, done)), lambda each: each.text):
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
