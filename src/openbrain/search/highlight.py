"""Which words of a passage matched."""

from openbrain.search.analyse import words_with

_MOST_WORDS = 12


def matched_words(passage: str, terms: frozenset[str]) -> list[str]:
    """As they are written there, so that a door can mark them without analysing anything."""
    return list(dict.fromkeys(words_with(passage, terms)))[:_MOST_WORDS]
