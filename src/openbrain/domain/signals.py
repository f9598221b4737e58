"""The signals that a score adds up, with their weights.

A unit of score multiplies the odds of being relevant by about e. `benchmarks/fit.py` fits the
weights that are marked so; the others are set by hand, for the reasons given.
"""

from typing import NamedTuple


class Signal(NamedTuple):
    weight: float
    meaning: str
    fitted: bool = True


SIGNALS = {
    "keywords": Signal(1.0, "BM25, as a share of the best match's"),
    "meaning": Signal(3.9, "The cosine with the query, above that of the last candidate"),
    "window": Signal(3.1, "The query's words in it, or in the two turns on either side"),
    "question": Signal(2.5, "How well the turn before it matches, if that asks something"),
    "neighbours": Signal(0.9, "How well the next turn and the one two back match"),
    "session": Signal(2.5, "How well it, or the best turn of its conversation, matches"),
    "opening": Signal(1.0, "Against all turns but a conversation's first, which has the news"),
    "brevity": Signal(0.9, "Against turns of few words"),
    "asks": Signal(0.8, "Against turns that end in a question"),
    "author": Signal(0.5, "The query names its author"),
    "period": Signal(4.0, "It was said in, or soon after, the period that the query names"),
    "time": Signal(1.8, "The query asks when, and it speaks of a time"),
    # The fit's loss cannot see this gain, which lies in the order below the first hit.
    "feedback": Signal(9.0, "Among long texts: how much it resembles the best hits", fitted=False),
    # More than the fit would give, since the reranker carries over to other text best.
    "reranker": Signal(
        0.3, "The cross-encoder's score, above that of the worst it read", fitted=False
    ),
    # Together these move a score by at most 0.3; one more matching word is worth about 1.
    "recency": Signal(0.1, "Halves every 180 days", fitted=False),
    "salience": Signal(0.08, "From -1 at salience 1 to 1 at salience 5", fitted=False),
    "use": Signal(0.04, "How often it was returned or fetched, levelling off", fitted=False),
}

WEIGHTS = {name: signal.weight for name, signal in SIGNALS.items()}
