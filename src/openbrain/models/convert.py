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
from openbrain.models.graph import OUTLYING_TOKENS, Graph

Weights = dict[str, NDArray[Any]]

# The parts of a weight's name that BERT spells otherwise.
_DISTILBERT_NAMES = {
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
_MPNET_NAMES = {
    "attn.q": "self.query",
    "attn.k": "self.key",
    "attn.v": "self.value",
    "attn.o": "output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}
_ROBERTA_NAMES = {"roberta.": "", "qa_outputs": TOKEN_HEAD}
_POSITIONS = "embeddings.position_embeddings.weight"
_TYPES = "embeddings.token_type_embeddings.weight"


def read_checkpoint(folder: Path) -> tuple[dict[str, Any], Weights]:
    """Its settings, and its weights under the names that BERT gives them."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    weights = {
        name.removeprefix("bert.").removeprefix("deberta.").replace("_proj.", "."): tensor
        for name, tensor in load_file(folder / "model.safetensors").items()
    }
    if config.get("architectures") == ["DistilBertForTokenClassification"]:
        config = {
            "hidden_act": config["activation"],
            "num_hidden_layers": config["n_layers"],
            "num_attention_heads": config["n_heads"],
            "layer_norm_eps": 1e-12,
        }
        return _as_bert(config, weights, _DISTILBERT_NAMES)
    if names := {"mpnet": _MPNET_NAMES, "roberta": _ROBERTA_NAMES}.get(config.get("model_type")):
        config[OUTLYING_TOKENS] = config["model_type"] == "mpnet"
        config, weights = _as_bert(config, weights, names)
        weights[_POSITIONS] = weights[_POSITIONS][config["pad_token_id"] + 1 :]  # They start there.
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
            "Only BERT, MPNet and RoBERTa checkpoints can be converted, and this one is "
            f"{config.get('model_type')}. Name an ONNX export of it with embedding.onnx_file."
        )
    # Weights in a file of their own are mapped into memory instead of being parsed.
    onnx.save(model, target, save_as_external_data=True, location=f"{target.name}_data")


def _as_bert(
    config: dict[str, Any], weights: Weights, names: dict[str, str]
) -> tuple[dict[str, Any], Weights]:
    """A checkpoint as the BERT that it is, but for its names and its lack of token types."""
    renamed = {}
    for name, tensor in weights.items():
        for theirs, ours in names.items():
            name = name.replace(theirs, ours)
        renamed[name] = tensor
    renamed.setdefault(_TYPES, np.zeros_like(renamed[_POSITIONS][:1]))
    return config | {"model_type": "bert"}, renamed


def _adapted(
    config: dict[str, Any], weights: Weights, adapter: Weights
) -> tuple[dict[str, Any], Weights]:
    """The layers that the adapter was trained on, corrected, under its heads in order of name."""
    own = {name: tensor.astype(np.float32) for name, tensor in sorted(adapter.items())}
    merged = {k: v for k, v in weights.items() if not k.startswith("classifier")} | own
    for name in (each.removesuffix(".up") for each in own if each.endswith(".up")):
        merged[name] = weights[name] + own[f"{name}.up"] @ own[f"{name}.down"]
    for part in ("weight", "bias"):
        if heads := [v for k, v in own.items() if k.startswith("head.") and k.endswith(part)]:
            merged[f"{TOKEN_HEAD}.{part}"] = np.concatenate(heads)
    layers = {name.split(".")[2] for name in own if name.startswith("encoder.")}
    return config | {"num_hidden_layers": len(layers)}, merged
