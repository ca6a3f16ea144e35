"""The program that evaluates jq expressions. As a process of its own, it can be ended."""

import json
import sys
from contextlib import suppress

import jq


def main(arguments: list[str]) -> int:
    """Print the paths that the expressions in `arguments` select in any object on stdin."""
    bodies, paths = json.load(sys.stdin), []
    for expression in arguments:
        for body in bodies:
            with suppress(ValueError):  # Argo CD passes over an expression that fails.
                paths += jq.compile(f"path({expression})").input_value(body).all()
    print(json.dumps(paths))
    return 0
