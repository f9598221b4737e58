"""One text written as its differences from another, so that a history grows by what changed."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

# Each piece is literal text, or the start and end of a stretch of the other text.
Edits = list[str | tuple[int, int]]

_SHORTEST_TEXT = 200  # A shorter one is not worth the indirection.
_SHORTEST_COPY = 16  # About the room that a start and an end take.


def edits_between(source: str, target: str) -> Edits | None:
    """The edits that make `target` out of `source`, or None if they would save little.

    It takes linear time: what the two ends do not share is compared line by line.
    """
    if len(target) < _SHORTEST_TEXT:
        return None
    most = min(len(source), len(target))
    head = _longest(most, lambda size: source.startswith(target[:size]))
    tail = _longest(most - head, lambda size: source.endswith(target[len(target) - size :]))
    starts, position = {}, head
    for line in source[head : len(source) - tail].splitlines(keepends=True):
        starts[line] = position
        position += len(line)

    edits: Edits = [(0, head)]
    literal: list[str] = []
    for line in target[head : len(target) - tail].splitlines(keepends=True):
        last = edits[-1]
        if not literal and isinstance(last, tuple) and source.startswith(line, last[1]):
            edits[-1] = (last[0], last[1] + len(line))
        elif line in starts and len(line) >= _SHORTEST_COPY:
            edits += ["".join(literal), (starts[line], starts[line] + len(line))]
            literal = []
        else:
            literal.append(line)
    edits += ["".join(literal), (len(source) - tail, len(source))]
    edits = [each for each in edits if (each if isinstance(each, str) else each[0] < each[1])]
    size = sum(len(each) if isinstance(each, str) else _SHORTEST_COPY for each in edits)
    return edits if size < len(target) / 2 else None


def edited(source: str, edits: Sequence[str | Sequence[int]]) -> str:
    return "".join(each if isinstance(each, str) else source[each[0] : each[1]] for each in edits)


def length_of(edits: Edits) -> int:
    return sum(len(each) if isinstance(each, str) else abs(each[1] - each[0]) for each in edits)


def _longest(most: int, fits: Callable[[int], bool]) -> int:
    """The largest size that fits, by halving: a loop over the characters would be far slower."""
    if fits(most):
        return most
    return bisect_left(range(1, most), True, key=lambda size: not fits(size))
