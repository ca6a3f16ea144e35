"""Times whole processes, in turn, so that a busy spell slows all of them alike."""

import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A child's peak memory starts at its parent's, so a small process has to be the parent.
_LAUNCHER = """
import os, sys, time
output = [(os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=output)
_, status, usage = os.wait4(child, 0)
unit = 1 << (20 if sys.platform == "darwin" else 10)
print(time.perf_counter() - start, usage.ru_maxrss / unit, usage.ru_utime + usage.ru_stime)
sys.exit(status != 0)
"""
_SLOW_SECONDS = 12  # a command that takes longer is run once


@dataclass(frozen=True)
class Result:
    seconds: float
    mebibytes: float
    output: Path
    cpu_seconds: float


def measure(commands: dict[str, list[object]], runs: int, folder: Path) -> dict[str, Result]:
    """Median time and peak memory. The first round only warms the caches."""
    samples: dict[str, list[tuple[float, ...]]] = {name: [] for name in commands}
    outputs = {name: folder / f"{number}.out" for number, name in enumerate(commands)}
    for _ in range(runs + 1):
        for name, argv in commands.items():
            if samples[name] and samples[name][0][0] > _SLOW_SECONDS:
                continue
            launch = [sys.executable, "-S", "-c", _LAUNCHER, outputs[name], *argv]
            done = subprocess.run(
                list(map(str, launch)), capture_output=True, text=True, cwd=folder
            )
            if done.returncode:
                raise SystemExit(f"{name} failed:\n{done.stderr[-2000:]}")
            samples[name].append(tuple(map(float, done.stdout.split())))
    return {
        name: Result(
            statistics.median(s for s, _, _ in taken[1:] or taken),
            max(m for _, m, _ in taken),
            outputs[name],
            statistics.median(cpu for _, _, cpu in taken[1:] or taken),
        )
        for name, taken in samples.items()
    }
