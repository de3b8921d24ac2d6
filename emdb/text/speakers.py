"""Speakers' names: checking them, matching them, and writing them before their words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from emdb.config.limits import MAX_SPEAKER_CHARS
from emdb.errors import InputError
from emdb.schemas.footage import Cue, Passage
from emdb.text.serialise import inert
from emdb.text.words import fold

Line = TypeVar("Line", Cue, Passage)

_NAMES_LISTED = 20  # in a message


def voice_label(number: int) -> str:
    return f"Speaker {number}"


def checked_name(name: object) -> str:
    words = " ".join(name.split()) if isinstance(name, str) else ""
    if not 0 < len(words) <= MAX_SPEAKER_CHARS or inert(words) != words:
        raise InputError(f"a speaker's name must be 1 to {MAX_SPEAKER_CHARS} characters of plain text")
    return words


def names_holding(typed: str, names: Iterable[str]) -> list[str]:
    """Those that have each word of what was typed, without case and accents."""
    words = set(name_words(typed := checked_name(typed)))
    return [
        name for name in dict.fromkeys(names) if name == typed or (words and words <= set(name_words(name)))
    ]


def name_words(name: str) -> list[str]:
    return re.findall(r"\w+", fold(name))


def no_such_speaker(typed: str, names: Iterable[str], where: str) -> InputError:
    known = list(dict.fromkeys(names))
    listed = ", ".join(known[:_NAMES_LISTED]) + (", ..." if len(known) > _NAMES_LISTED else "")
    advice = f"choose from {listed}" if known else "no speaker is known there"
    return InputError(f"{where} has no speaker {typed!r}; {advice}")


def is_voice_label(name: str) -> bool:
    return bool(re.fullmatch(r"Speaker \d+", name))


def without_lone_voice(lines: Sequence[Line]) -> list[Line]:
    """Takes all of a video's lines. The label of its only voice says nothing, until that is named."""
    names = {line.speaker for line in lines if line.speaker}
    is_lone = len(names) == 1 and is_voice_label(*names)
    return [replace(line, speaker=None) for line in lines] if is_lone else list(lines)


def attributed(speaker: str | None, text: str) -> str:
    return f"{speaker}: {text}" if speaker else text


def in_turns(lines: Iterable[Cue | Passage]) -> list[str]:
    """The words of each line, after its speaker's name wherever that changes."""
    texts, last = [], None
    for line in lines:
        texts.append(attributed(None if line.speaker == last else line.speaker, " ".join(line.text.split())))
        last = line.speaker
    return texts
