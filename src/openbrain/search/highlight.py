"""Which words of a passage matched."""

from openbrain.search.analyse import words_with

_MOST_WORDS = 12


def matched_words(passage: str, terms: frozenset[str]) -> list[str]:
    """The passage's words that give one of the terms.

    They are as written there, so that a door can mark them without analysing anything.
    """
    return list(dict.fromkeys(words_with(passage, terms)))[:_MOST_WORDS]
