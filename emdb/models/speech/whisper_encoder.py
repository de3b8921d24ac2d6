"""Whisper's encoder as an OpenVINO graph with 8-bit weights, for x86 processors.

CTranslate2's has no bfloat16 there, and writes out each layer's 1500 x 1500 attention scores.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import openvino as ov
from openvino import opset13 as op

from emdb.models.language.compact.four_bits import compressed
from emdb.models.runtime import hardware, hub
from emdb.models.runtime.converted import converted
from emdb.models.speech.whisper_files import Weights
from emdb.schemas.footage import Floats

_FILE = "encoder.xml"
_NORM_EPSILON = 1e-5


def load_encoder(name: str) -> Callable[[Floats], Floats]:
    """From a spectrogram, bands x frames, to a state for every two frames."""
    folder = converted(name, "whisper-encoder-1", partial(_convert, name))
    settings = {
        "INFERENCE_NUM_THREADS": hardware.threads(),
        "ENABLE_CPU_PINNING": False,  # two processes would be pinned to the same cores
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
    }
    compiled = ov.Core().compile_model(folder / _FILE, "CPU", settings)
    # A request for each call, since one serves a single thread.
    return lambda spectrogram: compiled.create_infer_request().infer(spectrogram[None])[0][0]


def _convert(name: str, folder: Path) -> None:
    sizes, weights = hub.settings(name), Weights(name)
    positions = weights["encoder.embed_positions.weight"]

    def linear(source: ov.Node, layer: str) -> ov.Node:
        weight, bias = weights.layer(layer)
        return op.add(op.matmul(source, compressed(weight, 8), False, True), bias[None, None])

    def norm(source: ov.Node, layer: str) -> ov.Node:
        scale, shift = weights.layer(layer)
        standard = op.mvn(source, [-1], True, _NORM_EPSILON, "inside_sqrt")
        return op.add(op.multiply(standard, scale[None, None]), shift[None, None])

    def attention(source: ov.Node, layer: str) -> ov.Node:
        by_head = [0, 0, sizes["encoder_attention_heads"], -1]
        parts = (op.reshape(linear(source, f"{layer}.{part}_proj"), by_head, True) for part in "qkv")
        mixed = op.scaled_dot_product_attention(*(op.transpose(part, [0, 2, 1, 3]) for part in parts))
        return linear(op.reshape(op.transpose(mixed, [0, 2, 1, 3]), [0, 0, -1], True), f"{layer}.out_proj")

    hidden = spectrogram = op.parameter([1, sizes["num_mel_bins"], 2 * len(positions)], np.float32)
    for stride in (1, 2):
        weight, bias = weights.layer(f"encoder.conv{stride}")
        convolved = op.convolution(hidden, weight, [stride], [1], [1], [1])
        hidden = op.gelu(op.add(convolved, bias[None, :, None]), "erf")
    hidden = op.add(op.transpose(hidden, [0, 2, 1]), positions[None])
    for place in range(sizes["encoder_layers"]):
        layer = f"encoder.layers.{place}"
        hidden = op.add(
            hidden, attention(norm(hidden, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn")
        )
        wide = op.gelu(linear(norm(hidden, f"{layer}.final_layer_norm"), f"{layer}.fc1"), "erf")
        hidden = op.add(hidden, linear(wide, f"{layer}.fc2"))
    ov.save_model(
        ov.Model([norm(hidden, "encoder.layer_norm")], [spectrogram]), folder / _FILE, compress_to_fp16=False
    )
