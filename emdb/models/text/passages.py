"""Small text encoders that find and rank speech, screen text and memories."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from emdb.config.models import PASSAGE_BATCH, PASSAGE_TOKENS
from emdb.errors import ModelError
from emdb.models.runtime import hub, network
from emdb.models.runtime.batches import Batcher, to_array, to_rows, unit
from emdb.models.runtime.part import Part
from emdb.models.text.pooling import Pooling
from emdb.models.text.tokens import passage_tokens
from emdb.schemas.footage import Floats


def _part(label: str, model_class: str, field: str) -> Part:
    def forward(model: Any, ids: Any, mask: Any, type_ids: Any) -> list[Any]:
        types = {"token_type_ids": type_ids} if getattr(model.config, "type_vocab_size", 0) > 1 else {}
        return [model(input_ids=ids, attention_mask=mask, **types)[field]]

    return Part(label, model_class, forward)


class _Encoder:
    """Always runs on the CPU, since these models take less time than starting a GPU does."""

    def __init__(self, name: str, part: Part) -> None:
        self._tokens = passage_tokens(name, PASSAGE_TOKENS)
        self._network = network.load(name, part, "cpu")

    def _map(self, run: Callable[[Sequence[Any]], Floats], items: Sequence[Any]) -> Floats:
        """Batches texts of similar length, since padding costs as much as words do."""
        order = np.argsort([len(str(item)) for item in items], kind="stable")
        return to_rows(Batcher(PASSAGE_BATCH).map(run, [items[place] for place in order]))[np.argsort(order)]


class SentenceEmbedder(_Encoder):
    """A sentence-transformers model, pooled as its files say."""

    def __init__(self, name: str) -> None:
        self._pool = Pooling(name)
        super().__init__(name, _part("text-embedder", "AutoModel", "last_hidden_state"))

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit(self._map(self._embed, texts))

    def _embed(self, texts: Sequence[str]) -> Floats:
        encoded = self._tokens(texts)
        return self._pool(to_array(self._network(*encoded)[0]), encoded.attention_mask)


class CrossEncoder(_Encoder):
    def __init__(self, name: str) -> None:
        if len(hub.settings(name).get("id2label", ())) != 1:
            raise ModelError(f"{name} cannot be the reranker. Choose a cross-encoder that gives one score.")
        super().__init__(name, _part("reranker", "AutoModelForSequenceClassification", "logits"))

    def rerank(self, query: str, texts: Sequence[str]) -> Floats:
        pairs = [(query, text) for text in texts]
        return self._map(lambda batch: self._network(*self._tokens(batch))[0], pairs).reshape(-1)
