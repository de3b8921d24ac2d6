"""A list as the answer. A small model pads one out with repeats and inventions, so each item is checked."""

from __future__ import annotations

import re
from collections.abc import Sequence

from emdb.config import ask as config
from emdb.query.ask.citations import grounded_share, has_own_address
from emdb.query.findings import Finding
from emdb.text.words import asked_words, fold, letters, missing_words

_BULLET = re.compile(r"^\s*(?:[-*\u2022]|\d+[.)])\s+")
_COPIED = re.compile(r"\[[^]]*\d:\d\d\] \w+: ")  # a line of the notes, label and all


def checked_list(reply: str, question: str, shown: Sequence[Finding]) -> str:
    items = (_BULLET.sub("", line).strip() for line in reply.splitlines())
    kept = [
        item
        for item in {" ".join(fold(item).rstrip(".").split()): item for item in items}.values()
        if letters(item)
        and not item.endswith(":")
        and not _COPIED.match(item)
        and _is_borne_out(item, question, shown)
    ]
    return "\n".join(f"- {item}" for item in kept) if kept[1:] else "".join(kept)


def _is_borne_out(item: str, question: str, shown: Sequence[Finding]) -> bool:
    if not all(entry.text for entry in shown):  # it may have been seen in a frame
        return True
    written, words = " ".join(entry.text for entry in shown), asked_words(item)
    if has_own_address(item, written):
        return False
    if all(len(word) <= config.SHORT_WORD_LETTERS for word in words):  # an acronym has no paraphrase
        return not missing_words(words, f"{question} {written}")
    share = grounded_share(item, question, shown, least_words=1)
    return share is None or share >= config.GROUNDED_SHARE
