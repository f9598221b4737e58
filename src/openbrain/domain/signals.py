"""The signals that a score adds up, and what each weighs in a note, a document and a turn.

A unit of score multiplies the odds of being relevant by about e. `training/ranking.py` fits the
weights in `weights.json`; the others are set by hand, for the reasons given.
"""

import json
from pathlib import Path
from typing import NamedTuple

FITTED = Path(__file__).with_name("weights.json")


class Weights(NamedTuple):
    note: float = 0.0
    document: float = 0.0
    turn: float = 0.0

    @classmethod
    def alike(cls, weight: float) -> "Weights":
        return cls(weight, weight, weight)


class Signal(NamedTuple):
    meaning: str
    by_hand: Weights | None = None


SIGNALS = {
    "sort": Signal("What puts notes, documents and turns on one scale"),
    "keywords": Signal("BM25, as a share of the best match's"),
    "coverage": Signal("The share of the query's words that it has, by their rarity; squared"),
    # Whoever types an identifier or a single word wants that very word. Our queries have too few.
    "exact": Signal("It has an identifier from the query, or its only word", Weights(2.5, 4, 1.5)),
    "meaning": Signal("How much nearer to the query it is than the last candidate"),
    "window": Signal("The query's words that it lacks, in the two turns on either side"),
    "question": Signal("How well the turn before it matches, if that asks something"),
    "neighbours": Signal("How well the next turn and the one two back match"),
    "session": Signal("How much better the best turn of its conversation matches"),
    "opening": Signal("Against all turns but a conversation's first, which has the news"),
    "brevity": Signal("Against turns of few words"),
    "asks": Signal("Against turns that end in a question, open questions and to-dos"),
    "author": Signal("The query names its author", Weights.alike(0.5)),
    "period": Signal("It was said in, or soon after, the period that the query names"),
    "later": Signal("Against what was said well after a past period that the query names"),
    "time": Signal("The query asks when, and it speaks of a time"),
    "kind": Signal("It is of the kind that the query asks for"),
    "latest": Signal("If the query asks for the latest: against what has good matches after it"),
    "newer": Signal("The other good matches are older; less than nothing if the query looks back"),
    # The fit's loss cannot see this gain, which lies in the order below the first hit.
    "feedback": Signal("How much it resembles the best hits", Weights(document=9.0)),
    # More than a fit would give, since the reranker carries over to other text best.
    "reranker": Signal(
        "The cross-encoder's score, above that of the worst it read", Weights(0.25, 0.3, 0.3)
    ),
    "answer": Signal("For `ask`: the answerer's score, above that of the worst it read"),
    "inherits": Signal("How well what it probably ends matches; or the reverse, looking back"),
    "ended": Signal("Against what a later memory has probably ended"),
    # As much as a period, since the question asks for both. Our queries have too few to fit it.
    "changed": Signal(
        "The query asks what changed, and it probably ends something", Weights.alike(4)
    ),
    "linked": Signal("The query asks who or which, and a good match points to it or it to one"),
    # Together these move a score by at most 0.3; one more matching word is worth about 1.
    "recency": Signal("Halves every 180 days", Weights.alike(0.1)),
    "salience": Signal("From -1 at salience 1 to 1 at salience 5", Weights.alike(0.08)),
    "use": Signal("How often it was returned or fetched, levelling off", Weights.alike(0.04)),
}


def weights_with(given: dict[str, float]) -> dict[str, Weights]:
    """Every signal's weights. A weight that is given holds for all three sorts."""
    return WEIGHTS | {name: Weights.alike(weight) for name, weight in given.items()}


_fitted = json.loads(FITTED.read_bytes())
WEIGHTS = {name: each.by_hand or Weights(*_fitted[name]) for name, each in SIGNALS.items()}
