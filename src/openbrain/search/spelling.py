"""What a query word that occurs nowhere may have been meant as.

The candidates are looked up in the index itself, so there is no vocabulary to keep in step, and
one namespace's words are never offered to another.
"""

from string import ascii_lowercase

from openbrain.search.analyse import STOP_WORDS, stem

_SHORTEST = 4  # Almost any shorter word is one slip away from another.
_SHORTEST_WITH_WRONG_LETTER = 6
_LONGEST = 24


def typo_candidates(word: str) -> dict[str, str]:
    """The words one slip of the finger away, by their stems."""
    if not _SHORTEST <= len(word) <= _LONGEST:
        return {}
    letters = ascii_lowercase if word.isascii() else _alphabet_around(word)
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    words = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts if len(tail) > 1]
    if len(word) > _SHORTEST:
        words += [head + tail[1:] for head, tail in cuts[1:] if tail]
        words += [head + letter + tail for head, tail in cuts[1:] for letter in letters]
    if len(word) >= _SHORTEST_WITH_WRONG_LETTER:
        words += [head + letter + tail[1:] for head, tail in cuts if tail for letter in letters]
    return {
        stem(candidate): candidate for candidate in reversed(words) if candidate not in STOP_WORDS
    }


def _alphabet_around(word: str) -> str:
    """The letters near the word's own, as an alphabet's letters lie together in Unicode."""
    middle = ord(sorted(word)[len(word) // 2])
    nearby = map(chr, range(max(middle - 32, 0), middle + 32))
    return "".join(letter for letter in nearby if letter.isalpha() and not letter.isupper())
