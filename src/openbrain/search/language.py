"""Whether the reranker, which reads English only, can read a text. In doubt it cannot."""

import re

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
    """False on any sign of another language. Names and jargon alone give no such sign."""
    words = _WORD.findall(text[:_SAMPLE].lower())
    english = sum(word in _ENGLISH for word in words)
    other = sum(word in _OTHER_LATIN or not word.isascii() for word in words)
    return not other or english > other
