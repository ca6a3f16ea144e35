"""The pytest plugin that `--helm-unittest` turns on. Each `it` of a suite is one item."""

import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

from manifest_fixups._errors import FixupError
from manifest_fixups._text import harmless_lines
from manifest_fixups.testing._helm_unittest.judging import Trial
from manifest_fixups.testing._helm_unittest.rendering import ChartUnderTest
from manifest_fixups.testing._helm_unittest.snapshots import Snapshots
from manifest_fixups.testing._helm_unittest.suites import Case, cases_in


class SuiteWarning(UserWarning):
    """An assertion passes, but checks less than it says."""


class Suites:
    """Finds the suites of every chart, and keeps one copy of each chart for the run."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._files_of = cache(self._find_files)
        self.chart = cache(self._copy)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "SuiteFile | None":
        for chart in file_path.parents:
            if file_path in self._files_of(chart):
                top, subcharts = self._top_of(chart)
                return SuiteFile.from_parent(parent, path=file_path, place=(self, top, subcharts))
        return None

    def _find_files(self, folder: Path) -> set[Path]:
        globs = self._config.getini("helm_unittest_files") if _is_a_chart(folder) else ()
        return {file for glob in globs for file in folder.glob(glob)}

    def _top_of(self, chart: Path) -> tuple[Path, tuple[str, ...]]:
        """Return the chart that is rendered for a chart's suites, and the way down from there."""
        parent, start = chart.parent.parent, self._config.invocation_params.dir
        if chart.parent.name != "charts" or not _is_a_chart(parent) or start.is_relative_to(chart):
            return chart, ()
        top, subcharts = self._top_of(parent)
        return top, (*subcharts, chart.name)

    def _copy(self, chart: Path) -> ChartUnderTest:
        scratch = tempfile.TemporaryDirectory(prefix="manifest-fixups-")
        self._config.add_cleanup(scratch.cleanup)
        return ChartUnderTest(chart, Path(scratch.name))


def _is_a_chart(folder: Path) -> bool:
    return (folder / "Chart.yaml").is_file()


_Place = tuple[Suites, Path, tuple[str, ...]]


class SuiteFile(pytest.File):
    def __init__(self, *, place: _Place, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._place = place

    def collect(self) -> Iterator[pytest.Item]:
        try:
            cases, seen = list(cases_in(self.path)), Counter[str]()
        except FixupError as error:
            # An error in collecting would keep the other files' tests from running.
            yield _Unreadable.from_parent(self, name="suite", error=error)
            return
        for case in cases:
            name = " ".join(case.name.split()) or "test"
            seen[name] += 1
            name += f" [{seen[name]}]" if seen[name] > 1 else ""
            yield _Test.from_parent(self, name=name, case=case, place=self._place)


class _Unreadable(pytest.Item):
    def __init__(self, *, error: FixupError, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._words = harmless_lines(str(error))

    def runtest(self) -> None:
        pytest.fail(self._words, pytrace=False)


class _Test(pytest.Item):
    def __init__(self, *, case: Case, place: _Place, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._case, self._place = case, place
        self.extra_keyword_matches.add(str(case.suite.get("suite") or ""))
        if reason := case.setting("skip", "reason"):
            self.add_marker(pytest.mark.skip(reason=str(reason)))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._case.test.line - 1, self.name

    def runtest(self) -> None:
        try:
            failures = list(self._trial().failures())
        except FixupError as error:
            failures = [(self._case.test.line, str(error))]
        if failures:
            file = self.nodeid.partition("::")[0]
            lines = (f"{file}:{line}: {words}" for line, words in failures)
            pytest.fail(harmless_lines("\n\n".join(lines)), pytrace=False)

    def _trial(self) -> Trial:
        case, (suites, chart, subcharts) = self._case, self._place
        case.require_known_keys()
        rendered = suites.chart(chart).rendered(case, subcharts)
        if rendered.is_switched_off:
            pytest.skip("its parent has switched this subchart off")
        snapshots = Snapshots(case, self.config.getoption("update_manifests"))
        return Trial(case, subcharts, rendered, snapshots, self._warn)

    def _warn(self, line: int, words: str) -> None:
        warnings.warn_explicit(harmless_lines(words), SuiteWarning, str(self.path), line)
