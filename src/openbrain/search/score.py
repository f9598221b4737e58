"""Each signal's value for every candidate. `domain/signals.py` says what they mean and weigh."""

import numpy as np

from openbrain.search.pool import Floats, Pool, share_of_best
from openbrain.search.traits import Trait, asks_when
from openbrain.store.chunks import THREAD

_DAY = 86_400_000_000

# What a word counts for when the turn that many steps away has it: answers follow their subject.
_NEIGHBOUR_WEIGHTS = {-2: 0.6, -1: 0.8, 1: 0.5, 2: 0.4}
_FULL_LENGTH = 30  # Terms; a longer turn gains nothing more.

_DAYS_TO_FADE_AFTER = 7
_DAYS_TO_FADE_BEFORE = 7 / 3

_FEEDBACK_HITS = 5
_FEEDBACK_FOCUS = 5  # A hit that leads by 0.14 counts double, so one clear answer stays first.
# In terms. Short notes are each about their own thing, and a cluster of them would lift itself.
_NO_FEEDBACK_UP_TO_LENGTH = 25
_FULL_FEEDBACK_FROM_LENGTH = 60
_FEEDBACK_LEAST_POOL = 20  # Below this, the pool's mean is mostly the hits themselves.

_RECENCY_HALF_LIFE_DAYS = 180
_USES_FOR_HALF = 10


def signals(pool: Pool) -> dict[str, Floats]:
    of_the_text = {"keywords": share_of_best(pool.by_term.sum(axis=1)), "meaning": pool.closeness}
    if not any(weight for name, weight in pool.query.weights.items() if name not in of_the_text):
        return of_the_text
    return {
        **of_the_text,
        **_conversation(pool),
        **_named(pool),
        "feedback": _feedback(pool),
        **_priors(pool),
    }


def _conversation(pool: Pool) -> dict[str, Floats]:
    """The signals that come from a turn's conversation.

    A memory outside a conversation is its own window and session, and its opening.
    """
    match, is_turn, traits = pool.match, pool.is_turn, pool.column("traits")
    window = pool.by_term
    for step, share in _NEIGHBOUR_WEIGHTS.items():
        window = np.maximum(window, share * pool.of_neighbour(step, pool.by_term))

    threads = np.where(is_turn, pool.places // THREAD, -1 - np.arange(len(pool)))
    _, thread_of_row = np.unique(threads, return_inverse=True)
    best_of_thread = np.zeros(len(pool))
    np.maximum.at(best_of_thread, thread_of_row, match)

    length = np.minimum(pool.column("length"), _FULL_LENGTH)
    return {
        "window": share_of_best(window.sum(axis=1)),
        "question": pool.of_neighbour(-1, match * _has(traits, Trait.HAS_QUESTION)),
        "neighbours": pool.of_neighbour(-2, match) + pool.of_neighbour(1, match),
        "session": best_of_thread[thread_of_row],
        "opening": np.where(is_turn & (pool.places % THREAD > 0), -1.0, 0.0),
        "brevity": np.log((length + 1) / (_FULL_LENGTH + 1)) * is_turn,
        "asks": -_has(traits, Trait.ENDS_IN_QUESTION) * is_turn,
    }


def _named(pool: Pool) -> dict[str, Floats]:
    query, said = pool.query, pool.column("created_at")
    in_period = np.zeros(len(pool))
    for start, end in query.period.readings if query.period else ():
        early = (start.timestamp() * 1e6 - said) / _DAY / _DAYS_TO_FADE_BEFORE
        late = (said - end.timestamp() * 1e6) / _DAY / _DAYS_TO_FADE_AFTER
        in_period = np.maximum(in_period, np.exp(-np.maximum(early, late).clip(0, 50)))
    speaks_of_time = _has(pool.column("traits"), Trait.SPEAKS_OF_TIME)
    return {
        "author": np.array([row.author in pool.named_authors for row in pool.rows], np.float32),
        "period": in_period,
        "time": speaks_of_time if asks_when(query.text) else np.zeros_like(speaks_of_time),
    }


def _feedback(pool: Pool) -> Floats:
    """How much each candidate resembles the best hits, as relevant documents resemble each other.

    Turns have their conversation instead.
    """
    applies = pool.has_vector & ~pool.is_turn
    if applies.sum() < _FEEDBACK_LEAST_POOL or pool.query.period:
        return np.zeros(len(pool))
    # What all candidates share says nothing, so it is taken out first.
    centred = pool.vectors - pool.vectors[pool.has_vector].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
    order = np.argsort(-pool.match, kind="stable")
    hits = order[applies[order]][:_FEEDBACK_HITS]
    trust = np.exp(_FEEDBACK_FOCUS * pool.match[hits])
    resemblance = centred @ (trust / trust.sum() @ centred[hits])
    # Notes must gain nothing on turns by it: it is zero on average over the hits, and it fades
    # where turns are among the best.
    fade = applies[order[: 2 * _FEEDBACK_HITS]].mean() ** 2
    length = pool.column("length")[hits].mean()
    fade *= np.interp(length, (_NO_FEEDBACK_UP_TO_LENGTH, _FULL_FEEDBACK_FROM_LENGTH), (0, 1))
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
