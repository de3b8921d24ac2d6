"""DINOv2, for pictures of any size."""

from __future__ import annotations

import numpy as np

from emdb.models.graphs.graph import Graph
from emdb.models.graphs.layers import Layers
from emdb.models.runtime.weights import Affine, Weights


def class_token(graph: Graph, weights: Weights) -> list[str]:
    config = weights.config
    layers = Layers(graph, weights, config.num_attention_heads, config.hidden_act, config.layer_norm_eps)
    pixels = graph.input(np.float32, None, 3, None, None)
    places, side = weights["embeddings.position_embeddings"][0], config.image_size // config.patch_size
    # Resizing every channel would take as long as the rest, so only the weights of each axis are resized.
    rows, columns = (
        graph("Resize", np.eye(side), "", "", graph("Div", length, config.patch_size), axes=[0], mode="cubic")
        for length in (graph("Shape", pixels, start=axis, end=axis + 1) for axis in (2, 3))
    )
    by_row = graph("Reshape", graph("MatMul", rows, places[1:].reshape(side, -1)), [0, side, -1])
    stretched = graph("Reshape", graph("MatMul", columns, by_row), [-1, config.hidden_size])
    patches = graph("Add", layers.patches(pixels, "embeddings.patch_embeddings.projection"), stretched)
    first = layers.for_each(pixels, weights["embeddings.cls_token"] + places[0])
    states = graph("Concat", first, patches, axis=1)
    for place in range(config.num_hidden_layers):
        layer = f"encoder.layer.{place}"
        affines = [
            weights.affine(f"{layer}.attention.attention.{part}") for part in ("query", "key", "value")
        ]
        affines.append(_scaled(weights, f"{layer}.attention.output.dense", f"{layer}.layer_scale1"))
        states = graph("Add", states, layers.attention([layers.norm(states, f"{layer}.norm1")], affines))
        if place == config.num_hidden_layers - 1:  # nothing reads the patches again
            states = graph("Gather", states, 0, axis=1)
        narrowing = _scaled(weights, f"{layer}.mlp.fc2", f"{layer}.layer_scale2")
        change = layers.mlp(
            layers.norm(states, f"{layer}.norm2"), weights.affine(f"{layer}.mlp.fc1"), narrowing
        )
        states = graph("Add", states, change)
    return [layers.norm(states, "layernorm")]


def _scaled(weights: Weights, layer: str, scaler: str) -> Affine:
    (weight, bias), scales = weights.affine(layer), weights[f"{scaler}.lambda1"]
    return weight * scales[:, None], bias * scales
