"""The chance that a hit is what was asked for.

It rises with the hit's share of the ranking, and with how good the leaders are in themselves.
Each set of models has its own weights, which `training/ranking.py` fits.
"""

import json
import math
from functools import cache
from typing import Literal, NamedTuple

from openbrain.models.cache import WEIGHTS_FOLDER
from openbrain.models.chances import sigmoid
from openbrain.search.following import shares
from openbrain.search.query import Found, Query
from openbrain.search.question import Question
from openbrain.search.rerank import DEPTH

CALIBRATION = WEIGHTS_FOLDER / "confidence.json"

# What the leaders were judged by, from the least to the most.
Basis = Literal["keywords", "vector", "note vector", "reranker", "answer"]

_EASING = 3  # Far down a list, a further gap says less.
_NEAR_FROM = 1.5
_MOST_NEARNESS = 6.0  # Beyond this, a text repeats the query.


class Evidence(NamedTuple):
    """What is known of a search as a whole. Most are means over the leaders, by their shares."""

    prior: float
    document: float
    turn: float
    nearness: float
    nearness_of_documents: float
    nearness_of_turns: float
    coverage: float
    reading: float  # The reranker's or the answerer's own score.
    browsed: float  # The leaders are of the time and the kind that the question names.
    several: float  # The question asks for a list.
    foreign: float
    few: float = 0.0  # It is easy to lead a few, so a lead without the words says little then.
    far: float = 0.0  # The leaders are hardly nearer than unrelated text.
    first_share: float = 0.0  # Its logarithm.
    first_is_doubted: float = 0.0  # A later memory may have ended it.
    good_reading: float = 0.0  # What of the reading is above zero, where more of it says less.
    # Of one hit: how far its score is under the first's, and the same if a list is asked for.
    behind: float = 0.0
    behind_in_list: float = 0.0


def basis_of(query: Query, found: list[Found]) -> Basis:
    leaders = shares(found)
    for signal in ("answer", "reranker"):
        if sum(share for each, share in leaders.items() if signal in each.readings) > 0.5:
            return signal
    if sum(share for each, share in leaders.items() if each.has_note_vector) > 0.5:
        return "note vector"
    return "vector" if query.meanings else "keywords"


def evidence_of(query: Query, found: list[Found], basis: Basis) -> Evidence:
    """Taken before relevance is passed on, as an update may not show what it is about."""
    leaders, question = shares(found), query.question
    worst = min((each.readings[basis] for each in leaders if basis in each.readings), default=0)

    def own(each: Found) -> Evidence:
        nearness = min(each.nearness, _MOST_NEARNESS)
        return Evidence(
            prior=1,
            document=each.sort.document,
            turn=each.sort.turn,
            nearness=nearness,
            nearness_of_documents=nearness * each.sort.document,
            nearness_of_turns=nearness * each.sort.turn,
            coverage=each.coverage,
            reading=each.readings.get(basis, worst) * (not question.browses),
            browsed=fits_what_is_browsed(question, each),
            several=question.wants_several,
            foreign=query.is_foreign,
        )

    weighed = [[share * sign for sign in own(each)] for each, share in leaders.items()]
    whole = Evidence(*map(sum, zip(*weighed, strict=True)))
    far = max(_NEAR_FROM - whole.nearness, 0) if query.meanings else 0
    return whole._replace(few=(1 - whole.coverage) / len(leaders), far=far)


def fits_what_is_browsed(question: Question, found: Found) -> float:
    """From 0 to 1: how far it is of the time, and of the kind or a change, as the question asks."""
    is_of_kind = found.values["kind"] > 0 or not question.kinds
    is_change = "changed" in found.values or not question.asks_what_changed
    in_period = min(found.values["period"], 1) if question.period else 1
    return question.browses * is_of_kind * is_change * in_period


def of_each(evidence: Evidence, found: list[Found]) -> list[Evidence]:
    """The evidence on each of the results, which are in their final order."""
    behind = [each.score - found[0].score for each in found]
    first_share = -math.log(sum(map(math.exp, behind[:DEPTH])) or 1)
    doubt = -found[0].values.get("ended", 0) if found else 0
    whole = evidence._replace(
        first_share=first_share, first_is_doubted=doubt, good_reading=max(evidence.reading, 0)
    )
    is_list = max(evidence.several, evidence.browsed)
    eased = [-_EASING * math.log1p(max(-each, 0) / _EASING) for each in behind]
    return [whole._replace(behind=each, behind_in_list=each * is_list) for each in eased]


def give_confidence(found: list[Found], evidence: Evidence, basis: Basis) -> None:
    for each, own in zip(found, of_each(evidence, found), strict=True):
        each.confidence = sigmoid(
            sum(w * sign for w, sign in zip(_weights()[basis], own, strict=True))
        )


@cache
def _weights() -> dict[str, Evidence]:
    return {basis: Evidence(**own) for basis, own in json.loads(CALIBRATION.read_bytes()).items()}
