"""From a checkpoint in safetensors to an ONNX file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors.numpy import load_file

from openbrain.base.errors import ModelUnavailableError
from openbrain.models.bert import TOKEN_HEAD, build_bert
from openbrain.models.graph import Graph

Weights = dict[str, NDArray[Any]]

_BERT_NAMES = {
    "distilbert.": "",
    "transformer.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
    "classifier": TOKEN_HEAD,
}


def convert(checkpoint: Path, target: Path, adapter: Path | None = None) -> None:
    config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    weights = {
        name.removeprefix("bert."): tensor
        for name, tensor in load_file(checkpoint / "model.safetensors").items()
    }
    if config.get("architectures") == ["DistilBertForTokenClassification"]:
        config, weights = _as_bert(config, weights)
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ModelUnavailableError(
            f"Only BERT checkpoints can be converted, and this one is {config.get('model_type')}. "
            "Name an ONNX export of it with embedding.onnx_file."
        )
    if adapter:
        config, weights = _adapted(config, weights, load_file(adapter))
    model = build_bert(Graph(config, weights))
    # Weights in a file of their own are mapped into memory instead of being parsed.
    onnx.save(model, target, save_as_external_data=True, location=f"{target.name}_data")


def _as_bert(config: dict[str, Any], weights: Weights) -> tuple[dict[str, Any], Weights]:
    """A DistilBERT tagger as the BERT that it is, but for its names and its lack of token types."""
    renamed = {"embeddings.token_type_embeddings.weight": np.zeros((1, config["dim"]), np.float32)}
    for name, tensor in weights.items():
        for theirs, ours in _BERT_NAMES.items():
            name = name.replace(theirs, ours)
        renamed[name] = tensor
    return {
        "model_type": "bert",
        "hidden_act": config["activation"],
        "num_hidden_layers": config["n_layers"],
        "num_attention_heads": config["n_heads"],
        "layer_norm_eps": 1e-12,
    }, renamed


def _adapted(
    config: dict[str, Any], weights: Weights, adapter: Weights
) -> tuple[dict[str, Any], Weights]:
    """The layers that the adapter was trained on, corrected, under its heads in order of name."""
    own = {name: tensor.astype(np.float32) for name, tensor in sorted(adapter.items())}
    merged = {k: v for k, v in weights.items() if not k.startswith("classifier")} | own
    for name in (each.removesuffix(".up") for each in own if each.endswith(".up")):
        merged[name] = weights[name] + own[f"{name}.up"] @ own[f"{name}.down"]
    for part in ("weight", "bias"):
        heads = [v for k, v in own.items() if k.startswith("head.") and k.endswith(part)]
        merged[f"{TOKEN_HEAD}.{part}"] = np.concatenate(heads)
    layers = {name.split(".")[2] for name in own if name.startswith("encoder.")}
    return config | {"num_hidden_layers": len(layers)}, merged
