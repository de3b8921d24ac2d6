"""DETR's transformer, over a ResNet."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from emdb.models.graphs import resnet
from emdb.models.graphs.graph import Graph
from emdb.models.graphs.layers import Layers
from emdb.models.runtime import hub
from emdb.models.runtime.weights import Weights

_EPSILON = 1e-5
_LONGEST_WAVE = 10_000.0  # of the sines that tell places apart


def predictions(graph: Graph, weights: Weights) -> list[str]:
    """Each query's chance of each class, and its box's centre and size."""
    settings = hub.settings(weights.name)  # transformers needs torch even for this model's config
    encoder, decoder = (
        Layers(graph, weights, settings[f"{side}_attention_heads"], settings["activation_function"], _EPSILON)
        for side in ("encoder", "decoder")
    )
    backbone = resnet.in_eight_bits(weights, "model.backbone.conv_encoder.model", "model.input_projection")
    maps = graph.include(backbone, graph.input(np.float32, None, 3, None, None))
    seen, places = encoder.flattened(maps), _places(graph, maps, settings["d_model"])
    for number in range(settings["encoder_layers"]):
        layer, placed = f"model.encoder.layers.{number}", graph("Add", seen, places)
        seen = _fed(encoder, _attended(encoder, seen, [placed, placed, seen], f"{layer}.self_attn"), layer)
    queries, placed = weights["model.query_position_embeddings.weight"], graph("Add", seen, places)
    states = decoder.for_each(seen, np.zeros_like(queries))
    for number in range(settings["decoder_layers"]):
        layer, asking = f"model.decoder.layers.{number}", graph("Add", states, queries)
        states = _attended(decoder, states, [asking, asking, states], f"{layer}.self_attn")
        states = _attended(
            decoder, states, [graph("Add", states, queries), placed, seen], f"{layer}.encoder_attn"
        )
        states = _fed(decoder, states, layer)
    boxes = states = decoder.norm(states, "model.decoder.layernorm")
    for number, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        boxes = graph(activation, decoder.exact(boxes, f"bbox_predictor.layers.{number}"))
    return [graph("Softmax", decoder.exact(states, "class_labels_classifier")), boxes]


def _attended(layers: Layers, states: str, sources: list[str], layer: str) -> str:
    affines = [layers.weights.affine(f"{layer}.{part}_proj") for part in ("q", "k", "v", "out")]
    return layers.norm(layers.graph("Add", states, layers.attention(sources, affines)), f"{layer}_layer_norm")


def _fed(layers: Layers, states: str, layer: str) -> str:
    change = layers.mlp(states, *(layers.weights.affine(f"{layer}.{part}") for part in ("fc1", "fc2")))
    return layers.norm(layers.graph("Add", states, change), f"{layer}.final_layer_norm")


def _places(graph: Graph, maps: str, width: int) -> str:
    """Half of the channels are sines and cosines of the row, and half of the column."""
    channels = np.arange(width // 2)
    rates = 2 * np.pi / _LONGEST_WAVE ** (channels // 2 * 4 / width)
    halves = []
    for axis, shape in ((2, [-1, 1, 1]), (3, [1, -1, 1])):
        count = graph("Cast", graph("Gather", graph("Shape", maps), axis), to=TensorProto.FLOAT)
        shares = graph("Div", graph("Add", graph("Range", 0.0, count, 1.0), 1.0), count)
        angles = graph("Add", graph("Mul", graph("Reshape", shares, shape), rates), channels % 2 * np.pi / 2)
        whole = graph("Concat", graph("Shape", maps, start=2), [1], axis=0)
        halves.append(graph("Expand", graph("Sin", angles), whole))
    return graph("Reshape", graph("Concat", *halves, axis=2), [-1, width])
