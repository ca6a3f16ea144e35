"""Draws mutants of the source at random, and counts those that the tests without a server kill.

    mutants.py [--seed N] [--count N] [--seconds N] --source PATH... --tests PATH...

The mutations are mutmut's. Its own runner cannot tell which tests reach a line through the command,
which most of these do, so one run under coverage.py finds that out. Each mutant then meets the
tests that reach its line, the likeliest first, for at most --seconds. The count is a lower bound.
"""

import argparse
import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import coverage
import libcst
from mutmut.mutation.file_mutation import create_mutations

PYTEST = [sys.executable, "-m", "pytest", "-q", "-m", "not e2e", "-p", "no:cacheprovider"]
QUICK_SECONDS = 0.05
# Each test's lines are recorded under its name, also those of the programs that it starts.
PLUGIN = """
import os, coverage

def pytest_runtest_logstart(nodeid):
    os.environ["TEST_ID"] = nodeid.encode().hex()
    if running := coverage.Coverage.current():
        running.switch_context(os.environ["TEST_ID"])

def pytest_runtest_logreport(report):
    if report.failed:
        return
    with open(os.environ["DURATIONS"], "a") as file:
        print(report.nodeid.encode().hex(), report.duration, file=file)
"""


@dataclass(frozen=True)
class Mutant:
    file: Path
    line: int
    change: str
    text: str

    @property
    def is_in_a_function(self) -> bool:
        nodes = ast.walk(ast.parse(self.file.read_text()))
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return any(node.body[0].lineno <= self.line <= node.end_lineno for node in functions)


def draw(sources: list[Path], count: int, seed: int) -> list[Mutant]:
    files = [file for path in sources for file in (sorted(path.rglob("*.py")) or [path])]
    everything = []
    for file in files:
        module, mutations, *_ = create_mutations(str(file), file.read_text())
        everything += [(file, module, each) for each in mutations if each.source_span]
    print(f"{len(everything)} mutants are possible in {len(files)} files")
    drawn = []
    for file, module, mutation in random.Random(seed).sample(everything, count):
        nodes = (mutation.original_node, mutation.mutated_node)
        old, new = (" ".join(libcst.Module([]).code_for_node(node).split()) for node in nodes)
        text = module.deep_replace(*nodes).code
        drawn.append(Mutant(file, mutation.source_span.start_line, f"{old} -> {new}", text))
    return drawn


def measure(
    sources: list[Path], tests: list[str], folder: Path
) -> tuple[coverage.CoverageData, dict[str, float]]:
    """Run the `tests`, and return which lines each reaches and how long each takes."""
    included = ",".join(f"{path.resolve()}{'/*' * path.is_dir()}" for path in sources)
    (folder / "naming.py").write_text(PLUGIN)
    (folder / "rc").write_text(
        f"[run]\ninclude = {included}\nparallel = true\n"
        f"data_file = {folder}/data\ncontext = ${{TEST_ID}}\n"
    )
    env = {
        "PYTHONPATH": f"{Path('src').resolve()}:{folder}",
        "COVERAGE_PROCESS_START": str(folder / "rc"),
        "DURATIONS": str(folder / "durations"),
    }
    subprocess.run(
        [*PYTEST, "-n", "auto", "-p", "naming", *tests], env=os.environ | env, check=True
    )
    measured = coverage.Coverage(config_file=str(folder / "rc"))
    measured.combine()
    durations: dict[str, float] = defaultdict(float)
    for name, seconds in map(str.split, (folder / "durations").read_text().splitlines()):
        durations[name] += float(seconds) / 2  # Both xdist and its worker report each test.
    return measured.get_data(), durations


def tests_for(
    mutant: Mutant, contexts: dict[int, list[str]], durations: dict[str, float]
) -> list[str]:
    """Return the tests that reach a mutant's line, those that are likeliest to kill it first.

    After the very quick ones come those that reach lines of the file which few others do.
    """
    by_line = {
        line: {name.rpartition("|")[2] for name in names} & durations.keys()
        for line, names in contexts.items()
    }
    rarity: dict[str, float] = defaultdict(float)
    for names in by_line.values():
        for name in names:
            rarity[name] += 1 / len(names)
    # A statement of several lines may be recorded under an earlier one.
    reaching = next(filter(None, (by_line.get(mutant.line - back) for back in range(8))), set())
    # A table is read once in a process, but any test of the file may use it.
    names = reaching if mutant.is_in_a_function else rarity
    return sorted(names, key=lambda name: (durations[name] > QUICK_SECONDS, -rarity[name], name))


def is_killed(mutant: Mutant, tests: list[str], seconds: float) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree("src", f"{folder}/src")
        Path(folder, mutant.file).write_text(mutant.text)
        env = os.environ | {"PYTHONPATH": f"{folder}/src"}
        argv = [*PYTEST, "-x", f"--basetemp={folder}/tmp", *tests]
        try:
            done = subprocess.run(argv, env=env, capture_output=True, timeout=4 * seconds + 60)
        except subprocess.TimeoutExpired:
            return True
    fails_to_import = b"ERROR collecting" in done.stdout or b"loading conftest" in done.stderr
    return done.returncode == 1 or fails_to_import


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=90)
    parser.add_argument("--source", type=Path, nargs="+", required=True)
    parser.add_argument("--tests", nargs="+", required=True)
    options = parser.parse_args()
    mutants = draw(options.source, options.count, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        data, durations = measure(options.source, options.tests, Path(folder))
        contexts = {m.file: data.contexts_by_lineno(str(m.file.resolve())) for m in mutants}

    def judge(mutant: Mutant) -> bool:
        names = tests_for(mutant, contexts[mutant.file], durations)
        totals = accumulate(durations[name] for name in names)
        chosen = [n for n, total in zip(names, totals, strict=True) if total <= options.seconds]
        tests = [bytes.fromhex(name).decode() for name in chosen or names[:1]]
        if not (killed := bool(tests) and is_killed(mutant, tests, options.seconds)):
            tried = f"{len(tests)} of {len(names)} tests"
            print(f"{mutant.file}:{mutant.line} ({tried}): {mutant.change[:200]}", flush=True)
        return killed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        print(f"{sum(pool.map(judge, mutants))} of {len(mutants)} mutants are killed")


if __name__ == "__main__":
    main()
