"""A ResNet of bottleneck blocks, in 8 bits by ONNX Runtime's quantiser."""

from __future__ import annotations

import itertools
import tempfile
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import onnx
from onnxruntime import quantization

from emdb.models.graphs.graph import Graph
from emdb.models.runtime.weights import Affine, Weights
from emdb.schemas.footage import Floats

_EPSILON = 1e-5
_DRAWINGS = 6
_DRAWING_PX = 320


def in_eight_bits(weights: Weights, body: str, projection: str) -> onnx.GraphProto:
    """From pixels to the last maps, after the 1 x 1 convolution `projection`."""
    drawings = ({"input_0": _drawing(seed)} for seed in range(_DRAWINGS))
    with tempfile.TemporaryDirectory() as scratch:
        exact, rounded = Path(scratch, "exact.onnx"), Path(scratch, "rounded.onnx")
        model = _model(weights, body, projection)
        onnx.helper.set_model_props(
            model, {"onnx.quant.pre_process": "onnxruntime.quant"}
        )  # or it asks for that
        onnx.save(model, exact)
        quantization.quantize_static(
            exact,
            rounded,
            SimpleNamespace(get_next=lambda: next(drawings, None)),
            quantization.QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,  # 64 steps, as in `layers`
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(rounded).graph


def _model(weights: Weights, body: str, projection: str) -> onnx.ModelProto:
    def convolved(maps: str, convolution: str, norm: str, stride: int = 1) -> str:
        weight, bias = _folded(weights, convolution, norm)
        return graph("Conv", maps, weight, bias, strides=[stride] * 2, pads=[weight.shape[2] // 2] * 4)

    graph = Graph()
    maps = convolved(graph.input(np.float32, None, 3, None, None), f"{body}.conv1", f"{body}.bn1", 2)
    maps = graph("MaxPool", graph("Relu", maps), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(1, 5):
        blocks = (f"{body}.layer{stage}.{number}" for number in itertools.count())
        for number, block in enumerate(
            itertools.takewhile(lambda name: f"{name}.bn1.bias" in weights, blocks)
        ):
            stride = 2 if stage > 1 and not number else 1
            change = graph("Relu", convolved(maps, f"{block}.conv1", f"{block}.bn1"))
            change = graph("Relu", convolved(change, f"{block}.conv2", f"{block}.bn2", stride))
            if not number:
                maps = convolved(maps, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            maps = graph("Relu", graph("Add", maps, convolved(change, f"{block}.conv3", f"{block}.bn3")))
    return graph.model([graph("Conv", maps, *weights.affine(projection))])


def _folded(weights: Weights, convolution: str, norm: str) -> Affine:
    gain, bias = weights.affine(norm)
    scales = gain / np.sqrt(weights[f"{norm}.running_var"] + _EPSILON)
    weight = weights[f"{convolution}.weight"] * scales[:, None, None, None]
    return weight, bias - weights[f"{norm}.running_mean"] * scales


def _drawing(seed: int) -> Floats:
    """Overlapping discs of all sizes, whose edges are like a photograph's. They set each layer's range."""
    random = np.random.default_rng(seed)
    picture = np.zeros((_DRAWING_PX, _DRAWING_PX, 3), np.uint8)
    for radius_px in np.sort(3 + random.pareto(1.2, 40 * 2**seed) * 6)[::-1].clip(max=_DRAWING_PX):
        centre, colour = random.integers(_DRAWING_PX, size=2), random.integers(256, size=3)
        cv2.circle(picture, centre.tolist(), int(radius_px), colour.tolist(), -1, cv2.LINE_AA)
    pixels = (picture.transpose(2, 0, 1)[None] - 114.0) / 58  # the mean and spread of ImageNet's
    return np.ascontiguousarray(pixels, np.float32)
