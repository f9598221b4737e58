"""The chance that a note ends each of some earlier ones, judged claim by claim."""

import json
import math
from collections.abc import Sequence
from functools import cache, lru_cache
from heapq import nlargest
from typing import NamedTuple

from openbrain.base.sentences import CLAIMS_READ_UP_TO, claim_spans, sentence_spans
from openbrain.language.likeness import likeness
from openbrain.models.judge import WEIGHTS, Judge
from openbrain.models.reader import Reader, Reading
from openbrain.search.analyse import terms

CONFLICT_FROM = 0.5
CALIBRATION = WEIGHTS.with_name("calibration.json")

_STATES = ("fact", "decision", "preference", "reference")
_FLOOR = 0.01  # So that no one sign can outweigh the rest.
_FEWEST_WORDS = 2
_LONGEST_LABEL = 3  # In words: "Action items:".
_CLAIMS_TRIED = 3  # Of one earlier note, for one new claim.
# The judge's scores for neighbours in the diaries: the median, and about the highest.
_USUAL_SCORE, _SURE_SCORE = -7.0, 6.0
_SURE_FROM = 0.9
_LONGEST_SETTING = 80


class Claim(NamedTuple):
    at: int  # Where it starts in its note.
    text: str
    setting: str = ""  # Its note's title or opening, which may say whom or what it is about.

    @property
    def in_setting(self) -> str:
        return f"{self.setting}. {self.text}" if self.setting else self.text


class Evidence(NamedTuple):
    """What the chance of one pair is weighed from."""

    prior: float
    judge: float
    likeness: float
    distance: float  # The logarithm of the earlier note's place among the nearest.
    is_update: float  # The reader's log odds that the new claim ends anything.
    # The logarithm of its chance that each claim says how things stand.
    older_is_state: float
    newer_is_state: float


class Verdict(NamedTuple):
    older: Claim
    evidence: Evidence
    chance: float


@lru_cache(maxsize=64)
def claims_in(text: str, title: str | None = None) -> list[Claim]:
    """Its claims, without questions, labels and fragments."""
    text = text[:CLAIMS_READ_UP_TO]
    spans = claim_spans(text)
    opening = text[slice(*sentence_spans(text)[0])] if spans else ""
    claims = []
    for start, end in spans:
        setting = (title or opening)[:_LONGEST_SETTING].strip("#.: ")
        claims.append(Claim(start, text[start:end], "" if setting in text[start:end] else setting))
    return [each for each in claims if _is_statement(each.text)]


def claim_at(text: str, at: int | None) -> str | None:
    return next((each.text for each in claims_in(text) if each.at == at), None)


def verdicts(
    claim: Claim,
    earlier: Sequence[Sequence[Claim]],
    reader: Reader,
    judge: Judge,
    *,
    claims_tried: int = _CLAIMS_TRIED,
    judges_all: bool = False,
) -> list[Verdict]:
    """A verdict on each earlier note, given as its claims, the nearest note first.

    The judge is slow, so it is asked only where its word could make a conflict.
    """
    signs = {
        (place, older): _quick_signs(older.text, claim.text, place, reader)
        for place, own in enumerate(earlier, 1)
        for older in nlargest(claims_tried, own, key=lambda each: likeness(each.text, claim.text))
    }
    asked = [
        (place, older)
        for (place, older), evidence in signs.items()
        if judges_all or (older.text != claim.text and _could_conflict(evidence))
    ]
    scores = _scores(judge, [older for _, older in asked], claim)
    for pair, score in zip(asked, scores, strict=True):
        signs[pair] = signs[pair]._replace(judge=score)
    best: dict[int, tuple[Claim, Evidence]] = {}
    for (place, older), evidence in signs.items():
        if place not in best or _odds(evidence) > _odds(best[place][1]):
            best[place] = (older, evidence)
    all_odds = sum(_odds(evidence) for _, evidence in best.values())
    return [Verdict(older, each, _shared_chance(each, all_odds)) for older, each in best.values()]


def _scores(judge: Judge, earlier: list[Claim], claim: Claim) -> list[float]:
    """The judge's scores. A high one must also hold in the two claims' settings: "The rent is
    900" may be about another flat."""
    scores = judge.score([(each.text, claim.text) for each in earlier])
    high = [n for n, each in enumerate(earlier) if scores[n] > 0 and each.setting + claim.setting]
    again = judge.score([(earlier[n].in_setting, claim.in_setting) for n in high])
    for n, score in zip(high, again, strict=True):
        scores[n] = min(scores[n], score)
    return scores


def _shared_chance(evidence: Evidence, all_odds: float) -> float:
    """A claim seldom ends two notes, so a likelier rival lowers a note's chance. It does not lower
    a sure one, as the same thing may have been noted twice."""
    if _own_chance(evidence) >= _SURE_FROM:
        return _own_chance(evidence)
    return _odds(evidence) / (1 + all_odds)


def _own_chance(evidence: Evidence) -> float:
    return _odds(evidence) / (1 + _odds(evidence))


def _quick_signs(older: str, newer: str, place: int, reader: Reader) -> Evidence:
    is_update = reader.gist(newer).is_update
    return Evidence(
        prior=1,
        judge=_USUAL_SCORE,
        likeness=likeness(older, newer),
        distance=math.log(place),
        is_update=math.log((is_update + _FLOOR) / (1 - is_update + _FLOOR)),
        older_is_state=_is_state(reader.gist(older)),
        newer_is_state=_is_state(reader.gist(newer)),
    )


def _could_conflict(evidence: Evidence) -> bool:
    return _own_chance(evidence._replace(judge=_SURE_SCORE)) >= CONFLICT_FROM


def chance_of_state(reading: Reading) -> float:
    """The chance that it says how things stand, unlike an event, a to-do or a question."""
    return sum(reading.kinds[kind] for kind in _STATES)


def _is_state(reading: Reading) -> float:
    return math.log(chance_of_state(reading) + _FLOOR)


def _odds(evidence: Evidence) -> float:
    return math.exp(sum(w * sign for w, sign in zip(_weights(), evidence, strict=True)))


@cache
def _weights() -> Evidence:
    return Evidence(**json.loads(CALIBRATION.read_bytes()))


def _is_statement(text: str) -> bool:
    is_question = text.endswith(("?", "？")) and not any(mark in text for mark in (". ", "。"))
    is_label = text.rstrip("*").endswith(":") and len(text.split()) <= _LONGEST_LABEL
    words = sum(not term.is_stop for term in terms(text[:300]))
    return not (is_question or is_label) and words >= _FEWEST_WORDS
