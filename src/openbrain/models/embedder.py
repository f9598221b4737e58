"""What the rest of the program needs from an embedding model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from openbrain.models.download import Downloadable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Calibration(NamedTuple):
    """The cosines between a query and unrelated notes. Search counts in these units."""

    mean: float
    deviation: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """How a model is used."""

    query_prefix: str = ""
    passage_prefix: str = ""
    pooling: str = "mean"
    max_tokens: int = 512
    near_duplicate: float = 0.92
    calibration: Calibration | None = None
    # Its say beside other models: where both texts are English, and where one is not.
    trust: float = 1.0
    trust_abroad: float = 1.0
    reads_only_english: bool = False
    only_notes: bool = False  # It is too slow for documents and conversations.


class Embedder(Downloadable, Protocol):
    @property
    def identity(self) -> str:
        """What tells this model's vectors from another's.

        Vectors can be compared only if it is the same. It is known without loading.
        """

    @property
    def recipe(self) -> Recipe: ...

    def embed(self, texts: Sequence[str], *, is_awaited: bool = False) -> "NDArray[np.float32]":
        """The vectors, a row per text. The caller adds the recipe's prefixes.

        If a caller waits for them, a slow endpoint is given up on soon.
        """
