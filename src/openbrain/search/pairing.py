"""Keeping the two sides of an open conflict together in a ranking, the likelier-current first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from openbrain.base.sentences import CLAIMS_READ_UP_TO, claim_spans
from openbrain.domain.memory import Memory
from openbrain.search.analyse import content_terms
from openbrain.search.passages import split
from openbrain.search.query import Found
from openbrain.store.judgements import Judgement


def paired(
    found: list[Found],
    conflicts: Sequence[Judgement],
    others: Mapping[int, Memory],
    terms: frozenset[str],
) -> list[Found]:
    """The results, with the sides of each conflict that the query's terms ask about together.

    Each group takes the place of its best member. `others` has both sides of every conflict.
    """
    opposed: dict[int, list[int]] = defaultdict(list)
    for conflict in conflicts:
        if _asks_about_another_claim(terms, others, conflict):
            continue
        opposed[conflict.older].append(conflict.newer)
        opposed[conflict.newer].append(conflict.older)
    unplaced = {number: _unranked(memory) for number, memory in others.items()}
    unplaced |= {each.memory.number: each for each in found}

    order: list[Found] = []
    for best in found:
        if unplaced.pop(best.memory.number, None) is None:
            continue
        rivals = [unplaced.pop(n) for n in opposed[best.memory.number] if n in unplaced]
        group = sorted(
            [best, *rivals], key=lambda e: (e.memory.valid_from, e.memory.number), reverse=True
        )
        score = best.score
        for each in group if rivals else ():  # So that scores still fall down the list.
            each.signals["conflict"] = score - each.score
        order += group
    return order


def _asks_about_another_claim(
    terms: frozenset[str], sides: Mapping[int, Memory], conflict: Judgement
) -> bool:
    """Whether a claim that nobody disputes has more of the query's words than the two that are."""
    disputed: list[frozenset[str]] = []
    others: list[frozenset[str]] = []
    subject: set[str] = set()
    for number, at in ((conflict.older, conflict.older_at), (conflict.newer, conflict.newer_at)):
        text = sides[number].text[:CLAIMS_READ_UP_TO]
        for place, (start, end) in enumerate(claim_spans(text)):
            shared = terms & content_terms(text[start:end])
            if at in (start, None):
                disputed.append(shared)
            else:
                others.append(shared)
                if place == 0:
                    subject |= shared
    # An opening says what a note is about, and a question about any of its claims may repeat that.
    telling = frozenset().union(*disputed, *others) - subject or terms

    def most_shared(claims: list[frozenset[str]]) -> int:
        return max((len(each & telling) for each in claims), default=0)

    return most_shared(others) > most_shared(disputed)


def _unranked(memory: Memory) -> Found:
    return Found(
        memory=memory,
        passage=split(memory.text)[0],
        context="",
        prompt="",
        signals={},
        similarity=None,
        coverage=0,
        has_exact_match=False,
        is_turn=False,
    )
