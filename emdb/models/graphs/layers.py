"""A transformer's layers, whose products are in 8 bits with no calibration data.

A few channels of a transformer hold huge values, which would leave the rest no precision. So channels are
rotated in blocks, which shares such a value out. The weights get the same rotation, which cancels.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto
from scipy.linalg import hadamard

from emdb.models.graphs import ACTIVATIONS
from emdb.models.graphs.graph import Graph
from emdb.models.runtime.weights import Affine, Weights
from emdb.schemas.footage import Floats

_BLOCK = 32  # channels that are rotated together
# Without VNNI, x86 adds pairs of products in 16 bits: 2 x 255 x 64 fits, and more would saturate.
_WEIGHT_STEPS = 64
_ZERO = np.uint8(128)


@dataclass(frozen=True)
class Layers:
    """Each method adds a layer to the graph. States are batch x token x channel."""

    graph: Graph
    weights: Weights
    heads: int
    activation: str
    epsilon: float

    def norm(self, states: str, layer: str) -> str:
        return self.graph("LayerNormalization", states, *self.weights.affine(layer), epsilon=self.epsilon)

    def rows(self, table: str, places: str) -> str:
        rows = self.graph("Gather", self.weights[f"{table}.weight"].astype(np.float16), places)
        return self.graph("Cast", rows, to=TensorProto.FLOAT)

    def patches(self, pixels: str, layer: str) -> str:
        weight, bias = self.weights.affine(layer)
        return self.flattened(self.graph("Conv", pixels, weight, bias, strides=weight.shape[2:]))

    def flattened(self, maps: str) -> str:
        """A token for each place of a feature map."""
        return self.graph("Transpose", self.graph("Reshape", maps, [0, 0, -1]), perm=[0, 2, 1])

    def for_each(self, batch: str, tokens: Floats) -> str:
        """The same tokens for each item of a batch."""
        shape = self.graph("Concat", self.graph("Shape", batch, end=1), [1, 1], axis=0)
        return self.graph("Expand", tokens, shape)

    def exact(self, states: str, layer: str) -> str:
        """In float32, for the few tokens that give a model's result."""
        weight, bias = self.weights.affine(layer)
        return self.graph("Add", self.graph("MatMul", states, weight.T), bias)

    def attention(
        self, sources: Sequence[str], affines: Sequence[Affine], mask: str = "", **options: int
    ) -> str:
        """The affines are of the queries, keys, values and output. One source serves the first three."""
        *inner, output = affines
        if len(sources) == 1:
            projected = self.linears(sources[0], *inner)
        else:
            projected = [self.linears(*pair)[0] for pair in zip(sources, inner, strict=True)]
        mixed = self.graph("MultiHeadAttention", *projected, "", mask, num_heads=self.heads, **options)
        return self.linears(mixed, output)[0]

    def mlp(self, states: str, first: Affine, second: Affine) -> str:
        [wide] = self.linears(states, first)
        return self.linears(self.graph(ACTIVATIONS[self.activation], wide), second)[0]

    def linears(self, states: str, *affines: Affine) -> list[str]:
        graph, width = self.graph, affines[0][0].shape[1]
        block = math.gcd(width, _BLOCK)
        rotation = (hadamard(block) / math.sqrt(block)).astype(np.float32)
        rotated = graph("MatMul", graph("Reshape", states, [-1, block]), rotation)
        tokens, token_scales = self._quantised(graph("Reshape", rotated, [-1, width]))
        shape = graph("Concat", graph("Shape", states, end=-1), [-1], axis=0)
        products = []
        for weight, bias in affines:
            steps, scales = _rounded((weight.reshape(-1, block) @ rotation).reshape(weight.shape).T)
            product = graph("MatMulIntegerToFloat", tokens, steps, 1.0, scales, _ZERO)
            products.append(graph("Reshape", graph("Add", graph("Mul", product, token_scales), bias), shape))
        return products

    def _quantised(self, tokens: str) -> tuple[str, str]:
        """Bytes, and a scale for each token. ONNX Runtime's own quantiser would give them all one."""
        graph = self.graph
        highest, lowest = graph("ReduceMax", tokens, [1]), graph("ReduceMin", tokens, [1])
        scales = graph("Div", graph("Max", highest, graph("Neg", lowest), 1e-12), 127.0)
        flat = graph("Reshape", scales, [-1])
        zeros = graph("Expand", _ZERO, graph("Shape", flat))
        return graph("QuantizeLinear", tokens, flat, zeros, axis=0), scales


def _rounded(weight: Floats) -> tuple[np.ndarray, Floats]:
    """Whole steps, and the size of a step in each column."""
    scales = np.maximum(np.abs(weight).max(axis=0), 1e-12) / np.float32(_WEIGHT_STEPS)
    return np.rint(weight / scales).astype(np.int8), scales
