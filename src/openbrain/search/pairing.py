"""Keeping the two sides of an open conflict together in a ranking, the likelier-current first."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from openbrain.domain.memory import Memory
from openbrain.search.passages import split
from openbrain.search.query import Found
from openbrain.store.judgements import Judgement


def paired(
    found: list[Found], conflicts: Sequence[Judgement], others: Mapping[int, Memory]
) -> list[Found]:
    """The results, with the sides of each conflict next to each other.

    Each group takes the place of its best member. `others` are sides that were not found.
    """
    opposed: dict[int, list[int]] = defaultdict(list)
    for conflict in conflicts:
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
