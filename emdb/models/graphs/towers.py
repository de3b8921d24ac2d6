"""The towers of SigLIP and CLIP, and SmolVLM's, which is SigLIP's with another ending."""

from __future__ import annotations

from typing import Any

import numpy as np

from emdb.models.graphs.graph import Graph
from emdb.models.graphs.layers import Layers
from emdb.models.runtime.weights import Weights

_CLIP_OLD_END = 2  # in older configs, whose end token is really the highest id


def siglip_images(graph: Graph, weights: Weights) -> list[str]:
    layers, states = _siglip_patches(graph, weights, "vision_model")
    head = "vision_model.head"
    stacked = (np.split(weights[f"{head}.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    affines = [*zip(*stacked, strict=True), weights.affine(f"{head}.attention.out_proj")]
    probe = layers.for_each(states, weights[f"{head}.probe"])
    pooled = layers.attention([probe, states, states], affines)
    pooled = graph("Add", pooled, _mlp(layers, layers.norm(pooled, f"{head}.layernorm"), head))
    return [graph("Gather", pooled, 0, axis=1)]


def smolvlm_pictures(graph: Graph, weights: Weights) -> list[str]:
    """Each square of neighbouring patches becomes one token of the language model."""
    layers, states = _siglip_patches(graph, weights, "model.vision_model")
    vision, factor = weights.config.vision_config, weights.config.scale_factor
    side = vision.image_size // vision.patch_size // factor
    squares = graph("Reshape", states, [side, factor, side, -1])
    tokens = graph("Reshape", graph("Transpose", squares, perm=[0, 2, 1, 3]), [side * side, -1])
    return layers.linears(tokens, weights.affine("model.connector.modality_projection.proj"))


def clip_images(graph: Graph, weights: Weights) -> list[str]:
    config, tower = weights.config.vision_config, "vision_model"
    layers = _layers(graph, weights, config)
    patches = layers.patches(
        graph.input(np.float32, None, 3, None, None), f"{tower}.embeddings.patch_embedding"
    )
    first = layers.for_each(patches, weights[f"{tower}.embeddings.class_embedding"])
    states = _placed(layers, graph("Concat", first, patches, axis=1), tower)
    states = _encoded(layers, layers.norm(states, f"{tower}.pre_layrnorm"), tower, config)
    pooled = layers.norm(graph("Gather", states, 0, axis=1), f"{tower}.post_layernorm")
    return [layers.exact(pooled, "visual_projection")]


def siglip_texts(graph: Graph, weights: Weights) -> list[str]:
    layers, _, states = _words(graph, weights, is_causal=False)
    return [layers.exact(graph("Gather", states, -1, axis=1), "text_model.head")]


def clip_texts(graph: Graph, weights: Weights) -> list[str]:
    layers, ids, states = _words(graph, weights, is_causal=True)
    end = weights.config.text_config.eos_token_id
    marks = ids if end == _CLIP_OLD_END else graph("Where", graph("Equal", ids, end), 1, 0)
    places = graph("ArgMax", graph("CastLike", marks, 0.0), axis=1)
    return [layers.exact(graph("GatherND", states, places, batch_dims=1), "text_projection")]


def _siglip_patches(graph: Graph, weights: Weights, tower: str) -> tuple[Layers, str]:
    config = weights.config.vision_config
    layers = _layers(graph, weights, config)
    patches = layers.patches(
        graph.input(np.float32, None, 3, None, None), f"{tower}.embeddings.patch_embedding"
    )
    states = _encoded(layers, _placed(layers, patches, tower), tower, config)
    return layers, layers.norm(states, f"{tower}.post_layernorm")


def _words(graph: Graph, weights: Weights, is_causal: bool) -> tuple[Layers, str, str]:
    config, tower = weights.config.text_config, "text_model"
    layers, ids = _layers(graph, weights, config), graph.input(np.int64, None, None)
    states = _placed(layers, layers.rows(f"{tower}.embeddings.token_embedding", ids), tower)
    states = _encoded(layers, states, tower, config, unidirectional=is_causal)
    return layers, ids, layers.norm(states, f"{tower}.final_layer_norm")


def _layers(graph: Graph, weights: Weights, config: Any) -> Layers:
    return Layers(graph, weights, config.num_attention_heads, config.hidden_act, config.layer_norm_eps)


def _placed(layers: Layers, states: str, tower: str) -> str:
    return layers.graph("Add", states, layers.weights[f"{tower}.embeddings.position_embedding.weight"])


def _encoded(layers: Layers, states: str, tower: str, config: Any, unidirectional: bool = False) -> str:
    for place in range(config.num_hidden_layers):
        layer = f"{tower}.encoder.layers.{place}"
        affines = [layers.weights.affine(f"{layer}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")]
        normed = layers.norm(states, f"{layer}.layer_norm1")
        states = layers.graph(
            "Add", states, layers.attention([normed], affines, unidirectional=unidirectional)
        )
        states = layers.graph("Add", states, _mlp(layers, layers.norm(states, f"{layer}.layer_norm2"), layer))
    return states


def _mlp(layers: Layers, states: str, layer: str) -> str:
    return layers.mlp(states, *(layers.weights.affine(f"{layer}.mlp.{part}") for part in ("fc1", "fc2")))
