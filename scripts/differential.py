"""Makes one mistake at a time in valid objects, and compares `check` with a real API server.

    differential.py [--seed N] [--count N] FILE_OR_FOLDER...

It prints each disagreement, and the rates. The tests run it on a small fixture.
"""

import argparse
import copy
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import apiserver

import manifest_fixups as mf

_GONE = object()


def wrong_values(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [_GONE, not value, "yes"]
    if isinstance(value, int):
        return [_GONE, 0, -5, 99_999, f"{value}"]
    if isinstance(value, str):
        return [_GONE, "", 7, value.upper(), f"{value}Z", f"{value}_", f"{value} y", value * 9]
    if isinstance(value, list):
        return [_GONE, [], [*value, *value[:1]], "text"]
    return [_GONE, {}, [], {**(value or {}), "surplus": "x"}]


def mistakes(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if path or key not in ("apiVersion", "kind", "metadata"):
                yield from (((*path, key), wrong) for wrong in wrong_values(item))
                yield from mistakes(item, (*path, key))


def with_mistake(body: Any, path: tuple[Any, ...], wrong: Any) -> Any:
    holder = body = copy.deepcopy(body)
    for step in path[:-1]:
        holder = holder[step]
    if wrong is _GONE:
        del holder[path[-1]]
    else:
        holder[path[-1]] = wrong
    return body


def compare(
    server: apiserver.Server, manifest: mf.Manifest, seed: int, count: int
) -> tuple[Counter[str], list[str]]:
    """How often each outcome came up, and a line for each disagreement."""
    crds = mf.analysis.definitions(manifest)
    for crd in crds.values():
        server.create(crd.read(), dry_run=False)
    bodies = [each.read() for each in manifest if each.group_kind != mf.kube.CRD]
    for body in bodies:
        body["metadata"].pop("namespace", None)
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and any(
        server.create(body)[0] == 404 for body in bodies if mf.kube.group_kind(body) in crds
    ):
        time.sleep(0.2)
    valid = [body for body in bodies if server.create(body)[0] == 201]
    cases = [(body, *each) for body in valid for each in mistakes(body)]
    tally, lines = Counter({"invalid to begin with": len(bodies) - len(valid)}), []
    for body, path, wrong in random.Random(seed).sample(cases, min(count, len(cases))):
        bad, crd = with_mistake(body, path, wrong), crds.get(mf.kube.group_kind(body))
        status, said = server.create(bad)
        found = mf.check(mf.Manifest([bad]), namespace="default", crds=[crd] if crd else [])
        errors = [each.message for each in found if each.severity == "error"]
        if status in (400, 422):
            foreseen = errors or any(each.rule == "unknown-field" for each in found)
            outcome = "foreseen" if foreseen else "missed"
        else:
            outcome = "other" if status != 201 else "false error" if errors else "accepted"
        tally[outcome] += 1
        if outcome in ("missed", "false error"):
            change = "dropped" if wrong is _GONE else repr(wrong)[:30]
            lines.append(
                f"{outcome}: {body['kind']} {mf.kube.pointer(path)} {change}: {errors or said}"
            )
    return tally, lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("sources", nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, apiserver.running(Path(folder)) as server:
        tally, lines = compare(server, mf.load(*options.sources), options.seed, options.count)
    print(*sorted(lines), dict(tally), sep="\n")


if __name__ == "__main__":
    main()
