"""Which words of a passage matched."""

from openbrain.search.analyse import tokens

_MOST_WORDS = 12


def matched_words(passage: str, terms: frozenset[str]) -> list[str]:
    """As they are written there, so that a door can mark them without analysing anything."""
    words = (
        passage[token.start : token.end]
        for token in tokens(passage)
        if any(term.text in terms for term in token.terms)
    )
    return list(dict.fromkeys(words))[:_MOST_WORDS]
