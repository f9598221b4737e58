"""Reading the queries that were written for a diary or a collection of pages."""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("queries")


class Asked(NamedTuple):
    category: str
    query: str
    relevant: list[int]  # Places in the diary or the collection. Empty if nothing answers.
    answer: str  # A few words of the first, or none.


def read_queries(name: str) -> list[Asked]:
    lines = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split("|") for line in lines if line]
    return [
        Asked(category, query, [int(n) - 1 for n in numbers.split(",") if n.strip()], answer)
        for category, query, numbers, answer in rows
    ]
