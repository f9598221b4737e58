"""Whether the reranker, which reads English only, can read a text."""

import re
from collections.abc import Callable

from openbrain.base.folding import fold

_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 400

# Function words that are common in one of the two, and rare in the other.
_ENGLISH = frozenset(
    """the and is are were has have had what when where which who why how does did of to for with
    from that this it my our your we you they she his not at be on""".split()  # noqa: SIM905
)
_OTHER_LATIN = frozenset(
    """der das und ist nicht ein eine wir ich wo wie wer wann welche mit von zu den im auf mein
    le la les des du une est et nous je qui que quel quelle pour dans avec sur pas il au mon
    el los las una es y por para con del se mi donde cuando como cual en de um uma os da em nao
    che di gli sono dove per non della lo het een van ik niet waar wat voor op och att det jag inte
    og er ikke jeg hvor jest nie na w z czy sie ja ei mikä bir ve bu yang dan ini itu untuk
    """.split()  # noqa: SIM905
)


def may_be_english(text: str) -> bool:
    """Whether the text could be English: false only on a sign of another language.

    A capitalised word may be a name, and gives none.
    """
    words = _WORD.findall(text[:_SAMPLE])
    english = sum(word.lower() in _ENGLISH for word in words)
    other = sum(
        word in _OTHER_LATIN or not (word.isascii() or (word.istitle() and fold(word).isascii()))
        for word in words
    )
    return not other or english > other


def is_english(text: str, knows: Callable[[str], bool]) -> bool:
    """Whether the text shows a sign of English.

    That is a function word, or mostly words that `knows` knows.
    """
    words = _WORD.findall(text[:_SAMPLE].lower())
    if not (words and may_be_english(text)):
        return False
    return not _ENGLISH.isdisjoint(words) or 3 * sum(map(knows, words)) >= 2 * len(words)
