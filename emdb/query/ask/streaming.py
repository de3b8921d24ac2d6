"""Passes an answer on as it is written. Having answered, a small model may add a figure of its own."""

from __future__ import annotations

import re
from collections.abc import Callable

_CLAUSE_END = re.compile(r"(?=[,;] )|(?<=[.!?])(?= [A-Z])")


class Stream:
    """The first clause goes word by word. Each later one waits until it is whole, and may be left out."""

    def __init__(self, on_text: Callable[[str], None] | None, is_invented: Callable[[str], bool]) -> None:
        self._on_text, self._is_invented = on_text, is_invented
        self._written = self._shown = ""

    def add(self, piece: str) -> None:
        self._written += piece
        first, *later = _CLAUSE_END.split(self._written.lstrip())
        self._show(self._kept(first.rstrip(",; "), later[:-1]))

    def finish(self, text: str) -> str:
        first, *later = _CLAUSE_END.split(text)
        kept = self._kept(first, later)
        kept += "." * (kept != text and not kept.endswith((".", "!", "?")))
        self._show(kept)
        return kept

    def _kept(self, first: str, later: list[str]) -> str:
        for clause in later:
            if self._is_invented(clause):
                break
            first += clause
        return first

    def _show(self, text: str) -> None:
        if self._on_text and text.startswith(self._shown) and text != self._shown:
            self._on_text(text[len(self._shown) :])
            self._shown = text
