"""Training the answerer on notes, which are terser than the paragraphs that it has learned from."""

import random
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import torch
from adapter import Adapter, batches, fit, padded
from examples import Example
from torch import Tensor
from torch.nn import functional

from openbrain.base.sentences import sentence_spans
from openbrain.models import tokenizer
from openbrain.models.answerer import SOURCE, pair_of
from openbrain.models.bert import TOKEN_HEAD
from openbrain.models.cache import TOKENIZER, download
from openbrain.models.network import pieces_of
from openbrain.models.words import Tokens

_MOST_TOKENS = 140
_OUTSIDE, _IN_PASSAGE, _IN_ANSWER = range(3)
_PLACE_WEIGHT = 0.5


class Pair(NamedTuple):
    tokens: Tokens
    marks: list[int]  # For each token. The whole sentence that answers counts as the answer.
    answers: bool


def train_answerer(
    training: Sequence[Example], left_out: Sequence[Example], epochs: int = 1
) -> Adapter:
    model = Adapter(SOURCE, layers=6, rank=8, token_types=1, heads={"span": 2})
    for part in ("weight", "bias"):
        model.own[f"head.span.{part}"].data = model.frozen[f"{TOKEN_HEAD}.{part}"].clone()

    def scored(batch: list[Pair]) -> tuple[Tensor, Tensor]:
        """The log odds that each answers, and the loss for where it puts the answer."""
        scores = model.head("span", model([each.tokens for each in batch])[0])
        marks = padded([each.marks for each in batch], _OUTSIDE)[..., None]
        in_passage, in_answer = (
            scores.masked_fill(marks < least, -100).logsumexp(1)
            for least in (_IN_PASSAGE, _IN_ANSWER)
        )
        misplaced = (in_passage - in_answer) * (marks == _IN_ANSWER).any(1)
        return (in_passage - scores[:, 0]).mean(1), misplaced.mean(1)

    def loss(batch: list[Pair]) -> Tensor:
        odds, misplaced = scored(batch)
        labels = torch.tensor([each.answers for each in batch]).float()
        wrong = functional.binary_cross_entropy_with_logits(odds, labels, reduction="sum")
        return (wrong + _PLACE_WEIGHT * misplaced.sum()) / 20

    def batched(examples: Sequence[Example]) -> list[list[Pair]]:
        return batches(list(_pairs(examples)), lambda each: len(each.marks))

    checked = batched(left_out)

    def report() -> str:
        odds = torch.cat([scored(batch)[0] for batch in checked])
        labels = torch.tensor([each.answers for batch in checked for each in batch]).float()
        ranked = labels[odds.argsort(descending=True)]
        precisions = ranked.cumsum(0) / torch.arange(1, len(ranked) + 1)
        return f"average precision {(precisions * ranked).sum() / ranked.sum():.3f}"

    with torch.inference_mode():
        model.eval()
        print("Untrained:", report(), flush=True)
    fit(model, [batched(training) for _ in range(epochs)], loss, 4e-4, report)
    return model


def _pairs(examples: Sequence[Example]) -> Iterator[Pair]:
    """For each query, up to two notes that answer and two that only look so."""
    pieces = cache(partial(pieces_of, tokenizer.load(download(SOURCE) / TOKENIZER)))
    for asked, notes, right, _, wrong in examples:
        chosen = random.sample(right, min(len(right), 2))
        chosen += [random.choice(wrong[:2]), random.choice(wrong[2:6])]
        for place in chosen:
            text = notes[place].text
            tokens, offsets = pair_of(asked.query, text, pieces)
            at = text.find(asked.answer) if asked.answer and [place] == right[:1] else -1
            start, end = next((e for e in sentence_spans(text) if e[0] <= at < e[1]), (0, 0))
            own = [_IN_ANSWER if start <= each < end else _IN_PASSAGE for each in offsets]
            marks = [*[_OUTSIDE] * (len(tokens.ids) - len(own) - 1), *own, _OUTSIDE]
            if len(marks) <= _MOST_TOKENS:
                yield Pair(tokens, marks, place in right)
