"""Each signal's value for every candidate. `domain/signals.py` says what they mean and weigh."""

from datetime import timedelta

import numpy as np

from openbrain.search.nearness import Floats
from openbrain.search.pool import Pool, share_of_best
from openbrain.search.question import Question
from openbrain.search.traits import Trait
from openbrain.store.chunks import THREAD

_DAY = 86_400_000_000

# What a word counts for when the turn that many steps away has it: answers follow their subject.
_NEIGHBOUR_WEIGHTS = {-2: 0.6, -1: 0.8, 1: 0.5, 2: 0.4}
_FULL_LENGTH = 30  # Terms; a longer turn gains nothing more.

# People tell of a thing in the days after it, and note it down sooner.
_DAYS_TO_FADE_IN_TALK, _DAYS_TO_FADE = 7, 1.5
_FADES_FASTER_BEFORE = 3
_DAYS_TO_BE_LATER = 14
_SHORT_PERIOD = timedelta(days=8)
_BARE_KIND = 0.25
_VAGUE_MEANING = 0.3
_FURTHEST, _ENOUGH_CLOSENESS = -1.5, 4
_OPEN_KINDS = {"question": 1.0, "action": 0.4}  # How far each leaves its subject open.
_LENIENCE = 1.5  # The members of a series are worded differently, and all count.

_FEEDBACK_HITS = 5
_FEEDBACK_FOCUS = 5  # A hit that leads by 0.14 counts double, so one clear answer stays first.
_FEEDBACK_LEAST_POOL = 20  # Below this, the pool's mean is mostly the hits themselves.

_RECENCY_HALF_LIFE_DAYS = 180
_USES_FOR_HALF = 10


