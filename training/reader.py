"""Training the reader: a note's kind, its people, its to-dos, and whether it sounds like news."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from adapter import Adapter, batches, fit, padded
from diaries import Note
from torch import Tensor
from torch.nn import functional

from openbrain.models.reader import HEADS, KINDS, MOST_TOKENS, NAME_TAGS, ROLES, SOURCE
from openbrain.models.words import Pieces, Tokens, windows

_IGNORED = -100
_BEST_KIND_SHARE = 0.7


class Example(NamedTuple):
    tokens: Tokens
    kinds: list[float]
    is_update: bool
    tags: dict[str, list[int]]  # By head, each token's label.


def train_reader(
    notes: Sequence[Note], held_out: Sequence[Note], pieces: Pieces, epochs: int = 5
) -> Adapter:
    model = Adapter(SOURCE, layers=6, rank=16, token_types=2, heads=HEADS)

    def loss(batch: list[Example]) -> Tensor:
        states, mean = model([each.tokens for each in batch])
        kinds = torch.tensor([each.kinds for each in batch])
        updates = torch.tensor([[float(each.is_update)] for each in batch])
        # By the sum, or a note in a batch of long ones would count for more.
        of_notes = functional.cross_entropy(
            model.head("kind", mean), kinds, reduction="sum", label_smoothing=0.05
        ) + 0.5 * functional.binary_cross_entropy_with_logits(
            model.head("update", mean), updates, reduction="sum"
        )
        of_words = sum(
            functional.cross_entropy(
                model.head(head, states).flatten(0, 1),
                padded([each.tags[head] for each in batch], _IGNORED).flatten(),
                reduction="sum",
            )
            * weight
            for head, weight in (("name", 0.3), ("role", 0.3), ("to_do", 0.1))
        )
        return (of_notes + of_words) / 30

    def right_kinds() -> str:
        right = 0
        for batch in _batches([_example(each, pieces) for each in held_out]):
            guesses = model.head("kind", model([each.tokens for each in batch])[1]).argmax(1)
            right += sum(each.kinds[guess] > 0 for each, guess in zip(batch, guesses, strict=True))
        return f"kind {right / len(held_out):.3f}"

    rounds = [_batches([_varied(_example(e, pieces)) for e in notes]) for _ in range(epochs)]
    fit(model, rounds, loss, 2e-3, right_kinds)
    return model


def _batches(examples: list[Example]) -> list[list[Example]]:
    return batches(examples, lambda each: len(each.tokens.ids))


def _example(note: Note, pieces: Pieces) -> Example:
    window = windows(note.text, pieces, MOST_TOKENS, marks_capitals=True)[0]
    tags = {head: [_IGNORED] * len(window.tokens.ids) for head in ("name", "role", "to_do")}
    for (start, _), at in zip(window.spans, window.firsts, strict=True):
        person = next((each for each in note.people if each.start <= start < each.end), None)
        is_to_do = any(each.start <= start < each.end for each in note.to_dos)
        tags["to_do"][at] = int(is_to_do)
        if person is None:
            tags["name"][at] = NAME_TAGS.index("outside")
        else:
            tags["name"][at] = NAME_TAGS.index("first" if start == person.start else "inside")
        if person and is_to_do:
            tags["role"][at] = ROLES.index(person.role)
    best, *others = note.kinds
    shares = {kind: (1 - _BEST_KIND_SHARE) / len(others) for kind in others}
    shares[best] = _BEST_KIND_SHARE if others else 1
    return Example(window.tokens, [float(shares.get(k, 0)) for k in KINDS], bool(note.ends), tags)


def _varied(example: Example) -> Example:
    """Now and then, the same note as someone would type it who uses no capitals."""
    ids, _ = example.tokens
    return (
        example._replace(tokens=Tokens(ids, [0] * len(ids))) if random.random() < 0.15 else example
    )
