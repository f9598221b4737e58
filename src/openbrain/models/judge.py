"""The judge: whether one claim ends an earlier one. `training/` makes its weights."""

from collections.abc import Sequence
from dataclasses import replace

from openbrain.models import reader, reranker
from openbrain.models.local import LocalModel
from openbrain.models.words import pair_tokens

SOURCE = reranker.SOURCE  # It has learned to hold two texts against each other.
WEIGHTS = reader.WEIGHTS.with_name("judge.safetensors")
MOST_TOKENS = 128


class Judge(LocalModel):
    def __init__(self) -> None:
        super().__init__("judge", replace(SOURCE, adapter=WEIGHTS), MOST_TOKENS)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each older and newer claim, a score that rises with the chance of a change."""
        network = self.network()
        tokens = [pair_tokens(*each, network.pieces, MOST_TOKENS) for each in pairs]
        return network.run(tokens, lambda output: float(output.mean()))
