"""Training the embedder for notes: a question lies nearest to the note that answers it."""

import random
from collections.abc import Iterator, Sequence
from functools import cache

import torch
from adapter import Adapter, batches, fit
from examples import Example
from tokenizers import Truncation
from torch import Tensor
from torch.nn import functional

from openbrain.models import tokenizer
from openbrain.models.cache import TOKENIZER, download
from openbrain.models.catalogue import MPNET
from openbrain.models.words import Tokens

_MOST_TOKENS = 80
_QUERIES_PER_STEP = 20
_SHARPNESS = 20  # As in its own training.
_AT_ONCE = 250  # Tokens.


def train_note_embedder(
    training: Sequence[list[Example]], left_out: Sequence[list[Example]], epochs: int = 2
) -> Adapter:
    """Each list has the examples of one diary, whose notes are each other's negatives."""
    model = Adapter(MPNET, layers=12, rank=4, token_types=1, heads={})
    compiled = tokenizer.load(download(MPNET) / TOKENIZER)

    @cache
    def tokens(text: str) -> Tokens:
        ids = list(compiled.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS)).ids)
        return Tokens(ids, [0] * len(ids))

    def embedded(texts: list[str]) -> Tensor:
        groups = batches(range(len(texts)), lambda n: len(tokens(texts[n]).ids), _AT_ONCE)
        means = torch.cat([model([tokens(texts[n]) for n in group])[1] for group in groups])
        order = torch.tensor([n for group in groups for n in group]).argsort()
        return functional.normalize(means[order])

    def scored(batch: list[Example], places: list[int]) -> tuple[Tensor, Tensor]:
        texts = [each.asked.query for each in batch] + [batch[0].notes[n].text for n in places]
        vectors = embedded(texts)
        scores = _SHARPNESS * vectors[: len(batch)] @ vectors[len(batch) :].T
        is_unclear = torch.tensor([[n in each.unclear for n in places] for each in batch])
        is_right = torch.tensor([[n in each.right for n in places] for each in batch])
        return scores.masked_fill(is_unclear, -100), is_right

    def loss(batch: list[Example]) -> Tensor:
        places = {n for each in batch for n in (*each.right[:3], random.choice(each.wrong[:4]))}
        scores, is_right = scored(batch, sorted(places))
        rivals = scores.masked_fill(is_right, -100).logsumexp(1, keepdim=True)
        losses = functional.softplus(rivals - scores) * is_right
        return (losses.sum(1) / is_right.sum(1)).mean()

    def report() -> str:
        hits, cosines = [], []
        for diary in left_out:
            batch = [each for each in diary if each.asked.category == "paraphrase"]
            scores, is_right = scored(batch, list(range(len(batch[0].notes))))
            hits += is_right.gather(1, scores.argmax(1, keepdim=True)).flatten().tolist()
            cosines.append(scores[~is_right & (scores > -_SHARPNESS)] / _SHARPNESS)
        deviation, mean = torch.std_mean(torch.cat(cosines))
        first = sum(hits) / len(hits)
        return f"paraphrases first {first:.3f}; calibration {mean:.3f}, {deviation:.3f}"

    with torch.inference_mode():
        model.eval()
        print("Untrained:", report(), flush=True)
    fit(model, [list(_steps(training)) for _ in range(epochs)], loss, 3e-4, report)
    return model


def _steps(diaries: Sequence[list[Example]]) -> Iterator[list[Example]]:
    for diary in diaries:
        answerable = [each for each in diary if each.right]
        random.shuffle(answerable)
        steps = max(round(len(answerable) / _QUERIES_PER_STEP), 1)
        yield from filter(None, (answerable[start::steps] for start in range(steps)))
