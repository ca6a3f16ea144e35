"""What other apps need to know of an app's render, and the cache that keeps it between runs."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from manifest_fixups import analysis
from manifest_fixups._data import JsonObject
from manifest_fixups._errors import ConfigError
from manifest_fixups._gitops.app import APP_KINDS
from manifest_fixups._gitops.argocd_settings import is_a_setting
from manifest_fixups._gitops.choices import Setup
from manifest_fixups._gitops.clusters import is_a_cluster
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.urls import shown_url
from manifest_fixups._model import Manifest, Resource
from manifest_fixups._version import __version__
from manifest_fixups.kube._api.secrets import secret_values
from manifest_fixups.kube._credentials import credentials_in
from manifest_fixups.render._helmfile.render_cache import RenderCache

_MOST_BYTES = 64 << 20


class Summary(NamedTuple):
    """What other apps need to know of a render.

    Args:
        kinds: The names of its kinds.
        groups: Those of its CRDs.
        apps: Its Applications and sets.
        settings: Its projects, cluster Secrets and `argocd-cm`.
    """

    kinds: list[str]
    groups: list[str]
    apps: list[JsonObject]
    settings: list[JsonObject]

    @classmethod
    def of(cls, manifest: Manifest) -> Summary:
        return cls(
            sorted({resource.kind for resource in manifest}),
            sorted({group for group, _ in analysis.definitions(manifest)}),
            [resource.read() for resource in manifest if resource.group_kind in APP_KINDS],
            [resource.read() for resource in manifest if configures_argocd(resource)],
        )

    def has_any(self, kinds: Iterable[str]) -> bool:
        return any(kind in self.kinds for kind in kinds)

    def has_secrets(self) -> bool:
        bodies = (*self.apps, *self.settings)
        return any(any(secret_values(body)) or any(credentials_in(body)) for body in bodies)


def configures_argocd(resource: Resource) -> bool:
    """Say whether an object is a project, `argocd-cm` or the Secret of a cluster."""
    return is_a_setting(resource) or is_a_cluster(resource)


def cache_for(name: str, setup: Setup) -> RenderCache | None:
    """Return the user's cache of this `name`, unless there is to be none."""
    home = setup.user.env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    if setup.choices.uses_cache:
        with suppress(ConfigError):  # Without a folder to write to, runs are only slower.
            return RenderCache(os.path.join(home, "manifest-fixups", name), "apps")
    return None


class SummaryCache:
    """Summaries by the fingerprints of their apps, for one version of each renderer."""

    def __init__(self, setup: Setup) -> None:
        self._files = cache_for("summaries", setup)
        programs = ((path, os.stat(path)) for path in setup.user.installed())
        surroundings = (
            __version__,
            Summary._fields,
            [(path, stat.st_size, stat.st_mtime_ns) for path, stat in programs],
            setup.sandbox.is_open,
        )
        self._surroundings = ascii(surroundings)

    def get(self, fingerprint: str) -> tuple[Summary, dict[Remote, str]] | None:
        """Return a summary, and the digest of each remote that its render has read."""
        if not (stored := self._files and self._files.get(self._key(fingerprint))):
            return None
        summary, fetched = json.loads(stored)
        return Summary(*summary), {Remote(*remote): digest for remote, digest in fetched}

    def put(self, fingerprint: str, summary: Summary, fetched: dict[Remote, str]) -> None:
        """Store a summary, unless it or one of the URLs has a secret in it."""
        has_logins = any(remote.url != shown_url(remote.url) for remote in fetched)
        if self._files and not (has_logins or summary.has_secrets()):
            stored = json.dumps([summary, list(fetched.items())])
            self._files.put(self._key(fingerprint), stored.encode())

    def trim(self) -> None:
        if self._files:
            self._files.trim(_MOST_BYTES)

    def _key(self, fingerprint: str) -> str:
        return hashlib.sha256(f"{self._surroundings}{fingerprint}".encode()).hexdigest()
