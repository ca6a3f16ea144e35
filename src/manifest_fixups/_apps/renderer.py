"""Renders apps side by side, and each only once for the same inputs."""

from __future__ import annotations

import hashlib
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from manifest_fixups._apps.app import App
from manifest_fixups._apps.once import Once
from manifest_fixups._apps.repos import Repositories, Tree
from manifest_fixups._apps.sources import Plan, Setup, is_pulled, plans
from manifest_fixups._errors import ConfigError, FixupError
from manifest_fixups._model import Identity, Manifest, Resource
from manifest_fixups.render._helmfile import usable_cores
from manifest_fixups.render._run import Context, scratch_folder

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str], None]


class Renderer:
    """In each method, `checkout` is the version of the user's repository that is meant."""

    def __init__(
        self,
        repositories: Repositories,
        setup: Setup,
        pool: ThreadPoolExecutor,
        progress: Progress | None,
    ) -> None:
        self.repositories, self.setup = repositories, setup
        self._pool, self._progress, self._context = pool, progress, Context.current()
        self._plans: Once[list[Plan]] = Once()
        self._manifests: Once[Manifest] = Once()
        self._built: Once[None] = Once()
        self._numbers = itertools.count(1)
        self._digest = cache(_digest)
        self._mentions = cache(_mentions)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        def in_context(item: Item) -> Result:
            with self._context.active():
                return work(item)

        return list(self._pool.map(in_context, items))

    def render(self, app: App, checkout: Tree) -> Manifest | str:
        """Its objects, which the caller must not change, or why there are none."""
        try:
            key = self.fingerprint(app, checkout)
            return self._manifests.get(key, lambda: self._render(app, checkout))
        except FixupError as error:
            return self.repositories.without_copies(str(error))

    def fingerprint(self, app: App, checkout: Tree) -> str:
        """It differs wherever the render may. No chart is pulled for it."""
        try:
            inputs = [self._digest(*each) for each in self._inputs(app, checkout)]
        except FixupError as error:
            inputs = [self.repositories.without_copies(str(error))]
        if self.may_mention(app, checkout, "ARGOCD_APP_REVISION"):
            inputs.append(checkout.revision)
        facts = (app.name, app.namespace, app.spec.get("project"), app.sources, inputs)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()

    def may_mention(self, app: App, checkout: Tree, word: str) -> bool:
        """Whether its options or its files have the word. A pulled chart's own are not read."""
        options = [{k: v for k, v in each.items() if k != "repoURL"} for each in app.sources]
        if word in repr(options):
            return True
        try:
            inputs = self._inputs(app, checkout)
        except FixupError:
            return False
        return any(self._mentions(tree, files, word) for tree, files in inputs)

    def failure(self, app: App, checkout: Tree) -> str | None:
        """Why it cannot be rendered, if that shows without a render."""
        try:
            self._inputs(app, checkout)
        except FixupError as error:
            return self.repositories.without_copies(str(error))
        return None

    def reads_elsewhere(self, app: App, checkout: Tree) -> bool:
        """Whether it also has files that `may_mention` does not see."""
        if any(map(is_pulled, app.sources)) or self.failure(app, checkout):
            return True
        return any(each.reads_elsewhere for each in self._plans_of(app, checkout, False))

    def _inputs(self, app: App, checkout: Tree) -> list[tuple[Tree, frozenset[str]]]:
        found = self._plans_of(app, checkout, with_pulled=False)
        return [each for plan in found for each in plan.inputs]

    def _plans_of(self, app: App, checkout: Tree, with_pulled: bool) -> list[Plan]:
        pulls = with_pulled and any(map(is_pulled, app.sources))
        return self._plans.get(
            (app, checkout, pulls),
            lambda: list(plans(app, self.repositories, checkout, self.setup, self._built, pulls)),
        )

    def _render(self, app: App, checkout: Tree) -> Manifest:
        first, *others = [
            *(plan.render() for plan in self._plans_of(app, checkout, with_pulled=True)),
            Manifest(),
        ]
        # Of an object that several sources have, Argo CD takes the last one's.
        for later in filter(None, others):
            names = {_place(each, app) for each in later if each.name}
            first.remove(*(each for each in first if _place(each, app) in names))
            for each in later:
                first.add(each)
        if self._progress:
            self._progress(f"rendered {next(self._numbers)}: {app.name}")
        return first


def _place(resource: Resource, app: App) -> Identity:
    return resource.identity.replace(namespace=resource.namespace or app.namespace)


def _digest(tree: Tree, files: frozenset[str]) -> str:
    digests = [(name, tree.digest(name)) for name in sorted(files)]
    return hashlib.sha256(ascii(digests).encode()).hexdigest()


def _mentions(tree: Tree, files: frozenset[str], word: str) -> bool:
    return any(tree.mentions(name, word.encode()) for name in files)


@contextmanager
def open_renderer(
    folder: str,
    repos: Mapping[str, str],
    setup: Setup,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Renderer]:
    """When the block ends, however it does, no program runs on and no copy is left."""
    if jobs is not None and jobs < 1:
        raise ConfigError("the number of jobs must be at least 1")
    stop = threading.Event()
    with scratch_folder() as scratch, Context.current().replace(stop=stop).active():
        repositories = Repositories(folder, repos, scratch, setup.is_trusted)
        # One more than the cores keeps them busy while this process reads a render.
        pool = ThreadPoolExecutor(jobs or usable_cores() + 1)
        try:
            yield Renderer(repositories, setup, pool, progress)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
