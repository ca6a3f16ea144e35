"""`check` beside what a real API server said of each mistake. `make verdicts` records that."""

import differential
import pytest
from support import FIXTURES, needs_cel

import manifest_fixups as mf


@pytest.mark.parametrize("part", range(2))
@needs_cel
def test_one_mistake_at_a_time(part):
    manifest = mf.load(FIXTURES / "accepted.yaml")
    cases = differential.cases_of(differential.objects_of(manifest), manifest)
    judged = differential.recorded((FIXTURES / "verdicts.txt").read_text(), cases)
    tally, lines = differential.compare(judged[part::2])
    assert tally["foreseen"] > 1000 and tally["accepted"] > 500
    assert not tally["false error"] and tally["missed"] <= 0.01 * tally["foreseen"], lines
