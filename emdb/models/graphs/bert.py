"""BERT and the RoBERTas, as sentence encoders and as cross-encoders."""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from emdb.models.graphs.graph import Graph
from emdb.models.graphs.layers import Layers
from emdb.models.runtime.weights import Weights

_ATTENTION = ("self.query", "self.key", "self.value", "output.dense")


def token_states(graph: Graph, weights: Weights) -> list[str]:
    return [_encoded(graph, weights)[1]]


def scores(graph: Graph, weights: Weights) -> list[str]:
    layers, states = _encoded(graph, weights)
    is_bert = weights.config.model_type == "bert"
    pooler, scorer = (
        ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
    )
    return [layers.exact(graph("Tanh", layers.exact(graph("Gather", states, 0, axis=1), pooler)), scorer)]


def _encoded(graph: Graph, weights: Weights) -> tuple[Layers, str]:
    config = weights.config
    layers = Layers(graph, weights, config.num_attention_heads, config.hidden_act, config.layer_norm_eps)
    is_bert = config.model_type == "bert"
    ids, mask, type_ids = (graph.input(np.int64, None, None) for _ in range(3))
    places = graph("Add", graph("CumSum", mask, 1), -1 if is_bert else config.pad_token_id)
    type_ids = graph("Min", type_ids, config.type_vocab_size - 1)
    tables = {"word": ids, "position": places, "token_type": type_ids}
    states = graph("Sum", *(layers.rows(f"embeddings.{key}_embeddings", tables[key]) for key in tables))
    states = layers.norm(states, "embeddings.LayerNorm")
    mask = graph("Cast", mask, to=TensorProto.INT32)
    for place in range(config.num_hidden_layers):
        layer = f"encoder.layer.{place}"
        affines = [weights.affine(f"{layer}.attention.{part}") for part in _ATTENTION]
        attended = graph("Add", states, layers.attention([states], affines, mask))
        states = layers.norm(attended, f"{layer}.attention.output.LayerNorm")
        change = layers.mlp(
            states, *(weights.affine(f"{layer}.{part}.dense") for part in ("intermediate", "output"))
        )
        states = layers.norm(graph("Add", states, change), f"{layer}.output.LayerNorm")
    return layers, states
