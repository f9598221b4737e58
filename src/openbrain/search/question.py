"""What a query asks for besides its subject: a kind, a time, an order, a list. English only."""

import re
from dataclasses import dataclass
from datetime import datetime

from openbrain.search.periods import NamedPeriod, named_period


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_KINDS = {
    ("decision",): _words(r"decide[ds]?|decisions?|chose|choices?|agreed?|settled? on"),
    ("insight",): _words(
        r"ideas?|insights?|lessons?|learn(?:ed|t|ings)?|reali[sz](?:e|ed|ations?)"
    ),
    ("meeting",): _words(r"meetings?|meet|met|calls|appointments|1:1s|conversations|visits"),
    ("action", "task"): _words(r"to[- ]?dos?|tasks?|actions?|reminders?|(?:need|have|had) to do"),
    ("question",): _words(r"questions?|wonder(?:ed|ing)?|unsure"),
    ("reference",): _words(r"references?|links|recipes|recommendations"),
    ("preference",): _words(r"preferences?|likes and dislikes"),
}
_WHEN = re.compile(
    r"\W*(?:when|how long|(?:(?:in|on|at) )?(?:what|which) (?:year|month|week|day|date|time))\b",
    re.IGNORECASE,
)
_LATEST = _words(
    r"latest|most recent(?:ly)?|newest"
    r"|last(?! (?:week|month|year|night|name|spring|summer|autumn|fall|winter|\w*day)\b)"
)
_LOOKS_BACK = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|back then)\b"
    # These look back only if no verb is in the present.
    r"|^(?!.*\b(?:is|are|do|does|who \w+(?<!wa)s)\b).*\b(?:original(?:ly)?|at first|initially)\b"
    r"|^(?!.*\b(?:is|are|was|were|be)\b.{0,60}\bused to).*\bused to\b|\bdid\b.{0,60}\buse to\b"
    r"|^(?:\S+ ){0,3}(?:was|were|did|ran|had|\w+ed) (?:[^?]* before\b|(?:my|our|the|\w+'s) old\b)",
    re.IGNORECASE,
)
_CHANGE = _words(r"what(?:['’]?s| has| have| is)? (?:changed|new)|(?:what|any|which) changes")
_HAPPENED = _words(r"^(?:what (?:happened|did (?:i|we) (?:do|note|write|save))|(?:my )?notes from)")
_SEVERAL = _words(
    r"^(?:list|show|all|every)|everything|all (?:the|my|our|of)|(?:what|who) are|notes (?:on|about)"
    r"|^(?:what|which) (?!is|was|has|does)(?:\w+ )?\w+[^siu\W]s (?:do|did|have|are|were|was I|can)"
)
_POINTS = _words(
    r"who|whom|whose|which|people|what (?!is|was|do|did|has|ha[dv]|should|can|to|time)\w+"
)
_READ_UP_TO = 300


@dataclass(frozen=True, kw_only=True)
class Question:
    period: NamedPeriod | None = None
    kinds: tuple[str, ...] = ()
    asks_when: bool = False
    wants_latest: bool = False
    looks_back: bool = False  # It asks for what has since changed, at no time that it names.
    held_until: datetime | None = None  # The end of the period that it names, if that is over.
    asks_what_changed: bool = False
    asks_what_happened: bool = False
    wants_several: bool = False
    may_point: bool = False  # The answer may be a page that another points to.

    @property
    def is_about_the_past(self) -> bool:
        return self.looks_back or self.held_until is not None

    @property
    def browses(self) -> bool:
        """Whether it can be answered with no word in common: as by a time and a kind."""
        return self.asks_what_changed or bool(
            self.period and (self.kinds or self.asks_what_happened)
        )


def understood(query: str, now: datetime) -> Question:
    text = query[:_READ_UP_TO].strip()
    kinds = tuple(kind for kinds, cue in _KINDS.items() if cue.search(text) for kind in kinds)
    period = named_period(query, now, any_month=bool(kinds))
    end = period.readings[0].end if period else now
    return Question(
        period=period,
        kinds=kinds,
        asks_when=bool(_WHEN.match(text)),
        wants_latest=bool(_LATEST.search(text)) and not period,
        looks_back=bool(_LOOKS_BACK.search(text)) and not period,
        held_until=end if end < now else None,
        asks_what_changed=bool(_CHANGE.search(text)),
        asks_what_happened=bool(_HAPPENED.search(text)),
        wants_several=bool(_SEVERAL.search(text)),
        may_point=bool(_POINTS.search(text) or _SEVERAL.search(text)),
    )
