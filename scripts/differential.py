"""Makes one mistake at a time in valid objects, and compares `check` with a real API server.

    differential.py [--seed N] [--count N] [--record FILE] FILE_OR_FOLDER...

It prints each disagreement, and the rates. With --record it writes the server's verdict on every
mistake instead, so that a test can compare without a server.
"""

import argparse
import copy
import random
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import apiserver

import manifest_fixups as mf

_GONE = object()
# Any other status, such as that of an admission plugin, is no verdict on the object itself.
ACCEPTED, REFUSED, NO_VERDICT = "a", "r", "-"
VERDICTS = {201: ACCEPTED, 400: REFUSED, 422: REFUSED}


def wrong_values(value: Any) -> list[Any]:
    if isinstance(value, bool):
        return [_GONE, not value, "yes"]
    if isinstance(value, (int, float)):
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


@dataclass(frozen=True)
class Case:
    """A valid object, its CRD if it has one, and the wrong value that goes to one path of it."""

    valid: dict[str, Any]
    crd: mf.Resource | None
    path: tuple[Any, ...]
    wrong: Any

    @property
    def place(self) -> str:
        return f"{self.valid['kind']}/{self.valid['metadata']['name']} {mf.kube.pointer(self.path)}"

    @property
    def body(self) -> dict[str, Any]:
        holder = body = copy.deepcopy(self.valid)
        for step in self.path[:-1]:
            holder = holder[step]
        if self.wrong is _GONE:
            del holder[self.path[-1]]
        else:
            holder[self.path[-1]] = self.wrong
        return body


def objects_of(manifest: mf.Manifest) -> list[dict[str, Any]]:
    bodies = [each.read() for each in manifest if each.group_kind != mf.kube.CRD]
    for body in bodies:
        body["metadata"].pop("namespace", None)
    return bodies


def cases_of(bodies: Iterable[dict[str, Any]], manifest: mf.Manifest) -> list[Case]:
    crds = mf.analysis.definitions(manifest)
    return [
        Case(body, crds.get(mf.kube.group_kind(body)), *each)
        for body in bodies
        for each in mistakes(body)
    ]


def accepted_by(server: apiserver.Server, manifest: mf.Manifest) -> list[dict[str, Any]]:
    """Create the CRDs, and return those of the other objects that the server takes as they are."""
    crds, bodies = mf.analysis.definitions(manifest), objects_of(manifest)
    for crd in crds.values():
        server.create(crd.read(), dry_run=False)
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and any(
        server.create(body)[0] == 404 for body in bodies if mf.kube.group_kind(body) in crds
    ):
        time.sleep(0.2)
    return [body for body in bodies if server.create(body)[0] == 201]


def verdict_of(server: apiserver.Server, case: Case) -> str:
    return VERDICTS.get(server.create(case.body)[0], NO_VERDICT)


def compare(judged: Iterable[tuple[Case, str]]) -> tuple[Counter[str], list[str]]:
    """How often each outcome came up, and a line for each disagreement with the verdicts."""
    tally, lines = Counter[str](), []
    for case, verdict in judged:
        crds = [case.crd] if case.crd else []
        found = mf.check(mf.Manifest([case.body]), namespace="default", crds=crds)
        errors = [each.message for each in found if each.severity == "error"]
        if verdict == REFUSED:
            foreseen = errors or any(each.rule == "unknown-field" for each in found)
            outcome = "foreseen" if foreseen else "missed"
        elif verdict == ACCEPTED:
            outcome = "false error" if errors else "accepted"
        else:
            outcome = "other"
        tally[outcome] += 1
        if outcome in ("missed", "false error"):
            change = "dropped" if case.wrong is _GONE else repr(case.wrong)[:30]
            lines.append(f"{outcome}: {case.place} {change} {errors}")
    return tally, lines


def record(server: apiserver.Server, cases: list[Case]) -> str:
    """A line for each place, with a letter for each of the wrong values that were tried there."""
    return "".join(
        f"{place} {''.join(verdict_of(server, case) for case in own)}\n"
        for place, own in groupby(cases, key=lambda case: case.place)
    )


def recorded(text: str, cases: list[Case]) -> list[tuple[Case, str]]:
    """Each case with its verdict. It fails if the record was made from other objects."""
    letters = [
        (place, letter)
        for place, _, verdicts in (line.rpartition(" ") for line in text.splitlines())
        for letter in verdicts
    ]
    if [place for place, _ in letters] != [case.place for case in cases]:
        raise ValueError("the record is of other objects; run `make verdicts`")
    return [(case, letter) for case, (_, letter) in zip(cases, letters, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1500)
    parser.add_argument("--record", type=Path)
    parser.add_argument("sources", nargs="+")
    options = parser.parse_args()
    manifest = mf.load(*options.sources)
    with tempfile.TemporaryDirectory() as folder, apiserver.running(Path(folder)) as server:
        cases = cases_of(accepted_by(server, manifest), manifest)
        if options.record:
            options.record.write_text(record(server, cases))
            return
        sample = random.Random(options.seed).sample(cases, min(options.count, len(cases)))
        tally, lines = compare((case, verdict_of(server, case)) for case in sample)
    print(*sorted(lines), dict(tally), sep="\n")


if __name__ == "__main__":
    main()
