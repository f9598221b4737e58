"""How two statements differ, in the ways that tell a changed fact from a second fact."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from openbrain.language.names import Mention, is_noise, mentions
from openbrain.search.analyse import STOP_WORDS, content_terms, stem
from openbrain.search.periods import MONTHS, WEEKDAY

_NUMBER_WORD = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|forty|fifty"
)
_MONTH = "|".join(month.title() for month in MONTHS)
_VALUES = {
    "5": re.compile(
        rf"(?<![\w-])\d++(?:[.,:]\d++)*+(?:st|nd|rd|th)?|\b(?:{_NUMBER_WORD})\b", re.IGNORECASE
    ),
    "Monday": re.compile(rf"\b{WEEKDAY}", re.IGNORECASE),
    "March": re.compile(rf"\b(?:{_MONTH})\b"),
}
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|rather than|from now on|these days|new|(?:switch"
    r"|chang|mov|replac|renam"
    r"|migrat|postpon|cancell?|dropp|stopp|rais|lower|increas|reduc|extend|upgrad|revers|revert"
    r"|retir)ed"
    r"|called off|gave up|quit|left|sold)\b",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"\b(?:was|were|had|did|went|got|ran|took|made|paid|met|saw|won|lost|came|gave|spent|bought"
    r"|sold|read)\b"
    r"|(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bget )(?<!\bgets )\b\w{3,}ed\b",
    re.IGNORECASE,
)
_PRESENT = re.compile(
    r"\b(?:is|are|has|have|will|does|do|can|must|needs?|uses?)\b|n't\b|'ll\b", re.IGNORECASE
)
# The person spoken to is not the subject.
_SPOKEN_TO = re.compile(
    r"(?:, |\b(?:Hey|Hi|Hello|Bye|Thanks|Dear|Wow) |^)[A-Z][a-z]+(?=[,!]|[.?](?: |$))"
)
_PARALLEL_FROM = 0.5


class Contrast:
    """A comparison of an older statement with a newer one.

    Each figure is worked out when it is asked for: a capture needs only the first few.
    """

    def __init__(self, older: str, newer: str) -> None:
        self._texts = (older, newer)
        self._named = (_subjects(older), _subjects(newer))
        self._names = [[each.name for each in side if each.is_certain] for side in self._named]
        from_both = (*_also_in(*self._named, newer), *_also_in(*self._named[::-1], older))
        self.shared_names = list(dict.fromkeys(from_both))
        self.has_names = any(self._named)
        # Each names something, and nothing in common.
        self.names_differ = all(self._names) and not self.shared_names

    @property
    def overlap(self) -> float:
        """The share of the older one's words, names aside, that the newer one has."""
        older, newer = self._texts
        of_names = {each for name in (*self.shared_names, *self._names[0]) for each in _stems(name)}
        plain = {each for each in _stems(_CHANGE.sub("", older)) - of_names if each.isalpha()}
        return len(plain & _stems(newer)) / max(len(plain), 1)

    @property
    def has_change_word(self) -> bool:
        return bool(_CHANGE.search(self._texts[1]))

    @property
    def older_is_event(self) -> bool:
        return _is_event(self._texts[0])

    @property
    def is_repetition(self) -> bool:
        """Whether they are two events, told in the same words."""
        return all(map(_is_event, self._texts)) and not self.has_change_word and self.swaps > 0

    @property
    def values_differ(self) -> bool:
        old, new = (
            {v.lower() for r in _VALUES.values() for v in r.findall(t)} for t in self._texts
        )
        return bool(old - new and new - old)

    @property
    def swaps(self) -> int:
        """In how many places one has a word for the other's; 0 unless they are built alike."""
        return _swaps(*self._texts)

    @property
    def with_stand_ins(self) -> tuple[str, str]:
        """Both texts, with the same stand-ins for their numbers, dates and unshared names."""
        older, newer = map(_with_stand_ins, self._texts, self._names, [self.shared_names] * 2)
        return older, newer

    @property
    def without_shared_names(self) -> tuple[str, str]:
        """Both texts, without the names that they share."""
        older, newer = (_without(text, self.shared_names) for text in self._texts)
        return older, newer


def _is_event(text: str) -> bool:
    return bool(_PAST.search(text)) and not _PRESENT.search(text)


@lru_cache(maxsize=64)  # One text is compared with several.
def _subjects(text: str) -> list[Mention]:
    return [each for each in mentions(_SPOKEN_TO.sub("", text)) if not is_noise(each.name)]


def _also_in(own: list[Mention], others: list[Mention], text: str) -> list[str]:
    """Names that the other text has whole, in any case, or in part ("Ana" for "Ana Silva")."""
    words = _stems(_SPOKEN_TO.sub("", text))
    parts = [_stems(each.name) for each in others]
    return [
        each.name
        for each in own
        if (stems := _stems(each.name))
        # In lower case, a short name such as "Flat" is more likely the ordinary word.
        and (
            any(p and p <= stems for p in parts)
            or (stems <= words and (each.name in text or len(each.name) > 5))
        )
    ]


@lru_cache(maxsize=256)
def _stems(text: str) -> frozenset[str]:
    return content_terms(text)


def _without(text: str, names: list[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?i)(?:the )?{re.escape(name)}(?:'s)?", "", text)
    return " ".join(text.split())


def _with_stand_ins(text: str, names: list[str], shared: list[str]) -> str:
    for name in names:
        if name not in shared:
            text = text.replace(name, "Alex")
    for stand_in, rule in _VALUES.items():
        text = rule.sub(stand_in, text)
    return text


def _swaps(older: str, newer: str) -> int:
    """Count the places where one text has a word for the other's.

    A change swaps one thing. "Staging is on 8080" and "production is on 443" swap two.
    """
    first, second = (re.findall(r"\w+(?:[.,:]\d+)*", text.lower()) for text in (older, newer))
    matcher = SequenceMatcher(None, list(map(stem, first)), list(map(stem, second)), autojunk=False)
    if matcher.ratio() < _PARALLEL_FROM:
        return 0
    swaps = 0
    for step, a_start, a_end, b_start, b_end in matcher.get_opcodes():
        sides = (first[a_start:a_end], second[b_start:b_end])
        own = [
            set(side) - STOP_WORDS - set(other)
            for side, other in zip(sides, (second, first), strict=True)
        ]
        if step == "replace" and all(own):
            swaps += 1
    return swaps