class Scores:
    """The signals that the query has weights for: a row per candidate, a column per signal."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        signals = {"keywords": share_of_best(pool.by_term.sum(axis=1)), "meaning": pool.closeness}
        if pool and pool.query.weights.keys() - signals.keys():
            # One stray word of a query says little, and all of them together say much.
            signals["coverage"] = pool.coverage**2
            is_one_word = len(pool.query.terms) == 1
            signals["exact"] = np.maximum(pool.has_identifier, pool.coverage * is_one_word)
            signals["sort"] = np.ones(len(pool))
            signals["meaning"] = _meaning(pool)
            signals |= _conversation(pool) | _named(pool) | _priors(pool)
            signals["feedback"] = _feedback(pool)
            signals |= _in_order(pool, self._weighed(signals).sum(axis=1))
        self.names = list(signals)
        self.values = np.stack(list(signals.values()), axis=1)
        self.weighted = self._weighed(signals)
        self.order: list[int] = np.argsort(-self.weighted.sum(axis=1), kind="stable").tolist()

    def _weighed(self, signals: dict[str, Floats]) -> Floats:
        weights = np.array([self.pool.query.weights[name] for name in signals])
        return np.asarray(np.stack(list(signals.values()), axis=1) * (self.pool.sorts @ weights.T))


def _meaning(pool: Pool) -> Floats:
    """Outside a conversation it levels off. It counts little if the query has hardly a subject, or
    if no model can read it."""
    levelled = _ENOUGH_CLOSENESS * np.tanh(pool.closeness.clip(_FURTHEST) / _ENOUGH_CLOSENESS)
    is_vague = pool.query.question.browses or pool.query.is_unreadable or pool.is_misspelt
    return np.where(pool.is_turn, pool.closeness, levelled * (_VAGUE_MEANING if is_vague else 1))


def _conversation(pool: Pool) -> dict[str, Floats]:
    """What a turn gets from its conversation, beyond what it has itself."""
    match, is_turn, traits = pool.match, pool.is_turn, pool.column("traits")
    window = pool.by_term
    for step, share in _NEIGHBOUR_WEIGHTS.items():
        window = np.maximum(window, share * pool.of_neighbour(step, pool.by_term))

    threads = np.where(is_turn, pool.places // THREAD, -1 - np.arange(len(pool)))
    _, thread_of_row = np.unique(threads, return_inverse=True)
    best_of_thread = np.zeros(len(pool))
    np.maximum.at(best_of_thread, thread_of_row, match)

    length = np.minimum(pool.column("length"), _FULL_LENGTH)
    is_open = [0 if pool.query.question.kinds else _OPEN_KINDS.get(e.kind, 0) for e in pool.rows]
    return {
        "window": (window - pool.by_term).sum(axis=1) / window.sum(axis=1).max(initial=1e-9),
        "question": pool.of_neighbour(-1, match * _has(traits, Trait.HAS_QUESTION)),
        "neighbours": pool.of_neighbour(-2, match) + pool.of_neighbour(1, match),
        "session": best_of_thread[thread_of_row] - match,
        "opening": np.where(is_turn & (pool.places % THREAD > 0), -1.0, 0.0),
        "brevity": np.log((length + 1) / (_FULL_LENGTH + 1)) * is_turn,
        "asks": -np.where(is_turn, _has(traits, Trait.ENDS_IN_QUESTION), is_open),
    }


def _named(pool: Pool) -> dict[str, Floats]:
    """How each candidate fits what the question names."""
    question, said = pool.query.question, pool.column("created_at")
    in_period, later = np.zeros(len(pool)), np.zeros(len(pool))
    fade = _DAY * np.where(pool.is_turn, _DAYS_TO_FADE_IN_TALK, _DAYS_TO_FADE)
    for start, end in question.period.readings if question.period else ():
        early = (start.timestamp() * 1e6 - said) * _FADES_FASTER_BEFORE
        late = said - end.timestamp() * 1e6
        in_period = np.maximum(in_period, np.exp(-(np.maximum(early, late) / fade).clip(0, 50)))
    if question.held_until:
        later = ((said - question.held_until.timestamp() * 1e6) / _DAY / _DAYS_TO_BE_LATER).clip(
            0, 1
        )
    is_of_kind = np.array([row.kind in question.kinds for row in pool.rows], np.float32)
    return {
        "author": np.array([row.author in pool.named_authors for row in pool.rows], np.float32),
        "period": in_period * np.where(pool.is_turn, 1, _worth_of_period(question)),
        "later": -later,
        "time": _has(pool.column("traits"), Trait.SPEAKS_OF_TIME) * question.asks_when,
        "kind": is_of_kind * (1 if question.browses or question.wants_several else _BARE_KIND),
    }


def _worth_of_period(question: Question) -> float:
    """A day or a week says much. A month alone may be what a note speaks of, or when it held."""
    start, end = question.period.readings[0] if question.period else (None, None)
    if start and end and end - start < _SHORT_PERIOD:
        return 1.5
    return 1 if question.browses else 0.4


def _in_order(pool: Pool, scores: Floats) -> dict[str, Floats]:
    """What each candidate gets from the good matches that were said after it, and before."""
    question = pool.query.question
    _, moment = np.unique(pool.column("created_at"), return_inverse=True)
    as_good = np.bincount(moment, np.exp(scores - scores.max()))
    fairly_good = np.bincount(moment, np.exp((scores - scores.max()) / _LENIENCE))
    after = (fairly_good.sum() - fairly_good.cumsum())[moment]
    # Less half, so that a tie favours nobody.
    before = ((as_good.cumsum() - as_good / 2) / as_good.sum() - 0.5)[moment]
    direction = 0 if question.period or question.wants_latest else -1 if question.looks_back else 1
    return {"latest": -np.log1p(after) * question.wants_latest, "newer": before * direction}


def _feedback(pool: Pool) -> Floats:
    """How much each candidate resembles the best hits, as relevant documents resemble each other.

    Turns have their conversation instead. Notes are each about their own thing, and a cluster of
    them would lift itself.
    """
    has_vector = np.array([row.vector is not None for row in pool.rows])
    applies = has_vector & ~pool.is_turn
    has_documents = pool.sorts[:, 1].any()
    if not has_documents or applies.sum() < _FEEDBACK_LEAST_POOL or pool.query.question.period:
        return np.zeros(len(pool))
    # What all candidates share says nothing, so it is taken out first.
    centred = pool.vectors - pool.vectors[has_vector].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    order = np.argsort(-pool.match, kind="stable")
    hits = order[applies[order]][:_FEEDBACK_HITS]
    trust = np.exp(_FEEDBACK_FOCUS * pool.match[hits])
    resemblance = centred @ (trust / trust.sum() @ centred[hits])
    # Notes must gain nothing on turns by it: it is zero on average over the hits, and it fades
    # where turns are among the best.
    fade = applies[order[: 2 * _FEEDBACK_HITS]].mean() ** 2
    return np.asarray((resemblance - resemblance[hits].mean()) * applies * fade)


def _priors(pool: Pool) -> dict[str, Floats]:
    age_in_days = (pool.query.now.timestamp() * 1e6 - pool.column("created_at")).clip(0) / _DAY
    uses = pool.column("uses")
    return {
        "recency": 0.5 ** (age_in_days / _RECENCY_HALF_LIFE_DAYS),
        "salience": (pool.column("salience", 3) - 3) / 2,
        "use": uses / (uses + _USES_FOR_HALF),
    }


def _has(traits: np.typing.NDArray[np.int64], trait: Trait) -> Floats:
    return np.asarray(traits & int(trait) > 0, np.float32)
