"""Writes a hub model as an OpenVINO graph, a layer at a time.

OpenVINO's own exporter holds the whole model in memory, which a laptop cannot, and pins an old transformers.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches NumPy bfloat16, in which most weights are stored
import numpy as np
import openvino as ov
from openvino import opset13 as op
from openvino.op.util import Variable, VariableInfo
from openvino_tokenizers import convert_tokenizer
from rich.console import Console
from rich.progress import track
from safetensors import safe_open
from transformers import AutoConfig, AutoTokenizer

from emdb.config.models import COMPACT_WINDOW_TOKENS
from emdb.models.language.compact.four_bits import compressed
from emdb.models.runtime import hub

# Keys and values are small and lose most by rounding. The vocabulary's table also scores every token.
_EIGHT_BITS = ("k_proj", "v_proj", "embed_tokens", "lm_head")


def convert(name: str, folder: Path) -> None:
    source = hub.fetch(name)
    hub.quieten_transformers()
    ov.save_model(_Builder(source).model(), folder / "openvino_model.xml", compress_to_fp16=False)
    # The runtime reads the vocabulary from these, to hold replies to a schema.
    parts = convert_tokenizer(AutoTokenizer.from_pretrained(source), with_detokenizer=True)
    for part, file in zip(parts, ("openvino_tokenizer.xml", "openvino_detokenizer.xml"), strict=True):
        ov.save_model(part, folder / file)


class _Builder:
    def __init__(self, source: Path) -> None:
        self._config = config = AutoConfig.from_pretrained(source)
        self._head_size = (
            getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        )
        self._files: dict[str, Path] = {}
        for file in source.glob("*.safetensors"):
            with safe_open(file, "np") as weights:
                self._files |= dict.fromkeys(weights.keys(), file)
        self._inputs = [
            _input("input_ids", 2, np.int64),
            _input("attention_mask", 2, np.int64),
            _input("position_ids", 2, np.int64),
            _input("beam_idx", 1, np.int32),
        ]
        self._cache_updates: list[Any] = []

    def model(self) -> ov.Model:
        config, (tokens, mask, positions, _) = self._config, self._inputs
        table = self._matrix("model.embed_tokens")
        hidden, rotation = op.gather(table, tokens, 0), self._rotation(positions)
        visible = op.less_equal(
            op.unsqueeze(op.cum_sum(mask, 1, exclusive=True), [1, 2]), op.unsqueeze(positions, [1, 3])
        )
        layers = range(config.num_hidden_layers)
        for layer in track(layers, "Rounding to 4 bits", console=Console(stderr=True), transient=True):
            name = f"model.layers.{layer}"
            is_rotated = config.model_type != "smollm3" or config.no_rope_layers[layer]
            normed = self._norm(hidden, f"{name}.input_layernorm")
            attended = self._attention(normed, f"{name}.self_attn", rotation if is_rotated else None, visible)
            hidden = op.add(hidden, attended)
            normed = self._norm(hidden, f"{name}.post_attention_layernorm")
            gate = op.swish(self._linear(normed, f"{name}.mlp.gate_proj"))
            gated = op.multiply(gate, self._linear(normed, f"{name}.mlp.up_proj"))
            hidden = op.add(hidden, self._linear(gated, f"{name}.mlp.down_proj"))
        scorer = table if config.tie_word_embeddings else self._matrix("lm_head")
        logits = op.matmul(self._norm(hidden, "model.norm"), scorer, False, True)
        logits.output(0).set_names({"logits"})
        return ov.Model([op.result(logits)], self._cache_updates, self._inputs)

    def _attention(self, hidden: ov.Node, name: str, rotation: tuple | None, visible: ov.Node) -> ov.Node:
        def heads(part: str) -> ov.Node:
            split = op.reshape(self._linear(hidden, f"{name}.{part}_proj"), [0, 0, counts[part], size], True)
            if f"{name}.{part}_norm.weight" in self._files:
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
        variable, (tokens, *_, beams) = Variable(info), self._inputs
        empty_shape = op.concat([op.gather(op.shape_of(tokens), [0], 0), np.array([shared, 0, size])], 0)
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
        return op.multiply(op.multiply(hidden, scale), self._weights(f"{name}.weight").astype(np.float32))

    def _linear(self, hidden: ov.Node, name: str) -> ov.Node:
        product = op.matmul(hidden, self._matrix(name), False, True)
        has_bias = f"{name}.bias" in self._files
        return op.add(product, self._weights(f"{name}.bias").astype(np.float32)) if has_bias else product

    def _matrix(self, name: str) -> ov.Node:
        return compressed(self._weights(f"{name}.weight"), 8 if name.endswith(_EIGHT_BITS) else 4)

    def _weights(self, key: str) -> np.ndarray:
        with safe_open(self._files[key], "np") as weights:  # closed each time, to give its pages back
            return weights.get_tensor(key)


def _input(name: str, rank: int, kind: type) -> ov.Node:
    parameter = op.parameter([-1] * rank, kind, name=name)
    parameter.output(0).set_names({name})
    return parameter
