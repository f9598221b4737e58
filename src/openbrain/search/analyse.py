"""From text to index terms. Stored text and queries go through the same steps."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import Stemmer

from openbrain.base.folding import fold

# Scripts that are written without spaces, or that glue particles to words: Thai, Lao, Burmese,
# Khmer, Japanese, Chinese and Korean.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003134f"
)
# Combining marks belong to their word, though `\w` leaves them out.
_MARKS = "\u00ad\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u0900-\u0963\u0966-\u0dff"
_LETTERS = rf"(?:[^\W_{_UNSPACED}]++|[{_MARKS}]){{1,50}}+"
_WORD = rf"{_LETTERS}(?:(?:[-./\\:@'’&]|::|_++){_LETTERS}){{0,50}}+(?:(?:\+\+|#)(?!\w))?"
_EMOJI = "[\u2600-\u27bf\U0001f300-\U0001faff]"
_TOKEN = re.compile(rf"({_WORD}|{_EMOJI})|([{_UNSPACED}]++)")
_CONTRACTION = re.compile(r"['’](?:s|d|m|ll|re|ve)$", re.IGNORECASE)
_JOINT = re.compile(r"[-./\\:@'’&_+#]+")
_PATH_JOINT = re.compile(r"[/\\:@]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SHORT_NUMBER = re.compile(r"\d{1,4}(?:st|nd|rd|th|s)?$")
_LONGEST_TERM = 100

STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren't as at be because been before being both
    but by can can't could couldn't did didn't do does doesn't doing don't during each for from had
    hadn't has hasn't have haven't having he her here hers herself him himself his how i if in into
    is isn't it its itself just me more most my myself no nor not of on once only or other our ours
    ourselves own same she should shouldn't so some such than that the their theirs them themselves
    then there these they this those through to too until us very was wasn't we were weren't what
    when where which while who whom whose why will with won't would wouldn't you your yours
    yourself""".split()  # noqa: SIM905
)


class Term(NamedTuple):
    text: str
    is_stop: bool = False  # Indexed, but searched for only when a query has nothing else.
    word: str = ""  # The plain word that it is the stem of, if it is one.

    @property
    def is_identifier(self) -> bool:
        """Whether it is a term that nobody types by chance.

        "run.sh" and "e4471" are; "long-term" and "2024" are not.
        """
        return not (
            self.text.replace("-", "").replace("'", "").isalpha() or _SHORT_NUMBER.match(self.text)
        )


def terms(text: str, *, as_query: bool = False) -> list[Term]:
    found: list[Term] = []
    for word, run in _TOKEN.findall(unicodedata.normalize("NFC", text)):
        found += _terms_of(word) if word else (Term(_plain(p)) for p in _pieces(run, as_query))
    return found


def content_terms(text: str) -> frozenset[str]:
    return frozenset(term.text for term in terms(text) if not term.is_stop)


def words_with(text: str, wanted: frozenset[str]) -> Iterator[str]:
    """The words of a text that give one of these terms."""
    for word, run in _TOKEN.findall(text):
        if run:
            yield from (piece for piece in _pieces(run, False) if _plain(piece) in wanted)
        for term in _terms_of(word):
            if term.text in wanted:
                yield word


def query_terms(text: str) -> list[Term]:
    found = list({term.text: term for term in terms(text, as_query=True)}.values())
    return [term for term in found if not term.is_stop] or found


_per_thread = threading.local()  # A stemmer keeps state while it works.


def stem(word: str) -> str:
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english", 0)
    return str(_per_thread.stemmer.stemWord(word))


def _pieces(run: str, as_query: bool) -> list[str]:
    """Cut a run of unspaced script into terms.

    Pairs of characters find any word; single ones are indexed for one-character queries.
    """
    widths = (min(len(run), 2),) if as_query else (1, 2)
    return [run[at : at + width] for width in widths for at in range(len(run) - width + 1)]


@lru_cache(maxsize=20_000)
def _terms_of(token: str) -> tuple[Term, ...]:
    """A word's stem; for an identifier, the whole, its path segments and its words."""
    token = _CONTRACTION.sub("", token[: 4 * _LONGEST_TERM])
    whole = _plain(token)
    pieces = [piece for piece in _JOINT.split(token) if piece]
    words = [word for piece in pieces for word in _HUMP.split(piece)]
    if words == [token] or whole in STOP_WORDS:
        return (_word(whole),) if whole else ()
    segments = [_plain(part) for part in _PATH_JOINT.split(token) if _JOINT.search(part)]
    found = [Term(text) for text in (whole, *segments) if _JOINT.search(text)]
    if "'" in whole:
        found.append(_word(whole.replace("'", "")))
    if not (whole.endswith(("++", "#")) and len(words) == 1):  # "C++" is not "C".
        found += [_word(_plain(word)) for word in (*pieces, *words)]
    return tuple({term.text: term for term in found if term.text}.values())


def _word(word: str) -> Term:
    if word in STOP_WORDS:
        return Term(word, is_stop=True)
    return Term(stem(word), word=word) if word.isalpha() else Term(word)


def _plain(text: str) -> str:
    return "".join(fold(text).split())[:_LONGEST_TERM]
