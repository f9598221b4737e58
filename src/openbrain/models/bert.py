"""BERT and its close kin. The output is a vector per token, or scores: for the text, or for each
token."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from openbrain.models.graph import FUSED, Graph

TOKEN_HEAD = "token_head"

BIAS_BY_DISTANCE = "encoder.relative_attention_bias.weight"
_FURTHEST_TOLD_APART = 128


def build_bert(graph: Graph) -> onnx.ModelProto:
    is_classifier = "classifier.weight" in graph.weights
    placed = graph.node(
        "Add", graph.look_up("word", "input_ids"), graph.look_up("position", "position_ids")
    )
    states = graph.add_and_normalise(
        placed, graph.look_up("token_type", "token_type_ids"), "embeddings"
    )
    bias = ("", "", _bias(graph)) if BIAS_BY_DISTANCE in graph.weights else ()
    last = graph.config["num_hidden_layers"] - 1
    for index in range(last + 1):
        name = f"encoder.layer.{index}"
        states = _layer(graph, states, name, bias, is_classifier and index == last)
    if is_classifier:
        pooled = graph.node("Tanh", graph.exact_dense(states, "pooler.dense"))
        states = graph.exact_dense(pooled, "classifier")
    elif f"{TOKEN_HEAD}.weight" in graph.weights:
        states = graph.exact_dense(states, TOKEN_HEAD)
    return graph.finish(("input_ids", "token_type_ids", "position_ids"), states)


def bias_by_distance(buckets: NDArray[Any], most: int) -> NDArray[np.float32]:
    """What MPNet adds to attention: a row for each head, and a column for each distance from minus
    `most` on.

    Half of its buckets look back and half ahead. In each half, near distances have a bucket each,
    and far ones share theirs on a logarithmic scale.
    """
    half = len(buckets) // 2
    near, steps = half // 2, np.arange(-most, most)
    far = np.log2(np.maximum(abs(steps), near) / near) / np.log2(_FURTHEST_TOLD_APART / near)
    bucket = np.where(abs(steps) < near, abs(steps), np.minimum(near + far * near, half - 1))
    return np.asarray(buckets[bucket.astype(int) + half * (steps > 0)].T, np.float32)


def _bias(graph: Graph) -> str:
    most = graph.config["max_position_embeddings"]
    table = bias_by_distance(graph.weights[BIAS_BY_DISTANCE], most)[None]
    ahead = graph.node("Sub", "position_ids", graph.node("Transpose", "position_ids"))
    columns = graph.node("Add", ahead, graph.integers(most))
    return graph.node("Gather", graph.constant(table), columns, axis=2)


def _layer(
    graph: Graph, states: str, name: str, bias: tuple[str, ...], first_token_only: bool
) -> str:
    keys = graph.dense(states, f"{name}.attention.self.key")
    values = graph.dense(states, f"{name}.attention.self.value")
    if first_token_only:  # A classifier reads nothing else from the last layer.
        states = graph.first_token(states)
    queries = graph.dense(states, f"{name}.attention.self.query")
    heads = graph.config["num_attention_heads"]
    attended = graph.node(
        "MultiHeadAttention", queries, keys, values, *bias, domain=FUSED, num_heads=heads
    )
    return graph.after_attention(attended, states, name)
