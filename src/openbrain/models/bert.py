"""Turning a BERT checkpoint in safetensors into an int8 ONNX graph, without torch.

The graph takes one unpadded text at a time. Activations are quantised per call, so in a batch a
text's vector would depend on its neighbours; alone, the same text always gives the same vector.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from openbrain.base.errors import ModelUnavailableError

# Seven bits: with eight, sums of products overflow on processors that have AVX2 but not VNNI.
_WEIGHT_RANGE = 63
_FUSED = "com.microsoft"


def convert(checkpoint: Path, target: Path) -> None:
    """Write a graph whose output is a vector per token, or a score if there is a classifier."""
    config = json.loads((checkpoint / "config.json").read_text(encoding="utf-8"))
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ModelUnavailableError(
            f"Only BERT checkpoints can be converted, and this one is {config.get('model_type')}. "
            "Name an ONNX export of it with embedding.onnx_file."
        )
    weights = {
        name.removeprefix("bert."): tensor
        for name, tensor in load_file(checkpoint / "model.safetensors").items()
    }
    # Weights in a file of their own are mapped into memory instead of being parsed.
    onnx.save(
        _Graph(config, weights).build(),
        target,
        save_as_external_data=True,
        location=f"{target.name}_data",
    )


class _Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self) -> onnx.ModelProto:
        is_classifier = "classifier.weight" in self._weights
        last = self._config["num_hidden_layers"] - 1
        states = self._embeddings()
        for index in range(last + 1):
            states = self._layer(states, f"encoder.layer.{index}", is_classifier and index == last)
        output = self._classifier(states) if is_classifier else states
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids", "position_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
            ir_version=9,
        )

    def _embeddings(self) -> str:
        def look_up(table: str, ids: str) -> str:
            rows = self._weight(f"embeddings.{table}_embeddings.weight", np.float16)
            return self._node("Cast", self._node("Gather", rows, ids), to=TensorProto.FLOAT)

        placed = self._node(
            "Add", look_up("word", "input_ids"), look_up("position", "position_ids")
        )
        return self._add_and_normalise(
            placed, look_up("token_type", "token_type_ids"), "embeddings"
        )

    def _layer(self, states: str, name: str, first_token_only: bool) -> str:
        keys = self._dense(states, f"{name}.attention.self.key")
        values = self._dense(states, f"{name}.attention.self.value")
        if first_token_only:  # A classifier reads nothing else from the last layer.
            states = self._node("Gather", states, self._constant(np.array([0], np.int64)), axis=1)
        attended = self._node(
            "MultiHeadAttention",
            self._dense(states, f"{name}.attention.self.query"),
            keys,
            values,
            domain=_FUSED,
            num_heads=self._config["num_attention_heads"],
        )
        attended = self._dense(attended, f"{name}.attention.output.dense")
        states = self._add_and_normalise(attended, states, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_FUSED)
        narrow = self._dense(wide, f"{name}.output.dense")
        return self._add_and_normalise(narrow, states, f"{name}.output")

    def _classifier(self, first_token: str) -> str:
        pooled = self._node("Tanh", self._exact_dense(first_token, "pooler.dense"))
        return self._exact_dense(pooled, "classifier")

    def _dense(self, source: str, name: str) -> str:
        matrix = self._weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / _WEIGHT_RANGE
        return self._node(
            "DynamicQuantizeMatMul",
            source,
            self._constant(np.rint(matrix / scales).astype(np.int8)),
            self._constant(scales.astype(np.float32)),
            "",
            self._weight(f"{name}.bias"),
            domain=_FUSED,
        )

    def _exact_dense(self, source: str, name: str) -> str:
        matrix = self._constant(self._weights[f"{name}.weight"].astype(np.float32).T)
        return self._node("Add", self._node("MatMul", source, matrix), self._weight(f"{name}.bias"))

    def _add_and_normalise(self, left: str, right: str, name: str) -> str:
        return self._node(
            "SkipLayerNormalization",
            left,
            right,
            self._weight(f"{name}.LayerNorm.weight"),
            self._weight(f"{name}.LayerNorm.bias"),
            domain=_FUSED,
            epsilon=self._config["layer_norm_eps"],
        )

    def _weight(self, name: str, dtype: type[np.floating[Any]] = np.float32) -> str:
        return self._constant(self._weights[name].astype(dtype))

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
