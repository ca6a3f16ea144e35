"""Verdicts of real programs, kept so that the tests without a server have a judge too.

An end-to-end test holds each record to its program, and `make verdicts` writes them again.
"""

import json
import os

from support import FIXTURES


def recorded(name):
    lines = (FIXTURES / "records" / f"{name}.jsonl").read_text().splitlines()
    return dict(map(json.loads, lines))


def hold_to_record(name, verdicts):
    """The `verdicts`, which a real program has just given, may be those of only some cases."""
    verdicts = json.loads(json.dumps(verdicts))
    if os.environ.get("RECORD_VERDICTS"):
        lines = (json.dumps(pair, sort_keys=True) + "\n" for pair in sorted(verdicts.items()))
        (FIXTURES / "records" / f"{name}.jsonl").write_text("".join(lines))
    record = recorded(name)
    differing = [
        f"{case}:\n  recorded: {record.get(case)}\n  now: {verdict}"
        for case, verdict in verdicts.items()
        if verdict != record.get(case)
    ]
    assert verdicts and not differing, "\n".join(differing)
