"""A cross-encoder, which reads a query and a passage together."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Protocol

from openbrain.models.cache import Source
from openbrain.models.local import LocalModel

SOURCE = Source("cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a")
_MOST_TOKENS = 128  # Of one pair. A passage's opening does as well as the whole of it.


class Reranker(Protocol):
    def score(self, query: str, passages: Sequence[str], token_budget: int) -> list[float]:
        """Scores for as many of the first passages as the budget allows."""


class LocalReranker(LocalModel):
    def __init__(self) -> None:
        super().__init__("ms-marco-MiniLM-L6-v2", SOURCE, _MOST_TOKENS)

    def score(self, query: str, passages: Sequence[str], token_budget: int) -> list[float]:
        network = self.network()
        pairs = [network.encode((query, passage)) for passage in passages]
        spent = accumulate(len(pair.ids) for pair in pairs)
        affordable = [
            pair for pair, total in zip(pairs, spent, strict=True) if total <= token_budget
        ]
        return network.run(affordable, lambda output: output.item())

    def knows(self, word: str) -> bool:
        """Whether its English vocabulary has the word whole: one token between the two marks."""
        return len(self.network().encode(word).ids) == 3
