"""Rewrites a graph's linear layers to multiply in 8 bits, with no calibration data.

ONNX Runtime's own quantiser gives all of a layer's input one scale. A transformer has a few huge values,
which then leave the rest no precision. Here each token has a scale of its own, and is first rotated so that
a huge value is shared among many channels. The weights get the same rotation, which cancels.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper
from scipy.linalg import hadamard

_BLOCK = 32  # channels that are rotated together
# Without VNNI, x86 adds pairs of products in 16 bits: 2 x 255 x 64 fits, and more would saturate.
_WEIGHT_STEPS = 64
_TABLE_ROWS = 10_000  # a table with more is stored in half precision


def quantise(model: onnx.ModelProto, weights: dict[str, np.ndarray]) -> None:
    """Changes the nodes in place, and adds the weights that the new ones need."""
    graph = _Rewriter(weights)
    for node in model.graph.node:
        first = weights.get(node.input[0]) if node.input else None
        if node.op_type == "Transpose" and first is not None and first.ndim == 2:
            weights[node.output[0]] = first.T
        elif node.op_type == "MatMul" and node.input[1] in weights:
            graph.linear(node.input[0], weights[node.input[1]], node.output[0])
        elif node.op_type == "Gather" and first is not None and len(first) > _TABLE_ROWS:
            rows = graph.add("Gather", graph.constant(first.astype(np.float16)), node.input[1])
            graph.add("Cast", rows, to=onnx.TensorProto.FLOAT, output=node.output[0])
        else:
            graph.nodes.append(node)
    model.graph.ClearField("node")
    model.graph.node.extend(graph.nodes)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


class _Rewriter:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._weights = weights
        self._quantised: dict[str, tuple[str, str]] = {}
        self.nodes: list[onnx.NodeProto] = []

    def constant(self, value: Any) -> str:
        name = f"constant_{len(self._weights)}"
        self._weights[name] = np.asarray(value)
        return name

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"eight_bits_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def linear(self, source: str, weights: np.ndarray, output: str) -> None:
        block = math.gcd(len(weights), _BLOCK)
        rotation = (hadamard(block) / math.sqrt(block)).astype(np.float32)
        rotated = (rotation @ weights.reshape(-1, block, weights.shape[1])).reshape(weights.shape)
        scales = np.maximum(np.abs(rotated).max(axis=0), 1e-12) / np.float32(_WEIGHT_STEPS)
        if source not in self._quantised:
            self._quantised[source] = self._tokens(source, rotation)
        tokens, largest = self._quantised[source]
        constants = (np.rint(rotated / scales).astype(np.int8), np.float32(1 / 127), scales, np.uint8(128))
        product = self.add(
            "MatMulIntegerToFloat", tokens, *map(self.constant, constants), domain="com.microsoft"
        )
        self.add("Mul", product, largest, output=output)

    def _tokens(self, source: str, rotation: np.ndarray) -> tuple[str, str]:
        """Adds nodes that rotate and quantise each token. Returns the names of its bytes and its scale."""
        add, constant = self.add, self.constant
        blocks = add("Reshape", source, constant(np.array([-1, len(rotation)], np.int64)))
        rotated = add("Reshape", add("MatMul", blocks, constant(rotation)), add("Shape", source))
        largest = add("ReduceMax", add("Abs", rotated), constant(np.array([-1], np.int64)))
        largest = add("Max", largest, constant(np.float32(1e-12)))
        scaled = add("Mul", rotated, add("Reciprocal", largest))
        return add("QuantizeLinear", scaled, constant(np.float32(1 / 127)), constant(np.uint8(128))), largest
