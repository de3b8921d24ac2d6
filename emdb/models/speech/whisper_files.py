"""Writes a transformers Whisper in CTranslate2's format. CTranslate2's own converter needs torch."""

from __future__ import annotations

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from emdb.errors import ModelError
from emdb.models.runtime import hub
from emdb.models.runtime.converted import converted
from emdb.models.runtime.weights import Weights

TIME_STEP_S = 0.02  # of Whisper's timestamps, and of its encoder's states


def is_convertible(name: str) -> bool:
    """Whether it is a Whisper in transformers' format."""
    return hub.settings(name).get("model_type") == "whisper"


def ctranslate2_folder(name: str) -> Path:
    """A model that was published for faster-whisper is used as it is."""
    if is_convertible(name):
        return converted(name, "whisper-int8", partial(_convert, name))
    folder = hub.fetch(name)
    if not ctranslate2.contains_model(str(folder)) or "lang_ids" not in hub.settings(name):
        raise ModelError(f"{name} cannot be the transcriber. Choose a Whisper model.")
    if not (folder / "tokenizer.json").exists():
        raise ModelError(f"{name} has no tokenizer.json. Copy it from the model that this was made from.")
    return folder


def _convert(name: str, folder: Path) -> None:
    from ctranslate2.specs import WhisperSpec

    sizes, weights = hub.settings(name), Weights(name)
    layers, heads = sizes["decoder_layers"], sizes["decoder_attention_heads"]
    spec = WhisperSpec(sizes["encoder_layers"], sizes["encoder_attention_heads"], layers, heads)
    _set_weights(spec, weights)

    tokenizer = _tokenizer(hub.fetch(name))
    tokenizer.save(str(folder / "tokenizer.json"))
    ids = tokenizer.get_vocab()
    tokens = sorted(ids, key=ids.__getitem__)[: sizes["vocab_size"]]
    times = [f"<|{step * TIME_STEP_S:.2f}|>" for step in range(sizes["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens + times)

    generation = sizes | hub.settings(name, "generation_config.json")
    spec.config.suppress_ids = generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = generation.get("begin_suppress_tokens") or []
    spec.config.lang_ids = list(range(ids["<|startoftranscript|>"] + 1, ids["<|translate|>"]))
    later_heads = list(product(range(layers // 2, layers), range(heads)))  # as OpenAI's code falls back to
    spec.config.alignment_heads = generation.get("alignment_heads") or later_heads
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(folder))


def _tokenizer(source: Path) -> Tokenizer:
    if (file := source / "tokenizer.json").exists():
        return Tokenizer.from_file(str(file))
    hub.quieten_transformers()
    from transformers import AutoTokenizer  # many fine-tuned models have only the older files

    return AutoTokenizer.from_pretrained(source).backend_tokenizer


def _set_weights(spec: Any, weights: Weights) -> None:
    def linear(target: Any, *names: str) -> None:
        """Layers that read the same input become one."""
        affines = (weights.affine(f"model.{name}") for name in names)
        target.weight, target.bias = map(np.concatenate, zip(*affines, strict=True))

    def norm(target: Any, name: str) -> None:
        target.gamma, target.beta = weights.affine(f"model.{name}")

    def attention(target: Any, name: str, *fused: str) -> None:
        norm(target.layer_norm, f"{name}_layer_norm")
        for layer, parts in zip(target.linear, [*fused, "out"], strict=True):
            linear(layer, *(f"{name}.{part}_proj" for part in parts.split()))

    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    spec.decoder.embeddings.weight = weights["model.decoder.embed_tokens.weight"]
    scorer = "proj_out" if "proj_out.weight" in weights else "model.decoder.embed_tokens"
    spec.decoder.projection.weight = weights[f"{scorer}.weight"]
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.position_encodings.encodings = weights[f"model.{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for place, layer in enumerate(stack.layer):
            name = f"{side}.layers.{place}"
            attention(layer.self_attention, f"{name}.self_attn", "q k v")
            if side == "decoder":
                attention(layer.attention, f"{name}.encoder_attn", "q", "k v")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
