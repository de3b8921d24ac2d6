"""Turns text into model input.

A large vocabulary loads ten times as fast from SentencePiece's file as from JSON, and a search loads three.
That file does not say where special tokens go, so it is used only for XLM-RoBERTa and SigLIP2.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from emdb.models.runtime import hub

_XLM_PIECES = 250_000
_XLM_START, _XLM_PAD, _XLM_END, _XLM_UNKNOWN = range(4)  # its other ids are SentencePiece's plus one

Texts = Sequence[str] | Sequence[tuple[str, str]]


class Encoded(NamedTuple):
    """Each array has a row for each text and a column for each token."""

    ids: np.ndarray
    attention_mask: np.ndarray
    type_ids: np.ndarray


class Tokens:
    """A model's tokenizer. It loads faster than transformers' wrapper, and threads may share it."""

    def __init__(self, name: str, max_tokens: int, *, pad_to_max: bool = False) -> None:
        self._tokenizer = Tokenizer.from_file(str(hub.fetch(name) / "tokenizer.json"))
        pad = hub.settings(name, "tokenizer_config.json")["pad_token"]
        pad_id = self._tokenizer.token_to_id(pad if isinstance(pad, str) else pad["content"])
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
        self._tokenizer.enable_truncation(max_tokens)
        self._tokenizer.enable_padding(pad_id=pad_id, length=max_tokens if pad_to_max else None)

    def __call__(self, texts: Texts) -> Encoded:
        rows = self._tokenizer.encode_batch(list(texts))
        return Encoded(*(np.array([getattr(row, key) for row in rows], np.int64) for key in Encoded._fields))


def passage_tokens(name: str, max_tokens: int) -> Callable[[Texts], Encoded]:
    file = hub.fetch(name) / "sentencepiece.bpe.model"
    pieces = SentencePieceProcessor(model_proto=file.read_bytes()) if file.exists() else None
    if pieces is None or pieces.vocab_size() != _XLM_PIECES:
        return Tokens(name, max_tokens)

    def encode(texts: Texts) -> Encoded:
        rows = [_xlm_row(pieces, [text] if isinstance(text, str) else text, max_tokens) for text in texts]
        longest = max(map(len, rows))
        ids = np.array([row + [_XLM_PAD] * (longest - len(row)) for row in rows], np.int64)
        return Encoded(ids, (ids != _XLM_PAD).astype(np.int64), np.zeros_like(ids))

    return encode


def _xlm_row(pieces: SentencePieceProcessor, texts: Sequence[str], max_tokens: int) -> list[int]:
    """One text or a pair, framed as XLM-RoBERTa frames them. The longer of a pair is cut first."""
    parts = [[piece + 1 if piece else _XLM_UNKNOWN for piece in pieces.encode(text)] for text in texts]
    room, total = max_tokens - 2 * len(parts), sum(map(len, parts))
    row: list[int] = []
    for part in parts:
        kept = part[: max(room // len(parts), room - (total - len(part)))]
        row += [_XLM_END if row else _XLM_START, *kept, _XLM_END]
    return row


def padded_ids(name: str, length: int) -> Callable[[Sequence[str]], np.ndarray]:
    """A function that turns texts into rows of exactly `length` ids."""
    file = hub.fetch(name) / "tokenizer.model"
    if (
        hub.settings(name, "tokenizer_config.json").get("tokenizer_class") != "GemmaTokenizer"
        or not file.exists()
    ):
        tokens = Tokens(name, length, pad_to_max=True)
        return lambda texts: tokens(texts).ids
    pieces = SentencePieceProcessor(model_proto=file.read_bytes())  # SigLIP2's

    def padded(text: str) -> list[int]:
        return [*pieces.encode(text)[: length - 1], pieces.eos_id(), *[pieces.pad_id()] * length][:length]

    return lambda texts: np.array(list(map(padded, texts)), np.int64)
