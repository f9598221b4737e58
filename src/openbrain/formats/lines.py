"""Reading lines, without letting one of them fill the memory."""

from collections.abc import Iterator
from functools import partial
from typing import IO

from openbrain.base.errors import InvalidInputError

LONGEST_LINE = 10_000_000
LONGEST_JSON_LINE = 100_000_000  # A line of an export holds every version of its memory.


class LongLineError(InvalidInputError):
    def __init__(self, line: int, longest: int) -> None:
        super().__init__(
            f"A line has more than {longest:,} characters, so the rest of the file was not read. "
            "Split or remove it."
        )
        self.line = line


def lines_of(file: IO[str], longest: int = LONGEST_LINE) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), start=1):
        if len(line) > longest and not line.endswith("\n"):
            raise LongLineError(number, longest)
        yield line
