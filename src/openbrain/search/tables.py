"""A table's rows as sentences. Neither a model nor a person can use a cell without its column."""

import re
from bisect import bisect_right
from typing import NamedTuple

TABLE = re.compile(r"^(?P<head>\|.*+)\n\|[ \t:|-]++\r?\n(?P<rows>(?:\|.*+\n?)++)", re.MULTILINE)

_WIKILINK = re.compile(r"\[\[(?:[^\[\]|\n]*\|)?([^\[\]|\n]+)\]\]")
_HEAD_WITHIN = 20_000  # Characters before a passage.


class SpelledOut(NamedTuple):
    text: str
    pieces: list[tuple[int, int, bool]]  # Each one's start here and in the passage; is it a row?

    def in_passage(self, at: int) -> int:
        """Where a place in this text is in the passage. In a row, that is its first cell."""
        here, there, is_row = self.pieces[bisect_right(self.pieces, at, key=lambda e: e[0]) - 1]
        return there + (len("| ") if is_row else at - here)


def spelled_out(passage: str, whole: str) -> SpelledOut:
    """The passage with its rows as sentences. Their table may start earlier in the whole text."""
    at = whole.find(passage) if "|" in passage else -1
    if at < 0:
        return SpelledOut(passage, [(0, 0, False)])
    before = whole[max(at - _HEAD_WITHIN, 0) : at]
    text, pieces, done = "", [], 0
    for table in TABLE.finditer(before + passage):
        for row in re.finditer(".+", table["rows"]):
            start = table.start("rows") + row.start() - len(before)
            if start < 0:
                continue
            prose_ends = max(table.start() - len(before), done) if not row.start() else start
            pieces.append((len(text), done, False))
            text += passage[done:prose_ends]
            pieces.append((len(text), start, True))
            text += named(table["head"], row[0])
            done = start + len(row[0])
    return SpelledOut(text + passage[done:], [*pieces, (len(text), done, False)])


def named(head: str, row: str) -> str:
    names, cells = (re.split(r"(?<!\\)\|", unlinked(line))[1:] for line in (head, row))
    pairs = zip(map(str.strip, names), map(str.strip, cells), strict=False)
    return "; ".join(f"{name}: {cell}".replace("\\|", "|") for name, cell in pairs if cell) + "."


def unlinked(text: str) -> str:
    return " ".join(_WIKILINK.sub(r"\1", text).split())
