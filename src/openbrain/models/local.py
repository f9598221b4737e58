"""Models that run in this process, loaded when first used."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from openbrain.models.cache import TOKENIZER, CachedModel, Source
from openbrain.models.embedder import Recipe

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from openbrain.models.network import Network

# The default embedder, and what the reader is built on.
E5_SMALL = Source("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52")


class LocalModel:
    def __init__(self, name: str, source: Source, max_tokens: int) -> None:
        self.name = name
        self.cached = CachedModel(source)
        self._max_tokens = max_tokens
        self._loaded: Network | None = None
        self._loading = threading.Lock()

    @property
    def is_loaded(self) -> bool:
        return self._loaded is not None

    def is_prepared(self) -> bool:
        return self.is_loaded or self.cached.is_ready()

    def prepare(self, *, retry: bool = False) -> None:
        self.cached.prepare(retry=retry)

    def unload(self) -> None:
        if self._loaded:
            from openbrain.models import tokenizer

            self._loaded = None
            tokenizer.unload()

    def warm_tokenizer(self) -> None:
        from openbrain.models import tokenizer

        tokenizer.load_in_background(self.cached.folder / TOKENIZER)

    def network(self) -> "Network":
        with self._loading:
            if (network := self._loaded) is None:
                from openbrain.models.network import Network

                self.prepare()
                network = self._loaded = Network(self.cached, self._max_tokens)
            return network


class LocalEmbedder(LocalModel):
    def __init__(self, name: str, source: Source, recipe: Recipe) -> None:
        super().__init__(name, source, recipe.max_tokens)
        self.recipe = recipe
        self.identity = f"local {source} {recipe.pooling} {recipe.passage_prefix!r}"

    def embed(self, texts: Sequence[str], *, is_awaited: bool = False) -> "NDArray[np.float32]":
        import numpy as np

        def pooled(output: "NDArray[np.float32]") -> "NDArray[np.float32]":
            if output.ndim == 1:  # The graph pools by itself.
                return output
            return np.array(output[0] if self.recipe.pooling == "cls" else output.mean(axis=0))

        network = self.network()
        return np.stack(network.run([network.encode(text) for text in texts], pooled))
