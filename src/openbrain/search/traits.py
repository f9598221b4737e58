"""What a passage is like, noted when it is indexed so that a search need not read it."""

import re
from enum import IntFlag

from openbrain.search.periods import MONTHS, WEEKDAY

_QUESTION_MARKS = ("?", "？", "؟")
_QUESTION = re.compile(r"(?:^|(?<=[.!?。！？\n]))[^.!?。！？\n]{1,300}+[?？]")
_SPEAKS_OF_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|since|last|next|weekend"
    rf"|this (?:morning|week|month|year)|{WEEKDAY}s?|(?:19|20)\d\d|\d\d?:\d\d|\d\d? ?[ap]m"
    rf"|(?:in|of|\d) may|{'|'.join(month for month in MONTHS if month != 'may')})\b",
    re.IGNORECASE,
)


class Trait(IntFlag):
    HAS_QUESTION = 1
    ENDS_IN_QUESTION = 2
    SPEAKS_OF_TIME = 4
    HAS_ENDED = 8


def traits_of(text: str, *, has_ended: bool) -> int:
    traits = Trait.HAS_ENDED if has_ended else Trait(0)
    if any(mark in text for mark in _QUESTION_MARKS):
        traits |= Trait.HAS_QUESTION
    if text.endswith(_QUESTION_MARKS):
        traits |= Trait.ENDS_IN_QUESTION
    if _SPEAKS_OF_TIME.search(text):
        traits |= Trait.SPEAKS_OF_TIME
    return int(traits)


def last_questions(text: str) -> str:
    return " ".join(question.strip() for question in _QUESTION.findall(text)[-2:])
