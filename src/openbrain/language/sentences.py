"""Cutting text into sentences."""

import re

_BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\be\.g\.)[ \t]++(?=\S)|(?<=[。！？])|\n++"
)
_CLAUSE = re.compile(r"(?<=[a-z0-9])[,;] (?=[a-z])|(?<=\w)\. (?=[A-Z])")
_SHORTEST_CLAUSE = 5


def sentences(text: str) -> list[str]:
    return [part for part in map(str.strip, _BOUNDARY.split(text)) if part]


def main_clause(text: str) -> str:
    """A statement's claim, without the remarks that trail it."""
    claim, *rest = _CLAUSE.split(text)
    while rest and len(claim.split()) < _SHORTEST_CLAUSE:
        claim += f", {rest.pop(0)}"
    return claim.rstrip(".") + "."
