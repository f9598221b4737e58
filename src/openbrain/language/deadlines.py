"""Which of the days that a to-do names is its deadline."""

import re
from datetime import date, datetime

from openbrain.base.folding import fold
from openbrain.language import calendar_words as words
from openbrain.language.day_phrases import Doubt, Phrase, day_phrases

_REACH = 40  # Characters on each side of a phrase that bear on it.
_HOUR = r"(?:noon|midday|midnight|lunch|eod|cob|\d\d?(?:[:.]\d\d)? ?(?:[ap]m|h|uhr)?)"
_FILLERS = rf"(?:(?:{words.ARTICLE}|on|am|of|is|date|this|{_HOUR}) ){{0,3}}(?:l')?$"

# These are compiled on first use, by `re`'s cache.
_AFTER_DEADLINE_WORD = rf"\b{words.DEADLINE}(?::? |:){_FILLERS}"
_AFTER_DAY_WORD = rf"\b{words.DAY_OF} (?:the )?$"
_AFTER_OTHER_WORD = rf"\b{words.NO_DEADLINE} (?:(?:on|the|el|le|dem|il|a) ){{0,2}}$"
_AFTER_DETERMINER = r"\b(?:the|a|some|my|more|no|of|in|to|i|we|he|she|they|it|with|and|ask|call) $"
_BEFORE_CLAUSE_END = rf"$|[.,;:!?)]| [-–—(+&]| {words.JOINER}\b"
_BEFORE_OTHER_WORD = rf" {words.PAST_OR_REPEATED}\b"
_BEFORE_THING = rf"[ -]{words.THING}\b| ?[%€$£\"]"


def deadline_in(sentence: str, said: datetime) -> date | None:
    """The deadline or the day that a to-do gives, counted from the local day on which it was said.

    A day after a word such as "by" is preferred, and else the first. A past or a recurring one is
    none, and so is one that is in doubt: a wrong deadline nags, and a missing one does not.
    """
    text = " ".join(fold(sentence).split())
    first = None
    for phrase in day_phrases(text, said.astimezone().date()):
        if not phrase.day:
            continue
        before = text[max(phrase.start - _REACH, 0) : phrase.start]
        behind = text[phrase.end : phrase.end + _REACH]
        if _is_something_else(phrase, before, behind):
            continue
        if _is_called_a_deadline(text[phrase.start : phrase.end], before):
            return phrase.day
        if not first and _stands_as_a_day(phrase, before, behind, text):
            first = phrase.day
    return first


def _is_something_else(phrase: Phrase, before: str, behind: str) -> bool:
    if re.match(_BEFORE_OTHER_WORD, behind):
        return True
    if phrase.doubt is not Doubt.NONE and re.match(_BEFORE_THING, behind):
        return True
    is_deadline_of = before.endswith(("deadline of ", "date of "))
    return bool(re.search(_AFTER_OTHER_WORD, before)) and not is_deadline_of


def _is_called_a_deadline(written: str, before: str) -> bool:
    return bool(
        re.search(_AFTER_DEADLINE_WORD, before)
        or re.match(rf"(?:{words.DEADLINE}|within) ", written)
    )


def _stands_as_a_day(phrase: Phrase, before: str, behind: str, text: str) -> bool:
    """Whether a phrase with no word such as "by" before it still says when."""
    written = text[phrase.start : phrase.end]
    if behind.startswith("'s"):  # "Monday's call" may be over; "tomorrow's" is not.
        return before.endswith("for ") and (written in words.DAYS_AHEAD or "next" in written)
    if phrase.doubt is not Doubt.SOME:
        return phrase.doubt is Doubt.NONE
    if written in words.WEEKDAYS and re.search(_AFTER_DETERMINER, before):
        return False  # "In the sun".
    if written[-1].isdigit() and re.search(_AFTER_DAY_WORD, before):
        return True
    return bool(re.match(_BEFORE_CLAUSE_END, behind))
