"""Maps registries to their mirrors, and notices the images that it could not reach."""

import re
from collections.abc import Mapping

from manifest_fixups import ConfigError, Manifest, Resource, kube

_PATH = r"[a-z0-9][a-z0-9._/-]*"
# In a configuration's text, a key such as `natsImage` is the only sign of an image on Docker Hub.
_AFTER_IMAGE_KEY = re.compile(rf"""mage["']?\s*[:=]\s*["']?({_PATH}):\w""")


class Mirrors:
    def __init__(self, registries: Mapping[str, str]) -> None:
        self._mirrors = {
            kube.registry_prefix(old): new.strip("/") + "/" for old, new in registries.items()
        }
        self._own = [kube.registry_prefix(new) for new in registries.values()]
        for source in self._mirrors.keys() & self._own:
            raise ConfigError(f"{source[:-1]} is both a registry to replace and a mirror")
        self._hosts = sorted({prefix.partition("/")[0] + "/" for prefix in self._mirrors})
        own_hosts = (prefix.partition("/")[0] + "/" for prefix in self._own)
        self._signs = {*self._hosts, *own_hosts, "\\", "!"}
        hosts = "|".join(map(re.escape, self._hosts))
        self._mention = re.compile(rf"(?<![\w./@-])((?:index\.|registry-1\.)?(?:{hosts}){_PATH})")

    def __bool__(self) -> bool:
        return bool(self._mirrors)

    def mirrored(self, name: str) -> str:
        """The longest prefix wins. What is in a mirror already, or is no image, stays as it is."""
        image = kube.ImageName(name)
        full = image.full_name
        prefix = max((p for p in self._mirrors if full.startswith(p)), key=len, default="")
        mirror = max((m for m in self._own if full.startswith(m)), key=len, default="")
        if len(prefix) > len(mirror) and image.is_complete:
            return self._mirrors[prefix] + full[len(prefix) :]
        return name

    def concerns(self, name: str) -> bool:
        return kube.ImageName(name).full_name.startswith((*self._mirrors, *self._own))

    def may_concern(self, text: str) -> bool:
        """False only if no image in the document `text` is of a registry or of a mirror.

        An image on Docker Hub needs no host, and an escape or a tag could spell any host.
        """
        return "docker.io/" in self._signs or any(sign in text for sign in self._signs)

    def warn_of_leftovers(
        self, manifest: Manifest, resource: Resource, done: list[kube.ImageField]
    ) -> None:
        # A CRD's descriptions are full of examples, and reading one is slow.
        if not self or resource.group_kind == kube.CRD or not self._has_one(resource.text):
            return
        handled = {field.path for field in done}
        for path, text in kube.strings_in(resource.read()):
            if path not in handled and self._has_one(f"{path[-1]}: {text}"):
                problem = f"{kube.pointer(path)} seems to name an image of a mirrored registry"
                manifest.warn(f"{problem}, and stays as it is; use paths or a patch", resource)

    def _has_one(self, text: str) -> bool:
        names = _AFTER_IMAGE_KEY.findall(text)
        if any(host in text for host in self._hosts):
            names += self._mention.findall(text)
        return any(self.mirrored(name := each.rstrip("./-")) != name for each in names)
