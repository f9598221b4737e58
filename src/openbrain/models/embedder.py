"""What the rest of the program needs from an embedding model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    """How a model is used. All but the threshold decide what its vectors mean."""

    query_prefix: str = ""
    passage_prefix: str = ""
    pooling: str = "mean"
    max_tokens: int = 512
    near_duplicate: float = 0.92


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """For people."""

    @property
    def identity(self) -> str:
        """Vectors can be compared only if this is the same. It is known without loading."""

    @property
    def recipe(self) -> Recipe: ...

    def is_prepared(self) -> bool:
        """Whether `embed` can start without a download."""

    def prepare(self, *, retry: bool = False) -> None:
        """Fetch what is missing. A recent failure is raised again unless `retry` is set."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row per text. The caller adds the recipe's prefixes."""

    def unload(self) -> None: ...
