"""Renders apps side by side, and each only once for the same inputs."""

from __future__ import annotations

import copy
import hashlib
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeVar

from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.app import App, text_at
from manifest_fixups._gitops.argocd_settings import ArgoSettings
from manifest_fixups._gitops.choices import Setup
from manifest_fixups._gitops.job import Plan
from manifest_fixups._gitops.once import Once
from manifest_fixups._gitops.planning import is_pulled, plans
from manifest_fixups._gitops.remotes.fetcher import MOST_CACHED_BYTES, Fetcher
from manifest_fixups._gitops.remotes.remote import Remote
from manifest_fixups._gitops.repositories import Repositories
from manifest_fixups._gitops.summaries import Summary, SummaryCache, cache_for
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model import Identity, Manifest, Resource
from manifest_fixups._model.runner import journal_of
from manifest_fixups.render._helmfile.workers import usable_cores
from manifest_fixups.render._run.process import result_of
from manifest_fixups.render._run.scratch import scratch_folder

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str], None]
_REVISION = "ARGOCD_APP_REVISION"


class _Render(NamedTuple):
    """An app's objects. The last two fields are those of its plans."""

    manifest: Manifest
    fetched: dict[Remote, str]
    is_opaque: bool


class Renderer:
    """Renders apps in parallel, and remembers each result.

    In each method, `checkout` is the version of the user's repository that is meant.
    """

    def __init__(
        self,
        repositories: Repositories,
        setup: Setup,
        pool: ThreadPoolExecutor,
        progress: Progress | None,
    ) -> None:
        self.repositories, self.setup = repositories, setup
        self._pool, self._progress = pool, progress
        self.summaries = SummaryCache(setup)
        self._plans: Once[list[Plan]] = Once()
        self._renders: Once[_Render] = Once()
        self._summaries: Once[Summary] = Once()
        self._numbers = itertools.count(1)
        self._fingerprints: Once[str] = Once()
        self._uses_revision = cache(_uses_revision)
        self._size = cache(_size)

    def with_setup(self, setup: Setup) -> Renderer:
        """Return a renderer with another `setup`, which shares the results of this one."""
        if setup == self.setup:
            return self
        other = copy.copy(self)
        other.setup, other._plans, other._fingerprints = setup, Once(), Once()
        return other

    def with_argocd_cm(self, settings: ArgoSettings, roots: Sequence[App]) -> Renderer:
        """Return the renderer for the Argo CD that has these `settings` and first apps."""
        homes = [app.home for app in roots if app.home]
        likeliest = "argocd" if "argocd" in homes else next(iter(homes), "")
        namespace = text_at(settings.config_map, "metadata", "namespace") or likeliest
        namespace = self.setup.choices.argocd_namespace or namespace
        options = settings.build_options
        return self.with_setup(replace(self.setup, build_options=options, namespace=namespace))

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        started = [self._pool.submit(work, item) for item in items]
        return list(map(result_of, started))

    def render(self, app: App, checkout: Tree) -> Manifest | FixupError:
        """Return an app's objects, which the caller must not change, or why there are none."""
        try:
            key = self.fingerprint(app, checkout)
            return self._renders.get(key, lambda: self._render(app, checkout)).manifest
        except FixupError as error:
            return self.repositories.shown(error)

    def start(self, app: App, checkout: Tree) -> None:
        """Begin to make an app's summary, if that needs nothing but the checkout."""
        is_own = all(self.repositories.is_own(text_at(s, "repoURL")) for s in app.sources)
        if app.is_a_set or not is_own or self.failure(app, checkout):
            return
        if not any(plan.fetches for plan in self._plans_of(app, checkout, with_pulled=False)):
            self._pool.submit(self.summary, app, checkout)

    def summary(self, app: App, checkout: Tree) -> Summary | FixupError:
        """Return the summary of an app's render, from the cache if that has it."""
        try:
            key = self.fingerprint(app, checkout)
            return self._summaries.get(key, lambda: self._summary(key, app, checkout))
        except FixupError as error:
            return self.repositories.shown(error)

    def _summary(self, key: str, app: App, checkout: Tree) -> Summary:
        if known := self.summaries.get(key):
            summary, fetched = known
            if all(self._digest_of(remote, checkout) == was for remote, was in fetched.items()):
                return summary
        result = self._renders.get(key, lambda: self._render(app, checkout))
        summary = Summary.of(result.manifest)
        if not result.is_opaque:
            self.summaries.put(key, summary, result.fetched)
        return summary

    def _digest_of(self, remote: Remote, checkout: Tree) -> str | None:
        try:
            tree = self.repositories.tree(remote, checkout)
        except FixupError:
            return None
        return tree.digest_of(tree.everything)

    def fingerprint(self, app: App, checkout: Tree) -> str:
        """Return a hash that differs wherever the app's render may. No chart is pulled for it."""
        return self._fingerprints.get((app, checkout), lambda: self._fingerprint(app, checkout))

    def _fingerprint(self, app: App, checkout: Tree) -> str:
        file_sets = self._inputs(app, checkout)
        inputs = [tree.digest_of(files) for tree, files in file_sets]
        if failure := self.failure(app, checkout):
            inputs.append(str(failure))
        else:
            inputs += (ascii(plan.options) for plan in self._plans_of(app, checkout, False))
        # Otherwise every commit would change every app.
        if _REVISION in repr(app.sources) or any(self._uses_revision(*f) for f in file_sets):
            inputs.append(checkout.revision)
        facts = (
            self.setup.instance_name(app),
            app.namespace,
            app.spec.get("project"),
            app.sources,
            self.setup.cluster,
            inputs,
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def files_read(self, app: App, checkout: Tree, among: Set[str] | None = None) -> set[str]:
        """Return the files of the checkout that an app's render may read, `among` these."""
        own = (names for tree, names in self._inputs(app, checkout) if tree is checkout)
        return set().union(*(names if among is None else among & names for names in own))

    def size_of(self, app: App, checkout: Tree) -> int:
        """Return how many bytes the checkout has in the folders of an app's sources."""
        own = (s for s in app.sources if self.repositories.is_own(text_at(s, "repoURL")))
        return sum(self._size(checkout, text_at(s, "path")) for s in own if s.get("path"))

    def files_named(self, app: App, checkout: Tree) -> set[str]:
        """Return the checkout's files that an app names, and not all that it could read."""
        if not any(self.repositories.is_own(text_at(source, "repoURL")) for source in app.sources):
            return set()
        inputs = () if self.failure(app, checkout) else self._inputs(app, checkout)
        named = (
            files for tree, files in inputs if tree is checkout and files is not tree.everything
        )
        return set().union(*named)

    def failure(self, app: App, checkout: Tree) -> FixupError | None:
        """Return why an app cannot be rendered, if that shows without a render."""
        try:
            self._plans_of(app, checkout, with_pulled=False)
        except FixupError as error:
            return self.repositories.shown(error)
        return None

    def _inputs(self, app: App, checkout: Tree) -> list[tuple[Tree, frozenset[str]]]:
        """Return the files that an app reads. If it has no plan, these are its sources' folders."""
        if self.failure(app, checkout):
            own = (s for s in app.sources if self.repositories.is_own(text_at(s, "repoURL")))
            paths = filter(None, (text_at(source, "path") for source in own))
            return [(checkout, frozenset(checkout.below(path))) for path in paths]
        found = self._plans_of(app, checkout, with_pulled=False)
        return [file_set for plan in found for file_set in plan.inputs]

    def _plans_of(self, app: App, checkout: Tree, with_pulled: bool) -> list[Plan]:
        pulls = with_pulled and any(map(is_pulled, app.sources))
        return self._plans.get(
            (app, checkout, pulls),
            lambda: list(plans(app, self.repositories, checkout, self.setup, pulls)),
        )

    def _render(self, app: App, checkout: Tree) -> _Render:
        planned = self._plans_of(app, checkout, with_pulled=True)
        first, *others = [plan.render() for plan in planned] or [Manifest()]
        # Of an object that several sources have, Argo CD takes the last one's.
        for later in others:
            names = {_place(resource, app) for resource in later if resource.name}
            first.remove(*(resource for resource in first if _place(resource, app) in names))
            for obj in later:
                first.add(obj)
            journal_of(first).values += journal_of(later).values
        if self._progress:
            self._progress(f"rendered {next(self._numbers)}: {app.name}")
        fetched = {remote: digest for plan in planned for remote, digest in plan.fetched.items()}
        return _Render(first, fetched, any(plan.is_opaque for plan in planned))


def _place(resource: Resource, app: App) -> Identity:
    return resource.identity.replace(namespace=resource.namespace or app.namespace)


def _size(tree: Tree, folder: str) -> int:
    paths = (os.path.join(tree.folder, name) for name in tree.below(folder))
    return sum(os.lstat(path).st_size for path in paths if os.path.lexists(path))


def _uses_revision(tree: Tree, files: frozenset[str]) -> bool:
    return any(tree.mentions(name, _REVISION) for name in files)


@contextmanager
def open_renderer(setup: Setup, progress: Progress | None) -> Iterator[Renderer]:
    """Yield a Renderer. However the block ends, no program runs on and no copy is left."""
    choices, jobs, stop = setup.choices, setup.choices.jobs, threading.Event()
    if jobs is not None and jobs < 1:
        raise ConfigError("the number of jobs must be at least 1")
    if not choices.fetch_timeout > 0:
        raise ConfigError("the timeout of a fetch must be a number of seconds above 0")
    setup = replace(setup, user=setup.user.replace(stops=(stop,)))
    with scratch_folder() as scratch:
        fetched = cache_for("fetched", setup)
        fetcher = Fetcher(
            setup.user,
            os.path.realpath(scratch),
            fetched,
            choices.is_offline,
            choices.fetch_timeout,
        )
        repositories = Repositories(
            choices.checkout, choices.repos, scratch, setup.user, setup.sandbox, fetcher
        )
        # One more than the cores keeps them busy while this process reads a render.
        pool = ThreadPoolExecutor(jobs or usable_cores() + 1)
        renderer = Renderer(repositories, setup, pool, progress)
        try:
            yield renderer
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        renderer.summaries.trim()
        if fetched:
            fetched.trim(MOST_CACHED_BYTES)
