"""How two statements differ, in the ways that tell a changed fact from a second fact."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from openbrain.language.names import Mention, is_noise, mentions
from openbrain.search.analyse import STOP_WORDS, stem, terms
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


@dataclass(frozen=True)
class Contrast:
    shared_names: list[str]
    has_names: bool
    names_differ: bool  # Each names something, and nothing in common.
    overlap: float  # The share of the older one's other words that the newer one has.
    has_change_word: bool
    older_is_event: bool
    values_differ: bool
    swaps: int  # If they are built alike: in how many places one has a word for the other's.
    # Both, with the same stand-ins for their numbers, dates and unshared names.
    frames: tuple[str, str]
    rests: tuple[str, str]  # Both, without the names that they share.


def contrast(older: str, newer: str) -> Contrast:
    stems = [{term.text for term in terms(text) if not term.is_stop} for text in (older, newer)]
    named = [
        [each for each in mentions(_SPOKEN_TO.sub("", text)) if not is_noise(each.name)]
        for text in (older, newer)
    ]
    names = [[each.name for each in side if each.is_certain] for side in named]
    common = stems[0] & stems[1]
    shared = list(
        dict.fromkeys((*_also_in(named[0], named[1], newer), *_also_in(named[1], named[0], older)))
    )
    of_names = {each for name in (*shared, *names[0]) for each in _stems(name)}
    plain = {each for each in stems[0] - of_names if each.isalpha()}
    values = [
        {v.lower() for rule in _VALUES.values() for v in rule.findall(t)} for t in (older, newer)
    ]
    return Contrast(
        shared_names=shared,
        has_names=any(named),
        names_differ=bool(names[0] and names[1] and not shared),
        overlap=len(plain & common) / max(len(plain), 1),
        has_change_word=bool(_CHANGE.search(newer)),
        older_is_event=bool(_PAST.search(older)) and not _PRESENT.search(older),
        values_differ=bool(values[0] - values[1] and values[1] - values[0]),
        swaps=_swaps(older, newer),
        frames=(_frame(older, names[0], shared), _frame(newer, names[1], shared)),
        rests=(_without(older, shared), _without(newer, shared)),
    )


def _also_in(own: list[Mention], others: list[Mention], text: str) -> list[str]:
    """Names that the other text has whole, in any case, or in part ("Ana" for "Ana Silva")."""
    words = {term.text for term in terms(_SPOKEN_TO.sub("", text))}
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


def _stems(name: str) -> set[str]:
    return {term.text for term in terms(name) if not term.is_stop}


def _without(text: str, names: list[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = re.sub(rf"(?i)(?:the )?{re.escape(name)}(?:'s)?", "", text)
    return " ".join(text.split())


def _frame(text: str, names: list[str], shared: list[str]) -> str:
    for name in names:
        if name not in shared:
            text = text.replace(name, "Alex")
    for stand_in, rule in _VALUES.items():
        text = rule.sub(stand_in, text)
    return text


def _swaps(older: str, newer: str) -> int:
    """A change swaps one thing. "Staging is on 8080" and "production is on 443" swap two."""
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
        swaps += step == "replace" and all(own)
    return swaps
