"""From a model's scores to chances."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from openbrain.models.network import Output


def sigmoid(score: float) -> float:
    return (1 + math.tanh(score / 2)) / 2


def softmax(scores: "Output") -> "Output":
    """Chances that sum to one along the last axis."""
    import numpy as np

    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))
