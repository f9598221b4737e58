"""Training the judge: whether one claim ends an earlier one."""

import json
import random
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from adapter import Adapter, batches, fit
from diaries import Note
from torch import Tensor
from torch.nn import functional

from openbrain.language.likeness import likeness
from openbrain.language.sentences import claim_spans
from openbrain.models.embedder import Embedder
from openbrain.models.judge import MOST_TOKENS, SOURCE
from openbrain.models.words import Pieces, Tokens, pair_tokens

_PAIRS = Path(__file__).with_name("pairs.jsonl")
_NEIGHBOURS = 6
_NEGATIVES_PER_POSITIVE = 3


class Claim(NamedTuple):
    note: int
    span: tuple[int, int]
    text: str


class Pair(NamedTuple):
    older: str
    newer: str
    ends: bool
    hardness: float = 1  # How often it is drawn, if it is no change.


def pairs_in(diary: Sequence[Note], embedder: Embedder) -> list[Pair]:
    """Every change, and each claim with its nearest earlier ones."""
    claims = [
        Claim(number, (start, end), note.text[start:end])
        for number, note in enumerate(diary)
        for start, end in claim_spans(note.text)
    ]

    def claim_at(number: int, place: int) -> int:
        return max(
            n for n, each in enumerate(claims) if (each.note, each.span[0]) <= (number, place)
        )

    changes = {
        (claim_at(each.older, each.older_at), claim_at(number, each.newer_at))
        for number, note in enumerate(diary)
        for each in note.ends
    }
    pairs = [Pair(claims[older].text, claims[newer].text, True) for older, newer in sorted(changes)]
    unclear = set(_chained(changes))
    vectors = embedder.embed([embedder.recipe.passage_prefix + each.text for each in claims])
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    updates = {newer for _, newer in changes}
    for newer, claim in enumerate(claims):
        nearness = {
            older: float(vectors[older] @ vectors[newer]) + likeness(each.text, claim.text)
            for older, each in enumerate(claims)
            if each.note < claim.note and (older, newer) not in unclear
        }
        for older in sorted(nearness, key=nearness.__getitem__, reverse=True)[:_NEIGHBOURS]:
            hardness = (0.1 + max(nearness[older], 0)) ** 2 * (4 if newer in updates else 1)
            pairs.append(Pair(claims[older].text, claim.text, False, hardness))
    return pairs


def split_pairs() -> tuple[list[Pair], list[Pair]]:
    """The pairs that belong to no diary: those to train on, and a fifth that is left out."""
    training, left_out = [], []
    for row in map(json.loads, _PAIRS.read_text(encoding="utf-8").splitlines()):
        side = training if zlib.crc32(row["older"].encode()) % 5 else left_out
        side.append(Pair(row["older"], row["newer"], row["label"] == "changed", hardness=100))
    return training, left_out


def train_judge(
    pairs: Sequence[Pair],
    held_out: Sequence[Pair],
    pieces: Pieces,
    epochs: int = 5,
) -> Adapter:
    model = Adapter(SOURCE, layers=6, rank=16, token_types=4, heads={"ends": 1})

    def batched(some: Sequence[Pair]) -> list[list[tuple[Tokens, bool]]]:
        examples = [(pair_tokens(e.older, e.newer, pieces, MOST_TOKENS), e.ends) for e in some]
        return batches(examples, lambda each: len(each[0].ids))

    def scored(batch: list[tuple[Tokens, bool]]) -> tuple[Tensor, Tensor]:
        tokens, labels = zip(*batch, strict=True)
        return model.head("ends", model(tokens)[1])[:, 0], torch.tensor(labels).float()

    def loss(batch: list[tuple[Tokens, bool]]) -> Tensor:
        return functional.binary_cross_entropy_with_logits(*scored(batch), reduction="sum") / 20

    checked = batched(_drawn(held_out))

    def average_precision() -> str:
        scores, labels = map(torch.cat, zip(*map(scored, checked), strict=True))
        ranked = labels[scores.argsort(descending=True)]
        precisions = ranked.cumsum(0) / torch.arange(1, len(ranked) + 1)
        return f"average precision {(precisions * ranked).sum() / ranked.sum():.3f}"

    fit(model, [batched(_drawn(pairs)) for _ in range(epochs)], loss, 1.5e-3, average_precision)
    return model


def _drawn(pairs: Sequence[Pair]) -> list[Pair]:
    """All the changes, and a fresh draw of the others, in which the hard ones are likelier."""
    changes = [each for each in pairs if each.ends]
    others = [each for each in pairs if not each.ends]
    others.sort(key=lambda each: random.expovariate(each.hardness))
    return changes + others[: int(_NEGATIVES_PER_POSITIVE * len(changes))]


def _chained(changes: set[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Each claim with all that follow it in a chain: the third ends the first too, unlabelled."""
    reached = set(changes)
    while reached:
        yield from reached
        reached = {(a, d) for a, b in reached for c, d in changes if b == c}
