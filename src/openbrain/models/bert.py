"""BERT, whose output is a vector per token, or scores: for the text, or for each token."""

import onnx

from openbrain.models.graph import FUSED, Graph

TOKEN_HEAD = "token_head"


def build_bert(graph: Graph) -> onnx.ModelProto:
    is_classifier = "classifier.weight" in graph.weights
    placed = graph.node(
        "Add", graph.look_up("word", "input_ids"), graph.look_up("position", "position_ids")
    )
    states = graph.add_and_normalise(
        placed, graph.look_up("token_type", "token_type_ids"), "embeddings"
    )
    last = graph.config["num_hidden_layers"] - 1
    for index in range(last + 1):
        states = _layer(graph, states, f"encoder.layer.{index}", is_classifier and index == last)
    if is_classifier:
        pooled = graph.node("Tanh", graph.exact_dense(states, "pooler.dense"))
        states = graph.exact_dense(pooled, "classifier")
    elif f"{TOKEN_HEAD}.weight" in graph.weights:
        states = graph.exact_dense(states, TOKEN_HEAD)
    return graph.finish(("input_ids", "token_type_ids", "position_ids"), states)


def _layer(graph: Graph, states: str, name: str, first_token_only: bool) -> str:
    keys = graph.dense(states, f"{name}.attention.self.key")
    values = graph.dense(states, f"{name}.attention.self.value")
    if first_token_only:  # A classifier reads nothing else from the last layer.
        states = graph.first_token(states)
    queries = graph.dense(states, f"{name}.attention.self.query")
    heads = graph.config["num_attention_heads"]
    attended = graph.node(
        "MultiHeadAttention", queries, keys, values, domain=FUSED, num_heads=heads
    )
    return graph.after_attention(attended, states, name)
