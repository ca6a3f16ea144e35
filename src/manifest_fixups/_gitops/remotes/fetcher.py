"""Fetches a Remote with a deadline and retries, unless the cache has what its server offers."""

import hashlib
import json
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from manifest_fixups._errors import FixupError, RenderError
from manifest_fixups._gitops.advice import lines_to_add
from manifest_fixups._gitops.remotes.chart_servers import ChartServers
from manifest_fixups._gitops.remotes.git_servers import offered_by_git, remote_tags
from manifest_fixups._gitops.remotes.named import without_secrets
from manifest_fixups._gitops.remotes.remote import UNREACHABLE, Offered, Remote, may_pass, unpack
from manifest_fixups._gitops.remotes.versions import is_exact
from manifest_fixups._gitops.remotes.web_servers import offered_artifact, offered_file
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._gitops.urls import host_of, is_local, shown_url
from manifest_fixups.render._helmfile.render_cache import RenderCache
from manifest_fixups.render._run.context import Context, Deadline

Result = TypeVar("Result")

MOST_CACHED_BYTES = 2 << 30
_PAUSES = (0.5, 2)


class Access(NamedTuple):
    """Whether a remote gets the user's credentials, and whether its submodules do."""

    logs_in: bool
    for_submodules: bool = False


class _Entry(NamedTuple):
    stamp: str
    revision: str
    archive: bytes


class Fetcher:
    """Fetches for one run. Its `notes` say where a server was down, and the cache was used.

    Args:
        user: The context in which git and Helm have the user's credentials.
        scratch: Where the files are unpacked.
        cache: Where they are kept for later runs, if anywhere.
        is_offline: Ask no server.
        timeout: The seconds that one remote may take, with all its attempts.
    """

    def __init__(
        self,
        user: Context,
        scratch: str,
        cache: RenderCache | None,
        is_offline: bool,
        timeout: float,
    ) -> None:
        self._user = user.replace(programs=replace(user.programs, timeout=None))
        self._scratch, self._cache, self._timeout = scratch, cache, timeout
        self.is_offline = is_offline
        self.charts = ChartServers(scratch, user)
        self._failing: set[str] = set()
        self.notes: set[str] = set()

    def fetch(self, remote: Remote, access: Access) -> Tree:
        """Return the files of a remote. What needed credentials is never served without them."""
        key = hashlib.sha256(ascii((*remote, *access)).encode()).hexdigest()
        entry = self._stored(key)
        if self.is_offline and not is_local(remote.url):
            if not entry:
                advice = lines_to_add(mirrors={shown_url(remote.url): "FOLDER"})
                problem = f"{remote} is not in the cache"
                raise RenderError(f"{problem}; run once without --offline, or {advice}")
        elif (latest := self._latest(remote, access, entry)) is not entry:
            entry = latest
            if self._cache:
                self._cache.put(key, json.dumps(entry[:2]).encode() + b"\n" + entry.archive)
        assert entry
        unpack(entry.archive, folder := tempfile.mkdtemp(dir=self._scratch))
        return Tree(folder, entry.revision)

    def tags(self, url: str) -> list[str]:
        """Return the tags of one of the user's git repositories, or none if it cannot be asked."""
        with suppress(RenderError):
            if not self.is_offline:
                return remote_tags(url, self._user.replace(deadline=self._deadline()))
        return []

    def _stored(self, key: str) -> _Entry | None:
        if not (stored := self._cache and self._cache.get(key)):
            return None
        header, _, archive = stored.partition(b"\n")
        stamp, revision = json.loads(header)
        return _Entry(stamp, revision, archive)

    def _latest(self, remote: Remote, access: Access, stored: _Entry | None) -> _Entry:
        deadline = self._deadline()

        def attempt() -> _Entry:
            stamp, download = self._offered(remote, access, deadline)
            if stored and stamp and stamp == stored.stamp:
                return stored
            return _Entry(stamp, *download())

        try:
            return self._with_retries(attempt, host_of(remote.url), deadline)
        except FixupError as error:
            cause = shown_url(error.message)
        is_an_outage = deadline.has_passed or may_pass(cause) or UNREACHABLE.search(cause)
        if stored and is_an_outage and is_exact(remote.revision):
            self.notes.add(f"{host_of(remote.url)} is down, so its cached versions are used")
            return stored
        advice = "; --offline would use the cache's" if stored and is_an_outage else ""
        raise RenderError(f"{remote} cannot be fetched{advice}: {cause}")

    def _with_retries(self, attempt: Callable[[], Result], host: str, deadline: Deadline) -> Result:
        for pause in _PAUSES:
            try:
                return attempt()
            except RenderError as error:
                # Once a host has failed all attempts, no other fetch waits for it.
                is_hopeless = host in self._failing or time.monotonic() + pause > deadline.end
                if is_hopeless or not may_pass(error.message):
                    raise
            time.sleep(pause)
        try:
            return attempt()
        except RenderError:
            self._failing.add(host)
            raise

    def _offered(self, remote: Remote, access: Access, deadline: Deadline) -> Offered:
        context = self._context(access.logs_in, deadline)
        if remote.sort == "git":
            return offered_by_git(remote, context, self._context(access.for_submodules, deadline))
        if remote.sort == "chart":
            return self.charts.offered(remote, context, access.logs_in)
        return (offered_file if remote.sort == "file" else offered_artifact)(remote, context)

    def _context(self, logs_in: bool, deadline: Deadline) -> Context:
        context = self._user.replace(deadline=deadline)
        if logs_in:
            return context
        return without_secrets(context).with_env({"HOME": tempfile.mkdtemp(dir=self._scratch)})

    def _deadline(self) -> Deadline:
        name = f"{self._timeout:g} s (--fetch-timeout allows more)"
        return Deadline(time.monotonic() + self._timeout, name)
