"""Prints a pin for the lowest version of each dependency that pyproject.toml allows."""

import re
from pathlib import Path

if __name__ == "__main__":
    project = (Path(__file__).parents[1] / "pyproject.toml").read_text()
    declared = project.partition("\ndependencies = [")[2].partition("]")[0]
    print(*(f"{name}=={version}" for name, version in re.findall(r'"(.+?)>=(.+?)"', declared)))
