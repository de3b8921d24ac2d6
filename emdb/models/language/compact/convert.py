"""Writes a hub model as an OpenVINO graph, a layer at a time.

OpenVINO's own exporter holds the whole model in memory, which a laptop cannot, and pins an old transformers.
"""

from __future__ import annotations

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
from openvino import opset13 as op
from openvino.op.util import Variable, VariableInfo
from openvino_tokenizers import convert_tokenizer
from rich.console import Console
from rich.progress import track

from emdb.config.models import COMPACT_WINDOW_TOKENS
from emdb.models.language.compact.four_bits import compressed
from emdb.models.runtime import hub
from emdb.models.runtime.weights import Weights

# Keys and values are small and lose most by rounding. The vocabulary's table also scores every token.
_EIGHT_BITS = ("k_proj", "v_proj", "embed_tokens", "lm_head")


def convert(name: str, folder: Path) -> None:
    weights = Weights(name)
    _save(_Builder(weights, "model", bits=4).model(), folder, "model")
    _save_vocabulary(weights, folder)


def convert_sighted(name: str, folder: Path) -> None:
    """A vision model's decoder, which reads embeddings. It is too small to lose more than 8 bits do.

    The runtime takes embeddings only for architectures that it knows, so the folder is laid out as LLaVA's.
    emdb encodes the pictures itself, to store the result, and the encoder here is never run.
    """
    weights = Weights(name)
    builder, pixels = _Builder(weights, "model.text_model", bits=8), _input("pixel_values", 4, np.float32)
    _save(builder.model(from_embeddings=True), folder, "language_model")
    _save(builder.embedder(), folder, "text_embeddings_model")
    _save(ov.Model([op.relu(pixels)], [pixels]), folder, "vision_embeddings_model")
    (folder / "config.json").write_text(json.dumps({"model_type": "llava"}))
    _save_vocabulary(weights, folder)


def _save_vocabulary(weights: Weights, folder: Path) -> None:
    """The runtime reads it to hold replies to a schema."""
    hub.quieten_transformers()
    from transformers import AutoTokenizer

    parts = convert_tokenizer(AutoTokenizer.from_pretrained(weights.folder), with_detokenizer=True)
    for part, label in zip(parts, ("tokenizer", "detokenizer"), strict=True):
        ov.save_model(part, folder / f"openvino_{label}.xml")


def _save(model: ov.Model, folder: Path, label: str) -> None:
    ov.save_model(model, folder / f"openvino_{label}.xml", compress_to_fp16=False)


