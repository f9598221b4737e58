"""Reading lines, without letting one of them fill the memory or cost the others."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from openbrain.formats.record import BadRecord

LONGEST_LINE = 10_000_000
LONGEST_JSON_LINE = 100_000_000


def lines_of(
    file: IO[str],
    too_long: list[BadRecord],
    longest: int = LONGEST_LINE,
    may_be_longer: Callable[[str], bool] = lambda start: False,
) -> Iterator[str]:
    """The lines. One that is too long is added to `too_long`, and read as a blank one."""
    pieces = iter(partial(file.readline, longest + 1), "")
    for number, line in enumerate(pieces, start=1):
        if len(line) <= longest or line.endswith("\n"):
            yield line
        elif may_be_longer(line):
            yield line + file.readline()
        else:
            next((piece for piece in pieces if piece.endswith("\n")), None)  # Passes its rest.
            cause = f"Line {number} has more than {longest:,} characters, and was left out."
            too_long.append(BadRecord(number, f"{cause} Split it."))
            yield "\n"
