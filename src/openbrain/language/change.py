"""Whether a newer statement ends an older one, judged locally.

An inference model finds most changes, but also cries out at another subject, another attribute
and a repeated event. So its score is weighed with the signs of those.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from openbrain.language.contrast import Contrast
from openbrain.language.sentences import main_clause, sentences
from openbrain.models.inference import Inference, InferenceModel
from openbrain.models.reranker import Reranker
from openbrain.search.analyse import content_terms, terms
from openbrain.search.language import may_be_english

CONFLICT_FROM = 0.5

_FEWEST_WORDS = 2
_SAME_FROM_OVERLAP = 0.5
_SAME_DESPITE_NAMES_FROM_OVERLAP = 0.66
_LONGEST_READ = 300
_LOGIT_SCALE = 5
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")
_SPOKEN_TO_SOMEONE = re.compile(r"!|\b[Yy]our?\b")


class Evidence(NamedTuple):
    prior: float
    contradiction: float  # Of the older one's main claim.
    no_longer: float  # The same, asked as whether that claim still holds.
    two_swaps: float  # Built alike but different in two places: subject and value.
    change_word: float  # Times how alike they are without their shared names.
    same_frame: float  # Where values differ: whether they agree once the values are made equal.
    event: float  # The older one tells of something that happened, which stays true.
    other_names: float


# From `benchmarks/conflicts.py fit`.
WEIGHTS = Evidence(
    prior=-0.38,
    contradiction=1.68,
    no_longer=0.87,
    two_swaps=-3.67,
    change_word=1.43,
    same_frame=0.81,
    event=-1.67,
    other_names=-1.13,
)


class Verdict(NamedTuple):
    chance: float
    reason: str


def is_statement(text: str) -> bool:
    opening = text[:_LONGEST_READ]
    words = sum(not term.is_stop for term in terms(opening))
    return words >= _FEWEST_WORDS and not all(
        each.endswith(("?", "？")) for each in sentences(opening)
    )


def same_subject(first: str, second: str, *, same_author: bool, are_turns: bool) -> bool:
    if not same_author and _FIRST_PERSON.search(first) and _FIRST_PERSON.search(second):
        return False
    compared = Contrast(_closest_sentence(first, second), _closest_sentence(second, first))
    # Talk is full of shared words and of contradictions that end nothing.
    signs_of_talk = [are_turns, *(bool(_SPOKEN_TO_SOMEONE.search(e)) for e in (first, second))]
    if signs_of_talk.count(True) >= 2:
        return bool(compared.swaps)
    least = _SAME_DESPITE_NAMES_FROM_OVERLAP if compared.has_names else _SAME_FROM_OVERLAP
    return bool(compared.shared_names) or compared.overlap >= least


def verdicts(
    pairs: Sequence[tuple[str, str]], model: InferenceModel, reranker: Reranker
) -> list[Verdict]:
    """For each pair of an older text and a newer one, the chance that the newer ends the older.

    Text that is not English is never a conflict.
    """
    found = []
    for pair in pairs:
        older, newer = _closest_sentence(*pair), _closest_sentence(*reversed(pair))
        compared = Contrast(older, newer)
        if compared.is_repetition or not (may_be_english(older) and may_be_english(newer)):
            found.append(Verdict(0.0, ""))
            continue
        signs = evidence(older, newer, model, reranker)
        score = sum(weight * sign for weight, sign in zip(WEIGHTS, signs, strict=True))
        found.append(Verdict(1 / (1 + math.exp(-score)), _reason(compared)))
    return found


def evidence(older: str, newer: str, model: InferenceModel, reranker: Reranker) -> Evidence:
    compared = Contrast(older, newer)
    claim = main_clause(older)
    asked = [(newer, claim), (claim, main_clause(newer)), (f"Now: {newer}", f"Still, {claim}")]
    if compared.values_differ:
        asked += [compared.with_stand_ins, (compared.with_stand_ins[1], compared.with_stand_ins[0])]
    inferred = model.infer(asked)
    likeness = 0.0
    if compared.has_change_word:
        (score,) = reranker.score(
            compared.without_shared_names[0], [compared.without_shared_names[1]], token_budget=1000
        )
        likeness = 1 + score / _LOGIT_SCALE
    return Evidence(
        prior=1,
        contradiction=max(_log_odds(each, "contradiction") for each in inferred[:2]),
        no_longer=_log_odds(inferred[2], "contradiction"),
        two_swaps=compared.swaps >= 2,
        change_word=likeness,
        same_frame=max((_log_odds(each, "entailment") for each in inferred[3:]), default=0),
        event=compared.older_is_event,
        other_names=compared.names_differ,
    )


def _log_odds(inference: Inference, label: str) -> float:
    """One label's log odds against the other two."""
    logits: dict[str, float] = inference._asdict()
    others = sum(math.exp(logit) for name, logit in logits.items() if name != label)
    return (logits[label] - math.log(others)) / _LOGIT_SCALE


def _closest_sentence(text: str, other: str) -> str:
    """The text if it is short, else its sentence that has most in common with the other."""
    if len(text) <= _LONGEST_READ:
        return text
    wanted = content_terms(other[:5_000])
    best = max(sentences(text[:5_000]), key=lambda s: len(wanted & {t.text for t in terms(s)}))
    return best[:_LONGEST_READ]


def _reason(compared: Contrast) -> str:
    subject = (
        f"Both are about {compared.shared_names[0]}"
        if compared.shared_names
        else "Both are on one subject"
    )
    if compared.has_change_word:
        return f"{subject}, and the newer one reports a change."
    if compared.values_differ:
        return f"{subject}, and they give different numbers or dates."
    return f"{subject}, and the newer one contradicts the older."
