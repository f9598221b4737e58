"""Building an int8 ONNX graph of a transformer from its weights, without torch.

A graph takes one unpadded text at a time. Activations are quantised per call, so in a batch a
text's vector would depend on its neighbours; alone, the same text always gives the same vector.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

FUSED = "com.microsoft"
# A setting of ours, for a model in which a few tokens have huge values. Each token is then scaled
# on its own, or the others would be rounded away.
OUTLYING_TOKENS = "outlying_tokens"

# Seven bits: with eight, sums of products overflow on processors that have AVX2 but not VNNI.
_WEIGHT_RANGE = 63


class Graph:
    """An ONNX graph that is being built.

    Each method adds nodes, and returns the name of their output.
    """

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self.config = config
        self.weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def finish(self, inputs: tuple[str, ...], output: str) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            self.config["model_type"],
            [
                helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
                for name in inputs
            ],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)

    def look_up(self, table: str, ids: str) -> str:
        rows = self.weight(f"embeddings.{table}_embeddings.weight", np.float16)
        return self.node("Cast", self.node("Gather", rows, ids), to=TensorProto.FLOAT)

    def first_token(self, states: str) -> str:
        return self.node("Gather", states, self.integers(0), axis=1)

    def after_attention(self, attended: str, states: str, layer: str, exact: bool = False) -> str:
        """The rest of a layer. With `exact`, the step that meets outlying values stays float."""
        attended = self.dense(attended, f"{layer}.attention.output.dense")
        states = self.add_and_normalise(attended, states, f"{layer}.attention.output")
        wide = self.node("Gelu", self.dense(states, f"{layer}.intermediate.dense"), domain=FUSED)
        last_step = self.exact_dense if exact else self.dense
        narrow = last_step(wide, f"{layer}.output.dense")
        return self.add_and_normalise(narrow, states, f"{layer}.output")

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def dense(self, source: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"].astype(np.float32).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / _WEIGHT_RANGE
        quantised = (
            self.constant(np.rint(matrix / scales).astype(np.int8)),
            self.constant(scales.astype(np.float32)),
        )
        bias = self.weight(f"{name}.bias")
        if not self.config.get(OUTLYING_TOKENS):
            return self.node("DynamicQuantizeMatMul", source, *quantised, "", bias, domain=FUSED)
        largest = self.node("ReduceMax", self.node("Abs", source), axes=[-1])
        evened = self.node("Div", source, largest)
        product = self.node("DynamicQuantizeMatMul", evened, *quantised, domain=FUSED)
        return self.node("Add", self.node("Mul", product, largest), bias)

    def exact_dense(self, source: str, name: str) -> str:
        matrix = self.constant(self.weights[f"{name}.weight"].astype(np.float32).T)
        return self.node("Add", self.node("MatMul", source, matrix), self.weight(f"{name}.bias"))

    def add_and_normalise(self, left: str, right: str, name: str) -> str:
        return self.node(
            "SkipLayerNormalization",
            left,
            right,
            self.weight(f"{name}.LayerNorm.weight"),
            self.weight(f"{name}.LayerNorm.bias"),
            domain=FUSED,
            epsilon=self.config["layer_norm_eps"],
        )

    def weight(self, name: str, dtype: type[np.floating[Any]] = np.float32) -> str:
        return self.constant(self.weights[name].astype(dtype))

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output
