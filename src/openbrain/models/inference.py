"""Natural language inference: does one statement follow from another, or contradict it?"""

from collections.abc import Sequence
from typing import NamedTuple

from openbrain.models.cache import Source
from openbrain.models.local import LocalModel

_SOURCE = Source("cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24")
_MOST_TOKENS = 128  # All that our DeBERTa graph can take.


class Inference(NamedTuple):
    """The model's logit for each of its three labels."""

    contradiction: float
    entailment: float
    neutral: float


class InferenceModel(LocalModel):
    def __init__(self) -> None:
        super().__init__("nli-deberta-v3-xsmall", _SOURCE, _MOST_TOKENS)

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """The logits for each pair of a premise and a hypothesis."""
        network = self.network()
        encoded = [network.encode(pair) for pair in pairs]
        return network.run(encoded, lambda output: Inference(*output.ravel().tolist()))
