"""Keeps what SmolVLM has read, so that a prefix is read once and several replies grow in one pass."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emdb.models.runtime.batches import to_array
from emdb.models.runtime.network import Network
from emdb.schemas.footage import Floats, Picture

_UNUSED = -1
_HIDDEN = np.float32(-1e4)  # added to a masked attention score; fits in half precision


@dataclass(frozen=True)
class Context:
    """A token is an id, or (picture, row of its features)."""

    tokens: Sequence[Hashable]
    cache: Any  # (layer, key or value) x head x token x channel; a tensor on a GPU, where it stays

    def first(self, length: int) -> Context:
        return Context(self.tokens[:length], self.cache[:, :, :length])


@dataclass(frozen=True)
class Decoder:
    network: Network
    width: int  # of a token's embedding

    def read(
        self, context: Context, tokens: Sequence[Hashable], features: Mapping[Picture, Floats]
    ) -> tuple[Context, Floats]:
        """The longer context, and the logits of what follows it."""
        pictured = np.zeros((len(tokens), self.width), np.float32)
        for place, token in enumerate(tokens):
            if isinstance(token, tuple):
                pictured[place] = features[token[0]][token[1]]
        ids = [-1 if isinstance(token, tuple) else token for token in tokens]
        known = len(context.tokens)
        visible = np.tri(len(tokens), known + len(tokens), known, bool)
        logits, fresh = self.step(ids, pictured, visible, [len(tokens) - 1], context.cache)
        return Context(
            [*context.tokens, *tokens], _joined([context.cache, fresh] if known else [fresh])
        ), logits[0]

    def step(
        self,
        ids: Sequence[Hashable],
        pictured: Floats,
        visible: np.ndarray,
        wanted: Sequence[int],
        past: Any,
    ) -> tuple[Floats, Any]:
        places = visible.sum(axis=1, dtype=np.int64) - 1
        inputs = (np.array(ids, np.int64), pictured, places, ~visible * _HIDDEN, np.array(wanted, np.int64))
        logits, fresh = self.network(*inputs, *past)
        return to_array(logits), fresh


class Replies:
    """Several contexts in one cache, where each sees only its own tokens."""

    def __init__(self, decoder: Decoder, contexts: Sequence[Context], room_each: int) -> None:
        self._decoder = decoder
        lengths, room = [len(context.tokens) for context in contexts], room_each * len(contexts)
        spare = contexts[0].cache[:, :, [0] * room]  # any finite values will do, since they are masked
        self._cache = _joined([*(context.cache for context in contexts), spare])
        self._owners = np.repeat([*range(len(contexts)), _UNUSED], [*lengths, room])
        self._used = sum(lengths)

    def add(self, latest: Mapping[int, int]) -> Floats:
        """Gives some contexts a token each, and returns the logits of what follows those."""
        owners, count = np.array(list(latest)), len(latest)
        visible = np.hstack([self._owners == owners[:, None], np.eye(count, dtype=bool)])
        blank = np.zeros((count, self._decoder.width), np.float32)
        logits, fresh = self._decoder.step(list(latest.values()), blank, visible, range(count), self._cache)
        slots = slice(self._used, self._used + count)
        self._cache[:, :, slots], self._owners[slots], self._used = fresh, owners, slots.stop
        return logits


def _joined(caches: list[Any]) -> Any:
    if isinstance(caches[0], np.ndarray):
        # In C order, or the runtime would copy each layer at every step.
        return np.ascontiguousarray(np.concatenate(caches, axis=2))
    import torch

    return torch.cat(caches, dim=2)
