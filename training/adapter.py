"""A pretrained model whose weights stay as they are, with small trained corrections and heads.

Each matrix gets the product of two thin ones added (LoRA; Hu et al. 2021). Only those, the biases,
the token types and the heads are saved, so a file has a megabyte or two.
"""

import random
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from openbrain.models.bert import BIAS_BY_DISTANCE, bias_by_distance
from openbrain.models.cache import Source, download
from openbrain.models.convert import read_checkpoint
from openbrain.models.deberta import MOST_TOKENS, distance_embeddings
from openbrain.models.words import Tokens

Example = TypeVar("Example")

_TYPES = "embeddings.token_type_embeddings.weight"
_DROPOUT = 0.1
_TOKENS_PER_BATCH = 700


class Adapter(nn.Module):
    """A BERT, or one of its close kin."""

    def __init__(
        self, source: Source, *, layers: int, rank: int, token_types: int, heads: dict[str, int]
    ) -> None:
        super().__init__()
        self.layers = layers
        self.config, self.checkpoint = read_checkpoint(download(source))
        self.frozen = {name: torch.tensor(each) for name, each in self.checkpoint.items()}
        width = self.config["hidden_size"]
        own = {_TYPES: self.frozen.get(_TYPES, torch.zeros(token_types, width))}
        for name, tensor in self.frozen.items():
            if not name.startswith("encoder.layer.") or int(name.split(".")[2]) >= layers:
                continue
            if tensor.ndim == 1:
                own[name] = tensor
            else:
                rows, columns = tensor.shape
                own[f"{name}.down"] = torch.randn(rank, columns) / columns**0.5
                own[f"{name}.up"] = torch.zeros(rows, rank)
        for name, size in heads.items():
            own[f"head.{name}.weight"] = torch.randn(size, width) / 100
            own[f"head.{name}.bias"] = torch.zeros(size)
        self.own = {name: nn.Parameter(tensor.clone()) for name, tensor in own.items()}
        self.trained = nn.ParameterList(self.own.values())

    def forward(self, batch: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """Each token's state, and the mean state of each text."""
        ids, types = (padded([each[part] for each in batch], 0) for part in (0, 1))
        is_token = padded([[1] * len(each.ids) for each in batch], 0).bool()
        words = self.frozen["embeddings.word_embeddings.weight"][ids]
        states = self._dropped(self._embedded(words, self.own[_TYPES][types]))
        for index in range(self.layers):
            states = self._layer(states, is_token, f"encoder.layer.{index}")
        return states, (states * is_token[..., None]).sum(1) / is_token.sum(1, keepdim=True)

    def head(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self.own[f"head.{name}.{part}"] for part in ("weight", "bias"))
        return functional.linear(self._dropped(states), weight, bias)

    def save(self, path: Path) -> None:
        tensors = {name: each.detach().half() for name, each in self.own.items()}
        save_file(tensors, path)

    def _embedded(self, words: Tensor, types: Tensor) -> Tensor:
        places = self.frozen["embeddings.position_embeddings.weight"][: words.shape[1]]
        return self._normalised(words + places + types, "embeddings")

    def _attention(self, queries: Tensor, keys: Tensor, name: str) -> Tensor:
        scores = queries @ keys.mT / queries.shape[3] ** 0.5
        if BIAS_BY_DISTANCE not in self.checkpoint:
            return scores
        places = torch.arange(size := queries.shape[2])
        table = torch.tensor(bias_by_distance(self.checkpoint[BIAS_BY_DISTANCE], size))
        return scores + table[:, places - places[:, None] + size]

    def _by_head(self, states: Tensor, name: str, part: str) -> Tensor:
        projected = self._dense(states, f"{name}.attention.self.{part}")
        return projected.unflatten(2, (self.config["num_attention_heads"], -1)).transpose(1, 2)

    def _layer(self, states: Tensor, is_token: Tensor, name: str) -> Tensor:
        queries, keys, values = (self._by_head(states, name, e) for e in ("query", "key", "value"))
        scores = self._attention(queries, keys, name).masked_fill(~is_token[:, None, None], -1e4)
        attended = scores.softmax(3) @ values
        attended = self._dense(
            attended.transpose(1, 2).flatten(2), f"{name}.attention.output.dense"
        )
        states = self._normalised(states + self._dropped(attended), f"{name}.attention.output")
        wide = functional.gelu(self._dense(states, f"{name}.intermediate.dense"))
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._normalised(states + self._dropped(narrow), f"{name}.output")

    def _dense(self, states: Tensor, name: str) -> Tensor:
        down, up = (self.own[f"{name}.weight.{part}"] for part in ("down", "up"))
        fixed = functional.linear(states, self.frozen[f"{name}.weight"], self.own[f"{name}.bias"])
        return fixed + states @ down.T @ up.T

    def _normalised(self, states: Tensor, name: str) -> Tensor:
        names = (f"{name}.LayerNorm.{part}" for part in ("weight", "bias"))
        scale, shift = (self.own.get(each, self.frozen[each]) for each in names)
        return functional.layer_norm(
            states, scale.shape, scale, shift, self.config["layer_norm_eps"]
        )

    def _dropped(self, states: Tensor) -> Tensor:
        return functional.dropout(states, _DROPOUT, self.training)


class DebertaAdapter(Adapter):
    """The same for DeBERTa, as `openbrain.models.deberta` builds it."""

    @cached_property
    def _distances(self) -> Tensor:
        return torch.tensor(distance_embeddings(self.config, self.checkpoint))

    def _embedded(self, words: Tensor, types: Tensor) -> Tensor:
        return self._normalised(words, "embeddings") + types

    def _attention(self, queries: Tensor, keys: Tensor, name: str) -> Tensor:
        size = queries.shape[2]
        table = self._distances[None, MOST_TOKENS - size : MOST_TOKENS + size]
        rows = torch.arange(size)[:, None] - torch.arange(size) + size

        def against_distance(content: Tensor, part: str, places: Tensor) -> Tensor:
            products = torch.einsum("bhnd,hrd->bhnr", content, self._by_head(table, name, part)[0])
            return products.gather(3, places.expand(*content.shape[:3], size))

        by_query = against_distance(queries, "key", rows)
        by_key = against_distance(keys, "query", rows.T).mT
        return (queries @ keys.mT + by_query + by_key) / (3 * queries.shape[3]) ** 0.5


def padded(rows: Sequence[Sequence[float]], fill: float) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[fill] * (width - len(row))] for row in rows])


def batches(
    examples: Sequence[Example], length: Callable[[Example], int], tokens: int = _TOKENS_PER_BATCH
) -> list[list[Example]]:
    """Group examples of about one length, so that little is padding."""
    groups: list[list[Example]] = [[]]
    for each in sorted(examples, key=lambda each: length(each) + 3 * random.random()):
        if groups[-1] and (len(groups[-1]) + 1) * length(each) > tokens:
            groups.append([])
        groups[-1].append(each)
    return groups


def fit(
    model: Adapter,
    epochs: Sequence[list[list[Example]]],
    loss: Callable[[list[Example]], Tensor],
    rate: float,
    report: Callable[[], object],
) -> None:
    """Train on each epoch's batches, with a rate that warms up and then falls to nothing."""
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=0.0, fused=True)
    steps, started = sum(map(len, epochs)), time.monotonic()
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.06 * steps), 1 - step / steps)
    )
    for number, epoch in enumerate(epochs, 1):
        model.train()
        for batch in random.sample(epoch, len(epoch)):
            loss(batch).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        model.eval()
        with torch.inference_mode():
            print(f"Epoch {number}, {time.monotonic() - started:.0f} s:", report(), flush=True)
