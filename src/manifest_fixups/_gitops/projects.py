"""What an AppProject permits: repositories, destinations and kinds."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from manifest_fixups._data import JsonObject, mappings_at
from manifest_fixups._gitops.app import text_at, texts_at
from manifest_fixups._model import Identity
from manifest_fixups.render._source import without_braces


@dataclass(frozen=True)
class Project:
    """An AppProject's `name` and `spec`."""

    name: str
    spec: JsonObject

    def permits_repository(self, url: str) -> bool:
        patterns = texts_at(self.spec, "sourceRepos")
        matches = [_matches(_normalized(pattern), _normalized(url), "/") for pattern in patterns]
        is_denied = any(p.startswith("!") and not m for p, m in zip(patterns, matches, strict=True))
        return any(matches) and not is_denied

    def permits_destination(self, cluster_name: str, server: str, namespace: str) -> bool:
        """Say whether an app may deploy there. One of the cluster's two names may be unknown."""
        is_permitted = False
        for entry in mappings_at(self.spec, ("destinations", "*")):
            names, servers, homes = (text_at(entry, k) for k in ("name", "server", "namespace"))
            by_name = _matches(names, cluster_name) if cluster_name else bool(names)
            by_server = _matches(servers, server) if server else bool(servers)
            by_namespace = _matches(homes, namespace)
            if (by_name or by_server) and by_namespace:
                is_permitted = True
            elif (
                (names.startswith("!") and not by_name)
                or (servers.startswith("!") and not by_server and by_namespace)
                or (homes.startswith("!") and not by_namespace and by_server)
            ):
                return False
        return is_permitted

    def permits_kind(self, identity: Identity, is_namespaced: bool) -> bool:
        def lists(key: str) -> bool:
            return any(
                fnmatchcase(identity.group, text_at(entry, "group"))
                and fnmatchcase(identity.kind, text_at(entry, "kind"))
                and fnmatchcase(identity.name, text_at(entry, "name") or "*")
                for entry in mappings_at(self.spec, (key, "*"))
            )

        if not is_namespaced:
            return lists("clusterResourceWhitelist") and not lists("clusterResourceBlacklist")
        allows_all = self.spec.get("namespaceResourceWhitelist") is None
        is_allowed = allows_all or lists("namespaceResourceWhitelist")
        return is_allowed and not lists("namespaceResourceBlacklist")


def _matches(pattern: str, text: str, separator: str = "") -> bool:
    """Match a glob that "!" negates, and in which one star does not match the `separator`."""
    if pattern.startswith("!"):
        return not _matches(pattern[1:], text, separator)
    if pattern in ("*", text):
        return True
    for glob in without_braces(pattern):
        is_free = not separator or "**" in glob
        if fnmatchcase(text, glob) and (is_free or text.count(separator) == glob.count(separator)):
            return True
    return False


def _normalized(url: str) -> str:
    """Return a repository's URL, or a pattern for it, as Argo CD compares it."""
    # Argo CD escapes braces as in any URL, so they are no alternatives here.
    url = url.strip().lower().removesuffix(".git").replace("{", "%7b")
    url = re.sub(r"^(!?[^/:@]+@[^/:]+):", r"\1/", url)
    return re.sub("^(!?)ssh://", r"\1", url)
