"""SmolVLM's two networks, as functions of plain arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from emdb.models.runtime.part import Part

_MODEL_CLASS = "AutoModelForImageTextToText"


def _see(model: Any, pixels: Any) -> list[Any]:
    """The library's own steps for a square picture, without its masks for other shapes."""
    tower = model.model.vision_model
    patches = tower.embeddings.patch_embedding(pixels).flatten(2).transpose(1, 2)
    states = tower.encoder(inputs_embeds=patches + tower.embeddings.position_embedding.weight)
    return [model.model.connector(tower.post_layernorm(states.last_hidden_state))[0]]


def _seeing_inputs(config: Any) -> list[tuple[np.ndarray, tuple[int, ...]]]:
    side_px = config.vision_config.image_size
    return [(np.zeros((1, 3, side_px, side_px), np.float32), ())]


def _read(model: Any, ids: Any, pictured: Any, places: Any, mask: Any, wanted: Any, *past: Any) -> list[Any]:
    """The logits after the `wanted` tokens, then each layer's keys and values for all the new ones.

    An id of -1 takes its row of `pictured`. `mask` is new x (past + new), so that several sequences can
    share one cache, and the weights are read once a step, which is what bounds a CPU.
    """
    import torch

    text, fresh = model.model.text_model, list[Any]()
    embeddings = text.embed_tokens(ids.clamp(min=0)) * (ids >= 0)[:, None] + pictured
    states = text(
        inputs_embeds=embeddings[None],
        position_ids=places[None],
        attention_mask=mask[None, None],
        use_cache=False,
        past=past,
        fresh=fresh,
    ).last_hidden_state
    return [model.lm_head(states[:, wanted])[0], torch.stack(fresh)]


def _attend(
    layer: Any, queries: Any, keys: Any, values: Any, mask: Any, *, scaling: float, **given: Any
) -> tuple[Any, None]:
    """The library's attention would copy the whole cache several times for each token."""
    import torch

    past_keys, past_values = given["past"][2 * layer.layer_idx : 2 * layer.layer_idx + 2]
    given["fresh"] += [keys[0], values[0]]
    heads, groups, width = layer.config.num_key_value_heads, layer.num_key_value_groups, layer.head_dim
    grouped = queries.reshape(heads, -1, width) * scaling  # heads that share keys are batched together
    scores = torch.cat([grouped @ past_keys.transpose(1, 2), grouped @ keys[0].transpose(1, 2)], dim=-1)
    weights = (scores + mask[0, 0].repeat(groups, 1)).softmax(-1)
    known = past_keys.shape[1]
    attended = weights[..., :known] @ past_values + weights[..., known:] @ values[0]
    return attended.reshape(1, heads * groups, -1, width).transpose(1, 2), None


def _reading_inputs(config: Any) -> list[tuple[np.ndarray, tuple[int, ...]]]:
    text, new, past = config.text_config, 3, 2
    cache_shape = (text.num_key_value_heads, past, text.head_dim)
    return [
        (np.arange(new, dtype=np.int64), (0,)),
        (np.zeros((new, text.hidden_size), np.float32), (0,)),
        (np.arange(new, dtype=np.int64), (0,)),
        (np.zeros((new, past + new), np.float32), (0, 1)),
        (np.arange(2, dtype=np.int64), (0,)),
        *((np.zeros(cache_shape, np.float32), (1,)) for _ in range(2 * text.num_hidden_layers)),
    ]


EYE = Part("picture-encoder", _MODEL_CLASS, _see, _seeing_inputs)
DECODER = Part("language-model", _MODEL_CLASS, _read, _reading_inputs, attention=_attend)
