"""Matches the lines of two texts in about linear time, where difflib can take cubic time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_WINDOW = 60


class LineMatcher(SequenceMatcher[str]):
    """Lines that each text has once are anchors. Between them, difflib sees a window at a time."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for i, j in _matches(self._old, self._new):
            if blocks and (blocks[-1].a, blocks[-1].b) == (
                i - blocks[-1].size,
                j - blocks[-1].size,
            ):
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(Match(i, j, 1))
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    i = j = 0
    is_short = max(len(old), len(new)) <= _WINDOW
    for old_end, new_end in [*([] if is_short else _anchors(old, new)), (len(old), len(new))]:
        yield from ((i + a, j + b) for a, b in _in_windows(old[i:old_end], new[j:new_end]))
        if old_end < len(old):
            yield old_end, new_end
        i, j = old_end + 1, new_end + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest run of unique lines that both have in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: j for j, line in enumerate(new) if in_new[line] == in_old[line] == 1}
    pairs = [(i, places[line]) for i, line in enumerate(old) if line in places]
    # `ends[n]` is the smallest place in the new text at which a run of n + 1 lines can end.
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(run):
            run.append(pair)
    return run[::-1]


def _in_windows(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    tail = 0
    while tail < min(len(old), len(new)) and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old_end, new_end = len(old) - tail, len(new) - tail
    i = j = 0
    while i < old_end and j < new_end:
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        windows = old[i : min(i + _WINDOW, old_end)], new[j : min(j + _WINDOW, new_end)]
        *blocks, _ = SequenceMatcher(None, *windows).get_matching_blocks()
        yield from ((i + a + n, j + b + n) for a, b, size in blocks for n in range(size))
        a, b, size = blocks[-1] if blocks else (0, 0, 0)
        # To move on by less than half a window would cost the linear time.
        skipped = max(0, _WINDOW // 2 - max(a, b) - size)
        i, j = i + a + size + skipped, j + b + size + skipped
    yield from ((old_end + n, new_end + n) for n in range(tail))
