"""Rounds a weight matrix to 4 or 8 bits, as a subgraph that OpenVINO runs without unpacking it."""

from __future__ import annotations

import numpy as np
import openvino as ov
from openvino import opset13 as op

from emdb.schemas.footage import Floats

_GROUP = 128  # weights that share a scale; groups of 32 halve the speed of reading a prompt
_ROWS_AT_ONCE = 256  # a block this size stays in the processor's cache


def compressed(weights: np.ndarray, bits: int) -> ov.Node:
    """A float32 node of the same shape. In 8 bits, a whole row shares one scale."""
    rows, columns = weights.shape
    group = _GROUP if bits == 4 and columns % _GROUP == 0 else columns
    blocks = (weights[first : first + _ROWS_AT_ONCE] for first in range(0, rows, _ROWS_AT_ONCE))
    parts = [rounded(block.astype(np.float32).reshape(-1, group), 2**bits - 1) for block in blocks]
    steps, zeros, scales = map(np.concatenate, zip(*parts, strict=True))
    shape = [rows] if group == columns else [rows, columns // group]
    centred = op.subtract(_integers(steps, [*shape, group], bits), _integers(zeros, [*shape, 1], bits))
    scaled = op.multiply(centred, op.constant(scales.astype(np.float16).reshape(*shape, 1)))
    return op.convert(scaled if group == columns else op.reshape(scaled, [rows, columns], False), "f32")


def rounded(groups: Floats, top: int) -> tuple[np.ndarray, np.ndarray, Floats]:
    """Each row as `(steps - zero) * scale`, with steps from 0 to `top`."""
    low = np.minimum(groups.min(axis=1, keepdims=True), 0)
    high = np.maximum(groups.max(axis=1, keepdims=True), 0)
    scales = np.maximum((high - low) / top, 1e-6)
    zeros = np.rint(-low / scales)
    steps = np.clip(np.rint(groups / scales) + zeros, 0, top)
    return steps.astype(np.uint8), zeros.astype(np.uint8), scales


def _integers(values: np.ndarray, shape: list[int], bits: int) -> ov.Node:
    tensor = ov.Tensor(ov.Type.u4 if bits == 4 else ov.Type.u8, shape)
    flat = values.ravel()
    if bits == 4:
        flat = np.pad(flat, (0, len(flat) % 2))
        flat = flat[::2] | (flat[1::2] << 4)
    tensor.data.reshape(-1)[:] = flat
    return op.convert(op.constant(tensor), "f16")
