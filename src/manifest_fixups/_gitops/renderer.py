"""Renders apps side by side, and each only once for the same inputs."""

from __future__ import annotations

import hashlib
import itertools
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import TypeVar

from manifest_fixups._data import strings_in
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._gitops.app import App, apps_among, text_at
from manifest_fixups._gitops.choices import Setup
from manifest_fixups._gitops.job import Plan
from manifest_fixups._gitops.planning import is_pulled, plans
from manifest_fixups._gitops.repositories import Once, Repositories
from manifest_fixups._gitops.tree import Tree
from manifest_fixups._model import Identity, Manifest, Resource
from manifest_fixups._model.runner import journal_of
from manifest_fixups.render._helmfile.workers import usable_cores
from manifest_fixups.render._run.process import result_of
from manifest_fixups.render._run.scratch import scratch_folder

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str], None]


class Renderer:
    """Renders apps in parallel, and remembers each result.

    In each method, `checkout` is the version of the user's repository that is meant.
    """

    def __init__(
        self,
        repositories: Repositories,
        setup: Setup,
        pool: ThreadPoolExecutor,
        callers: ThreadPoolExecutor,
        progress: Progress | None,
    ) -> None:
        self.repositories, self.setup = repositories, setup
        self._pool, self._callers, self._progress = pool, callers, progress
        self._plans: Once[list[Plan]] = Once()
        self._manifests: Once[Manifest] = Once()
        self._children: Once[list[App]] = Once()
        self._numbers = itertools.count(1)
        self._options = cache(_options)
        self._fingerprints: Once[str] = Once()
        self._digest = cache(_digest)
        self._mentions = cache(_mentions)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return _map(self._pool, work, items)

    def map_callers(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Run `work` on each item in a second pool, for work that itself waits for `map`."""
        return _map(self._callers, work, items)

    def render(self, app: App, checkout: Tree) -> Manifest | FixupError:
        """Return an app's objects, which the caller must not change, or why there are none."""
        try:
            key = self.fingerprint(app, checkout)
            return self._manifests.get(key, lambda: self._render(app, checkout))
        except FixupError as error:
            return self.repositories.shown(error)

    def children(self, manifest: Manifest, parents: tuple[str, ...]) -> list[App]:
        """Return the Applications and sets in a render, as the same objects at each call."""
        key = (parents, next((resource.key for resource in manifest), None))
        return self._children.get(key, lambda: apps_among(manifest, parents))

    def fingerprint(self, app: App, checkout: Tree) -> str:
        """Return a hash that differs wherever the app's render may. No chart is pulled for it."""
        return self._fingerprints.get((app, checkout), lambda: self._fingerprint(app, checkout))

    def _fingerprint(self, app: App, checkout: Tree) -> str:
        try:
            inputs = [self._digest(*file_set) for file_set in self._inputs(app, checkout)]
        except FixupError as error:
            inputs = [str(self.repositories.shown(error))]
        if self.may_mention(app, checkout, "ARGOCD_APP_REVISION"):
            inputs.append(checkout.revision)
        facts = (
            app.name,
            app.namespace,
            app.spec.get("project"),
            app.sources,
            self.setup.cluster.version,
            inputs,
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def may_mention(self, app: App, checkout: Tree, pattern: str) -> bool:
        """Say whether an app's options or files match `pattern`. A remote chart is not read."""
        if re.search(pattern, self._options(app)):
            return True
        try:
            inputs = self._inputs(app, checkout)
        except FixupError:
            return False
        return any(self._mentions(tree, files, pattern) for tree, files in inputs)

    def own_files(self, app: App, checkout: Tree) -> set[str]:
        """Return the checkout's files that an app names, or none if it may read any of them."""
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
            self._inputs(app, checkout)
        except FixupError as error:
            return self.repositories.shown(error)
        return None

    def reads_elsewhere(self, app: App, checkout: Tree) -> bool:
        """Say whether an app also reads files that `may_mention` does not see."""
        if self.failure(app, checkout):
            return True
        return any(plan.fetches for plan in self._plans_of(app, checkout, False))

    def _inputs(self, app: App, checkout: Tree) -> list[tuple[Tree, frozenset[str]]]:
        found = self._plans_of(app, checkout, with_pulled=False)
        return [file_set for plan in found for file_set in plan.inputs]

    def _plans_of(self, app: App, checkout: Tree, with_pulled: bool) -> list[Plan]:
        pulls = with_pulled and any(map(is_pulled, app.sources))
        return self._plans.get(
            (app, checkout, pulls),
            lambda: list(plans(app, self.repositories, checkout, self.setup, pulls)),
        )

    def _render(self, app: App, checkout: Tree) -> Manifest:
        rendered = [plan.render() for plan in self._plans_of(app, checkout, with_pulled=True)]
        first, *others = rendered or [Manifest()]
        # Of an object that several sources have, Argo CD takes the last one's.
        for later in others:
            names = {_place(resource, app) for resource in later if resource.name}
            first.remove(*(resource for resource in first if _place(resource, app) in names))
            for obj in later:
                first.add(obj)
            journal_of(first).values += journal_of(later).values
        if self._progress:
            self._progress(f"rendered {next(self._numbers)}: {app.name}")
        return first


def _map(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    started = [pool.submit(work, item) for item in items]
    return list(map(result_of, started))


def _place(resource: Resource, app: App) -> Identity:
    return resource.identity.replace(namespace=resource.namespace or app.namespace)


def _options(app: App) -> str:
    """Return the settings of an app's sources as lines, without their repositories' URLs."""
    settings = ((path, text) for path, text in strings_in(app.sources) if path[1:] != ("repoURL",))
    return "\n".join(f"{'.'.join(map(str, path))}: {text}" for path, text in settings)


def _digest(tree: Tree, files: frozenset[str]) -> str:
    digests = [(name, tree.digest(name)) for name in sorted(files)]
    return hashlib.sha256(ascii(digests).encode()).hexdigest()


def _mentions(tree: Tree, files: frozenset[str], pattern: str) -> bool:
    return any(tree.mentions(name, pattern) for name in files)


@contextmanager
def open_renderer(setup: Setup, progress: Progress | None) -> Iterator[Renderer]:
    """Yield a Renderer. However the block ends, no program runs on and no copy is left."""
    choices, jobs, stop = setup.choices, setup.choices.jobs, threading.Event()
    if jobs is not None and jobs < 1:
        raise ConfigError("the number of jobs must be at least 1")
    setup = replace(setup, user=setup.user.replace(stops=(stop,)))
    with scratch_folder() as scratch:
        repositories = Repositories(
            choices.checkout, choices.repos, scratch, setup.user, setup.sandbox
        )
        # One more than the cores keeps them busy while this process reads a render.
        pool, callers = ThreadPoolExecutor(jobs or usable_cores() + 1), ThreadPoolExecutor(2)
        try:
            yield Renderer(repositories, setup, pool, callers, progress)
        finally:
            stop.set()
            for executor in (pool, callers):
                executor.shutdown(cancel_futures=True)
