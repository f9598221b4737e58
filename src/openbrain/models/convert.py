"""From a checkpoint in safetensors to an ONNX file."""

import json
from pathlib import Path

import onnx
from safetensors.numpy import load_file

from openbrain.base.errors import ModelUnavailableError
from openbrain.models.bert import build_bert
from openbrain.models.deberta import build_deberta
from openbrain.models.graph import Graph


def convert(checkpoint: Path, target: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    weights = {
        name.removeprefix("bert.").removeprefix("deberta."): tensor
        for name, tensor in load_file(checkpoint / "model.safetensors").items()
    }
    kind = config.get("model_type")
    if kind == "bert" and config.get("hidden_act") == "gelu":
        model = build_bert(Graph(config, weights))
    elif kind == "deberta-v2" and "classifier.weight" in weights:
        model = build_deberta(Graph(config, weights))
    else:
        raise ModelUnavailableError(
            f"Only BERT checkpoints can be converted, and this one is {kind}. "
            "Name an ONNX export of it with embedding.onnx_file."
        )
    # Weights in a file of their own are mapped into memory instead of being parsed.
    onnx.save(model, target, save_as_external_data=True, location=f"{target.name}_data")
