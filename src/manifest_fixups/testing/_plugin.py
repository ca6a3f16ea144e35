"""The pytest plugin. It loads in every run, so it imports the rest only for a test that asks."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from manifest_fixups._model import Manifest
    from manifest_fixups.render import RenderedApp
    from manifest_fixups.testing._cache import ChartRenders
    from manifest_fixups.testing._cmp import CmpResult
    from manifest_fixups.testing._helpers import Objects
    from manifest_fixups.testing._snapshots import Mask

    Render = Callable[..., Manifest]

_PACKAGE = f"{Path(__file__).parents[1]}/"
_RUNNING = pytest.StashKey[Path]()  # This is the file of the test that is running.
_CHARTS: pytest.StashKey[ChartRenders] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("manifest-fixups")
    text = "write manifest snapshots that are missing or differ"
    group.addoption("--update-manifests", action="store_true", help=text)
    text = "also run the helm-unittest suites of every chart"
    group.addoption("--helm-unittest", action="store_true", help=text)
    text = "globs that find those suites, from a chart's folder"
    parser.addini("helm_unittest_files", text, type="args", default=["tests/*_test.yaml"])


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("helm_unittest"):
        from manifest_fixups.testing._helm_unittest.items import Suites

        config.pluginmanager.register(Suites(config))


def pytest_assertrepr_compare(op: str, left: Any, right: Any) -> list[str] | None:
    if (
        op != "=="
        or type(left) is not type(right)
        or "manifest_fixups._model.manifest" not in sys.modules
    ):
        return None
    from manifest_fixups._model import Manifest, Resource

    if not isinstance(left, (Manifest, Resource)):
        return None
    from manifest_fixups.testing._assertions import differing_values, mismatches

    lines = (
        differing_values(left, right)
        if isinstance(left, Resource)
        else mismatches(list(left), list(right))
    )
    return [f"{left!r} == {right!r}", *(list(lines) or ["the order differs"])]


def pytest_runtest_setup(item: pytest.Item) -> None:
    item.config.stash[_RUNNING] = item.path
    if _CHARTS in item.config.stash:
        item.config.stash[_CHARTS].start_test()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    """End the traceback of this package's errors at the test's own line, whose input is wrong."""
    failure = call.excinfo
    if not failure or item.config.getoption("fulltrace", False):
        return
    last_of_theirs, link = failure.tb, failure.tb.tb_next
    while link and failure.type.__module__.startswith("manifest_fixups"):
        if not link.tb_frame.f_code.co_filename.startswith(_PACKAGE):
            last_of_theirs = link
        if not (link := link.tb_next):
            last_of_theirs.tb_next = None


def _near_test(request: pytest.FixtureRequest, path: str | Path) -> Path:
    """Find a path beside the running test, or beside the conftest.py that asks for it."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    caller = Path(next(file for file in files if not file.startswith(_PACKAGE)))
    places = (file.parent / path for file in (request.config.stash[_RUNNING], caller))
    return next(filter(os.path.exists, places), Path(path))


def _renderer(name: str, request: pytest.FixtureRequest) -> Callable[..., Any]:
    from manifest_fixups import render
    from manifest_fixups.testing._cache import ChartRenders, for_a_test, locked

    charts = request.config.stash.setdefault(_CHARTS, ChartRenders())

    def near_test(path: str | Path, **options: Any) -> Any:
        __tracebackhide__ = True
        if files := options.get("values_files"):
            files = [files] if isinstance(files, (str, Path)) else files
            options["values_files"] = [_near_test(request, file) for file in files]
        path = _near_test(request, path)
        with locked(path, exclusive=name == "helmfile" or bool(options.get("build_dependencies"))):
            if name == "chart":
                return charts.chart(path, options)
            result = getattr(render, name)(path, **options)
            return result if isinstance(result, str) else for_a_test(result)

    return near_test


@pytest.fixture(scope="session")
def render_chart(request: pytest.FixtureRequest) -> Render:
    """`manifest_fixups.render.chart`, cached. Relative paths start at the test's folder."""
    return _renderer("chart", request)


@pytest.fixture(scope="session")
def render_notes(request: pytest.FixtureRequest) -> Callable[..., str]:
    """`manifest_fixups.render.chart_notes`. Relative paths start at the test's folder."""
    return _renderer("chart_notes", request)


@pytest.fixture(scope="session")
def render_helmfile(request: pytest.FixtureRequest) -> Render:
    """`manifest_fixups.render.helmfile`. Relative paths start at the test's folder."""
    return _renderer("helmfile", request)


@pytest.fixture(scope="session")
def render_kustomize(request: pytest.FixtureRequest) -> Render:
    """`manifest_fixups.render.kustomize`. Relative paths start at the test's folder."""
    return _renderer("kustomize", request)


@pytest.fixture(scope="session")
def render_applications(request: pytest.FixtureRequest) -> Callable[..., dict[str, RenderedApp]]:
    """`manifest_fixups.render.applications`. Relative paths start at the test's folder."""
    from manifest_fixups import render
    from manifest_fixups.testing._cache import for_a_test

    def near_test(*files: str | Path, **options: Any) -> dict[str, RenderedApp]:
        __tracebackhide__ = True
        near = partial(_near_test, request)
        options["checkout"] = near(options.get("checkout", "."))
        options["repos"] = {url: near(path) for url, path in (options.get("repos") or {}).items()}
        options["clusters"] = options.get("clusters") and near(options["clusters"])
        found = render.applications(*map(near, files), **options)
        for app in found.values():
            for_a_test(app.manifest)
        return found

    return near_test


@pytest.fixture(scope="session")
def run_cmp(request: pytest.FixtureRequest) -> Callable[..., CmpResult]:
    """`manifest_fixups.testing.run_cmp`. Relative paths start at the test's folder."""
    from manifest_fixups.testing._cmp import run_cmp

    def near_test(plugin: Any, repository: str | Path, **options: Any) -> CmpResult:
        __tracebackhide__ = True
        near = partial(_near_test, request)
        if isinstance(plugin, (str, Path)):
            plugin = near(plugin)
        else:
            # The command runs in a copy of the repository, where a script of the test's is not.
            inside = near(repository) / options.get("path", ".")
            plugin = [
                near(word).absolute()
                if os.path.isfile(near(word)) and not (inside / word).exists()
                else word
                for word in plugin
            ]
        return run_cmp(plugin, near(repository), **options)

    return near_test


@pytest.fixture
def manifest_snapshot(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Compare objects with __manifests__/MODULE/TEST.yaml, or TEST.NAME.yaml where named."""
    from hashlib import sha256

    from manifest_fixups.testing._snapshots import assert_snapshot

    used = set()

    def compare(objects: Objects, name: str = "", *, mask: Mask | None = None) -> None:
        __tracebackhide__ = True
        owner = f"{request.cls.__name__}." if request.cls else ""
        title = owner + request.node.name + (f".{name}" if name else "")
        if title in used:
            raise AssertionError("a second snapshot in one test needs a name of its own")
        used.add(title)
        if (safe := re.sub(r"[^\w.=\[\]-]", "_", title, flags=re.ASCII)[:150]) != title:
            safe += "-" + sha256(title.encode()).hexdigest()[:8]  # two titles, two files
        # Not __snapshots__: syrupy fails a run over files there that it does not know.
        path = request.path.parent / "__manifests__" / request.path.stem / f"{safe}.yaml"
        assert_snapshot(
            objects, path, mask=mask, update=request.config.getoption("update_manifests")
        )

    return compare
