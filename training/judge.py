"""Training the judge: whether one claim ends an earlier one."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from adapter import Adapter, DebertaAdapter, batches, fit
from diaries import Note
from pairs import Pair
from torch import Tensor
from torch.nn import functional

from openbrain.base.sentences import claim_spans
from openbrain.language.likeness import likeness
from openbrain.models import tokenizer
from openbrain.models.cache import TOKENIZER, download
from openbrain.models.embedder import Embedder
from openbrain.models.judge import SOURCE, pair_tokens
from openbrain.models.network import pieces_of
from openbrain.models.words import Tokens

_NEIGHBOURS = 6
_NEGATIVES_PER_POSITIVE = 3
_ANNOUNCING = ("now", "new", "moved", "changed", "switched", "started", "instead", "longer")
_GIVEN_A_NOW = 0.12  # The share of the changes.


class Claim(NamedTuple):
    note: int
    span: tuple[int, int]
    text: str


class Examples(NamedTuple):
    in_diaries: list[Pair]  # Far more than can be trained on, and few of them changes.
    alone: list[Pair]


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


def train_judge(training: Examples, left_out: Examples, epochs: int = 3) -> Adapter:
    model = DebertaAdapter(SOURCE, layers=12, rank=8, token_types=4, heads={"ends": 1})
    pieces = cache(partial(pieces_of, tokenizer.load(download(SOURCE) / TOKENIZER)))

    def batched(some: Sequence[Pair]) -> list[list[tuple[Tokens, bool]]]:
        examples = [(pair_tokens(each.older, each.newer, pieces), each.ends) for each in some]
        return batches(examples, lambda each: len(each[0].ids))

    def scored(batch: list[tuple[Tokens, bool]]) -> tuple[Tensor, Tensor]:
        tokens, labels = zip(*batch, strict=True)
        return model.head("ends", model(tokens)[1])[:, 0], torch.tensor(labels).float()

    def loss(batch: list[tuple[Tokens, bool]]) -> Tensor:
        return functional.binary_cross_entropy_with_logits(*scored(batch), reduction="sum") / 20

    checked = {"writers": batched(_drawn(left_out.in_diaries)), "pairs": batched(left_out.alone)}

    def average_precision(some: list[list[tuple[Tokens, bool]]]) -> float:
        scores, labels = map(torch.cat, zip(*map(scored, some), strict=True))
        ranked = labels[scores.argsort(descending=True)]
        precisions = ranked.cumsum(0) / torch.arange(1, len(ranked) + 1)
        return round(float((precisions * ranked).sum() / ranked.sum()), 3)

    def report() -> str:
        figures = {name: average_precision(some) for name, some in checked.items()}
        return f"average precision {figures}"

    rounds = [
        batched(_drawn(training.in_diaries) + _balanced(training.alone)) for _ in range(epochs)
    ]
    fit(model, rounds, loss, 1e-3, report)
    return model


def _drawn(pairs: Sequence[Pair]) -> list[Pair]:
    """All the changes, and a fresh draw of the others, in which the hard ones are likelier."""
    changes = [each for each in pairs if each.ends]
    others = [each for each in pairs if not each.ends]
    others.sort(key=lambda each: random.expovariate(each.hardness))
    return changes + others[: int(_NEGATIVES_PER_POSITIVE * len(changes))]


def _balanced(pairs: Sequence[Pair]) -> list[Pair]:
    """A fresh draw in which no word that announces a change speaks against one.

    The look-alikes were written with such words, and the changes often without.
    """
    drawn = [_with_now(e) if e.ends and random.random() < _GIVEN_A_NOW else e for e in pairs]
    for word in _ANNOUNCING:
        having = [each for each in drawn if re.search(rf"(?i)\b{word}\b", each.newer)]
        others = [each for each in having if not each.ends]
        changes = len(having) - len(others)
        surplus = set(random.sample(others, max(len(others) - changes, 0)))
        drawn = [each for each in drawn if each not in surplus]
    return drawn


def _with_now(pair: Pair) -> Pair:
    """The pair with "now" after the newer note's "is", or else near its start or at its end."""
    words = pair.newer.rstrip(".").split()
    if "now" in words:
        return pair
    after_is = [n for n, word in enumerate(words, 1) if word in ("is", "are")]
    words.insert(random.choice(after_is or [1, 1, 2, 3, len(words)]), "now")
    return pair._replace(newer=" ".join(words))


def _chained(changes: set[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Each claim with all that follow it in a chain: the third ends the first too, unlabelled."""
    reached = set(changes)
    while reached:
        yield from reached
        reached = {(a, d) for a, b in reached for c, d in changes if b == c}
