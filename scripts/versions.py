"""Compares `check --kube-version` with the API server of that version.

    versions.py 1.29 FILE_OR_FOLDER...

The valid objects among these get each optional field in turn, and blind mistakes. It prints each
disagreement, and the counts.
"""

import random
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import apiserver
import differential
import releases
from optional_fields import Path, with_each_optional_field

import manifest_fixups as mf
from manifest_fixups._data import dig
from manifest_fixups.kube._api.secrets import secret_as_stored

DROPPED, MAYBE_DROPPED = "d", "?"


class Trial(NamedTuple):
    body: dict[str, Any]
    path: Path
    crd: mf.Resource | None = None
    is_an_addition: bool = True


def optional_trials(bodies: Iterable[dict[str, Any]]) -> Iterator[Trial]:
    """Yield a trial of each optional field, for the first object of each kind."""
    for body in {body["kind"]: body for body in reversed(list(bodies))}.values():
        yield from (Trial(more, path) for path, more in with_each_optional_field(body))


def blind_trials(bodies: list[dict[str, Any]], manifest: mf.Manifest, count: int) -> list[Trial]:
    cases = differential.cases_of(bodies, manifest)
    sample = random.Random(1).sample(cases, min(count, len(cases)))
    return [Trial(case.body, case.path, case.crd, False) for case in sample]


def verdict_of(server: apiserver.Server, trial: Trial) -> tuple[str, str]:
    """Return the server's verdict and its words. It may accept an object and drop the new field."""
    status, words = server.create(trial.body)
    verdict = differential.VERDICTS.get(status, differential.NO_VERDICT)
    if verdict == differential.ACCEPTED and trial.is_an_addition:
        sent, stored = (
            dig(secret_as_stored(body), trial.path) for body in (trial.body, server.stored)
        )
        # Go does not write a zero value, so there a drop cannot be told from none.
        if stored is None:
            return (MAYBE_DROPPED if sent in (None, False, {}, "", [""]) else DROPPED), ""
        if trial.path[-1] == "procMount" and stored != sent:
            return DROPPED, ""
    return verdict, words


def outcome_of(trial: Trial, verdict: str, version: str) -> tuple[str, list[str]]:
    crds = [trial.crd] if trial.crd else []
    found = mf.check(
        mf.Manifest([trial.body]), namespace="default", kube_version=version, crds=crds
    )
    errors = [each.message for each in found if each.severity == "error"]
    rules = {each.rule for each in found}
    if verdict == differential.REFUSED:
        return "refusal foreseen" if errors or "unknown-field" in rules else "refusal missed", []
    if verdict == differential.NO_VERDICT:
        return "no verdict", []
    if errors:
        return "false error", errors
    if verdict == DROPPED:
        return "drop foreseen" if "dropped-field" in rules else "drop missed", []
    is_kept = verdict == differential.ACCEPTED and trial.is_an_addition
    return "false drop" if is_kept and "dropped-field" in rules else "accepted", []


def compare(
    server: apiserver.Server, trials: Iterable[Trial], version: str
) -> tuple[Counter[str], list[str]]:
    """Return how often each outcome came up, and a line for each disagreement."""
    tally, lines = Counter[str](), []
    for trial in trials:
        verdict, words = verdict_of(server, trial)
        outcome, errors = outcome_of(trial, verdict, version)
        tally[outcome] += 1
        if outcome.startswith("false") or outcome.endswith("missed"):
            place = f"{trial.body['kind']} {mf.kube.pointer(trial.path)}"
            value = repr(dig(trial.body, trial.path))[:40]
            lines.append(
                f"{outcome}: {place} {value} {errors or words.partition('invalid: ')[2] or words}"
            )
    return tally, lines


def trials_for(server: apiserver.Server, manifest: mf.Manifest, mistakes: int) -> list[Trial]:
    for name in ("default", "word"):  # A Pod needs its account.
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}
        server.create(account, dry_run=False)
    bodies = differential.accepted_by(server, manifest)
    return [*optional_trials(bodies), *blind_trials(bodies, manifest, mistakes)]


def main() -> None:
    version, manifest = sys.argv[1], mf.load(*sys.argv[2:])
    with releases.server_of(int(version.removeprefix("1."))) as server:
        tally, lines = compare(server, trials_for(server, manifest, 1500), version)
    print(*sorted(lines), dict(tally), sep="\n")


if __name__ == "__main__":
    main()
