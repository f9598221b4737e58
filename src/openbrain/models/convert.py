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
from openbrain.models.deberta import build_deberta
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


def read_checkpoint(folder: Path) -> tuple[dict[str, Any], Weights]:
    """Its settings, and its weights under the names that BERT gives them."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    weights = {
        name.removeprefix("bert.").removeprefix("deberta.").replace("_proj.", "."): tensor
        for name, tensor in load_file(folder / "model.safetensors").items()
    }
    if config.get("architectures") == ["DistilBertForTokenClassification"]:
        return _as_bert(config, weights)
    return config, weights


def convert(checkpoint: Path, target: Path, adapter: Path | None = None) -> None:
    config, weights = read_checkpoint(checkpoint)
    if adapter:
        config, weights = _adapted(config, weights, load_file(adapter))
    if adapter and config["model_type"] == "deberta-v2":
        model = build_deberta(Graph(config, weights))
    elif (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu"):
        model = build_bert(Graph(config, weights))
    else:
        raise ModelUnavailableError(
            f"Only BERT checkpoints can be converted, and this one is {config.get('model_type')}. "
            "Name an ONNX export of it with embedding.onnx_file."
        )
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
