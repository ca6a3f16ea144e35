"""Maps registries to their mirrors, and notices the images that it could not reach."""

import re
from collections.abc import Mapping

from manifest_fixups import kube
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._yaml import may_mention
from manifest_fixups.kube._pods import AFTER_IMAGE_KEY, NAME, labelled_strings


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
        self._signs = {*self._hosts, *own_hosts}
        hosts = "|".join(map(re.escape, self._hosts))
        self._mention = re.compile(rf"(?<![\w./@-])((?:index\.|registry-1\.)?(?:{hosts}){NAME})")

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
        return "docker.io/" in self._signs or may_mention(text, self._signs)

    def warn_of_leftovers(
        self,
        manifest: Manifest,
        resource: Resource,
        body: JsonObject | None,
        done: list[kube.ImageField],
    ) -> None:
        """`body` is given where the resource has been read already."""
        # A CRD's descriptions are full of examples, and reading one is slow.
        if not self or resource.group_kind == kube.CRD:
            return
        # Without a host, only a neighbouring value may show an image, which a search cannot see.
        needs_a_look = body is not None and "docker.io/" in self._hosts
        needs_a_look |= resource.kind == "Secret"
        if not (needs_a_look or self._has_one(resource.text)):
            return
        for path, text in labelled_strings(body or resource.read(), done):
            if self._has_one(text):
                problem = f"{kube.pointer(path)} seems to name an image of a mirrored registry"
                manifest.warn(f"{problem}, and stays as it is; use paths or a patch", resource)

    def _has_one(self, text: str) -> bool:
        names = AFTER_IMAGE_KEY.findall(text)
        if any(host in text for host in self._hosts):
            names += self._mention.findall(text)
        return any(self.mirrored(name := each.rstrip("./-")) != name for each in names)