class _Builder:
    def __init__(self, weights: Weights, body: str, bits: int) -> None:
        self._weights, self._body, self._bits = weights, body, bits
        self._config = config = weights.config.get_text_config()
        self._head_size = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        self._inputs = [
            _input("attention_mask", 2, np.int64),
            _input("position_ids", 2, np.int64),
            _input("beam_idx", 1, np.int32),
        ]
        self._cache_updates: list[Any] = []

    def embedder(self) -> ov.Model:
        tokens = _input("input_ids", 2, np.int64)
        return ov.Model([op.gather(self._table, tokens, 0)], [tokens])

    @cached_property
    def _table(self) -> ov.Node:
        return self._matrix(f"{self._body}.embed_tokens")

    def model(self, from_embeddings: bool = False) -> ov.Model:
        config, (mask, positions, _) = self._config, self._inputs
        if from_embeddings:
            hidden = first = op.parameter([-1, -1, config.hidden_size], np.float32, name="inputs_embeds")
            first.output(0).set_names({"inputs_embeds"})
        else:
            hidden = op.gather(self._table, first := _input("input_ids", 2, np.int64), 0)
        rotation = self._rotation(positions)
        visible = op.less_equal(
            op.unsqueeze(op.cum_sum(mask, 1, exclusive=True), [1, 2]), op.unsqueeze(positions, [1, 3])
        )
        layers = range(config.num_hidden_layers)
        for layer in track(
            layers, f"Rounding to {self._bits} bits", console=Console(stderr=True), transient=True
        ):
            name = f"{self._body}.layers.{layer}"
            is_rotated = config.model_type != "smollm3" or config.no_rope_layers[layer]
            normed = self._norm(hidden, f"{name}.input_layernorm")
            attended = self._attention(normed, f"{name}.self_attn", rotation if is_rotated else None, visible)
            hidden = op.add(hidden, attended)
            normed = self._norm(hidden, f"{name}.post_attention_layernorm")
            gate = op.swish(self._linear(normed, f"{name}.mlp.gate_proj"))
            gated = op.multiply(gate, self._linear(normed, f"{name}.mlp.up_proj"))
            hidden = op.add(hidden, self._linear(gated, f"{name}.mlp.down_proj"))
        scorer = self._table if self._weights.config.tie_word_embeddings else self._matrix("lm_head")
        logits = op.matmul(self._norm(hidden, f"{self._body}.norm"), scorer, False, True)
        logits.output(0).set_names({"logits"})
        return ov.Model([op.result(logits)], self._cache_updates, [first, *self._inputs])

    def _attention(self, hidden: ov.Node, name: str, rotation: tuple | None, visible: ov.Node) -> ov.Node:
        def heads(part: str) -> ov.Node:
            split = op.reshape(self._linear(hidden, f"{name}.{part}_proj"), [0, 0, counts[part], size], True)
            if f"{name}.{part}_norm.weight" in self._weights:
                split = self._norm(split, f"{name}.{part}_norm")
            by_head = op.transpose(split, [0, 2, 1, 3])
            return self._rotated(by_head, *rotation) if rotation and part != "v" else by_head

        size, shared = self._head_size, self._config.num_key_value_heads
        counts = {"q": self._config.num_attention_heads, "k": shared, "v": shared}
        keys, values = (self._cached(heads(part), f"{name}.{part}") for part in "kv")
        mixed = op.scaled_dot_product_attention(heads("q"), keys, values, visible)
        joined = op.reshape(op.transpose(mixed, [0, 2, 1, 3]), [0, 0, counts["q"] * size], True)
        return self._linear(joined, f"{name}.o_proj")

    def _cached(self, new: ov.Node, name: str) -> ov.Node:
        """Every token's keys or values, in the form that the runtime turns into its paged cache."""
        size, heads, shared = (
            self._head_size,
            self._config.num_attention_heads,
            self._config.num_key_value_heads,
        )
        info = VariableInfo()
        info.data_shape, info.data_type, info.variable_id = (
            ov.PartialShape([-1, shared, -1, size]),
            ov.Type.f32,
            name,
        )
        variable, beams = Variable(info), self._inputs[-1]
        empty_shape = op.concat([op.shape_of(beams), np.array([shared, 0, size])], 0)
        earlier = op.read_value(op.broadcast(np.float32(0), empty_shape), variable)
        whole = op.concat([op.gather(earlier, beams, 0), new], 2)
        self._cache_updates.append(op.assign(whole, variable))
        if heads == shared:
            return whole
        repeats = np.array([1, 1, heads // shared, 1, 1])
        repeated = op.broadcast(op.unsqueeze(whole, 2), repeats, broadcast_spec="BIDIRECTIONAL")
        return op.reshape(repeated, [0, heads, -1, size], True)

    def _rotation(self, positions: ov.Node) -> tuple[ov.Node, ov.Node]:
        """Looked up, since positions times rates come out wrong in the 16 bits that many processors use."""
        rates = self._config.rope_parameters["rope_theta"] ** -(
            np.arange(0, self._head_size, 2) / self._head_size
        )
        angles = np.outer(np.arange(COMPACT_WINDOW_TOKENS), np.tile(rates, 2))
        cosines, sines = (
            op.gather(wave(angles).astype(np.float32), positions, 0) for wave in (np.cos, np.sin)
        )
        return op.unsqueeze(cosines, 1), op.unsqueeze(sines, 1)

    def _rotated(self, heads: ov.Node, cosines: ov.Node, sines: ov.Node) -> ov.Node:
        half = self._head_size // 2
        first, second = (
            op.slice(heads, [start], [stop], [1], [3]) for start, stop in ((0, half), (half, 2**63 - 1))
        )
        turned = op.concat([op.multiply(second, np.float32(-1)), first], 3)
        return op.add(op.multiply(heads, cosines), op.multiply(turned, sines))

    def _norm(self, hidden: ov.Node, name: str) -> ov.Node:
        power = op.reduce_mean(op.power(hidden, np.float32(2)), [-1], True)
        scale = op.power(op.sqrt(op.add(power, np.float32(self._config.rms_norm_eps))), np.float32(-1))
        return op.multiply(op.multiply(hidden, scale), self._weights[f"{name}.weight"])

    def _linear(self, hidden: ov.Node, name: str) -> ov.Node:
        product = op.matmul(hidden, self._matrix(name), False, True)
        has_bias = f"{name}.bias" in self._weights
        return op.add(product, self._weights[f"{name}.bias"]) if has_bias else product

    def _matrix(self, name: str) -> ov.Node:
        return compressed(
            self._weights.as_stored(f"{name}.weight"), 8 if name.endswith(_EIGHT_BITS) else self._bits
        )


def _input(name: str, rank: int, kind: type) -> ov.Node:
    parameter = op.parameter([-1] * rank, kind, name=name)
    parameter.output(0).set_names({name})
    return parameter
