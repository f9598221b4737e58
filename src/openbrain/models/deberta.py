"""DeBERTa-v3 with a score for each token. It knows only the distance between two positions."""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from openbrain.models.bert import TOKEN_HEAD
from openbrain.models.graph import FUSED, Graph

# Up to here a distance is its own bucket, so the graph needs no logarithmic bucketing.
MOST_TOKENS = 128


def build_deberta(graph: Graph) -> onnx.ModelProto:
    states = graph.node(
        "LayerNormalization",
        graph.look_up("word", "input_ids"),
        graph.weight("embeddings.LayerNorm.weight"),
        graph.weight("embeddings.LayerNorm.bias"),
        epsilon=graph.config["layer_norm_eps"],
    )
    # The checkpoint has no token types. These are the adapter's.
    states = graph.node("Add", states, graph.look_up("token_type", "token_type_ids"))
    distances, table = _distances(graph), distance_embeddings(graph.config, graph.weights)
    for index in range(graph.config["num_hidden_layers"]):
        states = _layer(graph, states, f"encoder.layer.{index}", distances, table)
    scores = graph.exact_dense(states, TOKEN_HEAD)
    return graph.finish(("input_ids", "token_type_ids", "position_ids"), scores)


def _distances(graph: Graph) -> tuple[str, str]:
    """For each head and pair of tokens, the row of `distance_embeddings`; and its transpose."""
    down = graph.node("Transpose", "position_ids")
    rows = graph.node("Add", graph.node("Sub", down, "position_ids"), graph.integers(MOST_TOKENS))
    by_head = graph.node(
        "Expand", rows, graph.integers(1, graph.config["num_attention_heads"], 1, 1)
    )
    return by_head, graph.node("Transpose", by_head, perm=[0, 1, 3, 2])


def distance_embeddings(config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """A row for each distance, from minus `MOST_TOKENS` on."""
    middle = config["position_buckets"]
    rows = weights["encoder.rel_embeddings.weight"][middle - MOST_TOKENS : middle + MOST_TOKENS]
    centred = rows - rows.mean(axis=1, keepdims=True)
    normal = centred / np.sqrt(centred.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    scale, shift = (weights[f"encoder.LayerNorm.{part}"] for part in ("weight", "bias"))
    return np.asarray(normal * scale + shift)


def _layer(
    graph: Graph, states: str, name: str, distances: tuple[str, str], table: NDArray[Any]
) -> str:
    heads = graph.config["num_attention_heads"]
    width = graph.config["hidden_size"] // heads
    scale = 1 / math.sqrt(3 * width)  # A score is the sum of three products.
    projections = {part: f"{name}.attention.self.{part}" for part in ("query", "key", "value")}
    queries, keys, values = (graph.dense(states, each) for each in projections.values())

    def against_distance(content: str, projection: str, rows: str) -> str:
        projected = (
            table @ graph.weights[f"{projection}.weight"].T + graph.weights[f"{projection}.bias"]
        )
        per_head = (projected * scale).reshape(-1, heads, width).transpose(1, 2, 0)
        split = graph.node("Reshape", content, graph.integers(1, -1, heads, width))
        split = graph.node("Transpose", split, perm=[0, 2, 1, 3])
        products = graph.node("MatMul", split, graph.constant(per_head.astype(np.float32)))
        return graph.node("GatherElements", products, rows, axis=3)

    by_query = against_distance(queries, projections["key"], distances[0])
    by_key = against_distance(keys, projections["query"], distances[1])
    bias = graph.node("Add", by_query, graph.node("Transpose", by_key, perm=[0, 1, 3, 2]))
    attended = graph.node(
        "MultiHeadAttention",
        queries,
        keys,
        values,
        "",
        "",
        bias,
        domain=FUSED,
        num_heads=heads,
        scale=scale,
    )
    return graph.after_attention(attended, states, name, exact=True)
