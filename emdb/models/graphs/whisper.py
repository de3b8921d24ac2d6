"""Whisper's encoder. CTranslate2's takes twice as long, since it writes out all the attention scores."""

from __future__ import annotations

import numpy as np

from emdb.models.graphs.graph import Graph
from emdb.models.graphs.layers import Layers
from emdb.models.runtime import hub
from emdb.models.runtime.weights import Weights

_EPSILON = 1e-5


def states(graph: Graph, weights: Weights) -> list[str]:
    """From spectrograms, bands x frames, to a state for every two frames."""
    sizes, body = hub.settings(weights.name), "model.encoder"
    layers = Layers(graph, weights, sizes["encoder_attention_heads"], "gelu", _EPSILON)
    maps = graph.input(np.float32, None, None, None)
    for stride in (1, 2):
        convolved = graph(
            "Conv", maps, *weights.affine(f"{body}.conv{stride}"), strides=[stride], pads=[1, 1]
        )
        maps = graph("Gelu", convolved)
    heard = graph("Add", layers.flattened(maps), weights[f"{body}.embed_positions.weight"])
    for place in range(sizes["encoder_layers"]):
        layer = f"{body}.layers.{place}"
        affines = [weights.affine(f"{layer}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")]
        normed = layers.norm(heard, f"{layer}.self_attn_layer_norm")
        heard = graph("Add", heard, layers.attention([normed], affines))
        normed = layers.norm(heard, f"{layer}.final_layer_norm")
        heard = graph("Add", heard, layers.mlp(normed, *(weights.affine(f"{layer}.fc{n}") for n in (1, 2))))
    return [layers.norm(heard, f"{body}.layer_norm")]
