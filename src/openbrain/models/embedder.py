"""What the rest of the program needs from an embedding model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from openbrain.models.download import Downloadable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """How a model is used."""

    query_prefix: str = ""
    passage_prefix: str = ""
    pooling: str = "mean"
    max_tokens: int = 512
    near_duplicate: float = 0.92
    unrelated_below: float | None = None  # The cosine under which English texts share nothing.


class Embedder(Downloadable, Protocol):
    @property
    def identity(self) -> str:
        """What tells this model's vectors from another's.

        Vectors can be compared only if it is the same. It is known without loading.
        """

    @property
    def recipe(self) -> Recipe: ...

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """The vectors, a row per text. The caller adds the recipe's prefixes."""
