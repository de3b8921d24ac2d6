"""What a model that led a search worked out about a moment, kept for later questions."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from emdb.config import ask as config
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.schemas.footage import NOTE_KEY_PREFIX, Memory
from emdb.text.words import coverage, shortened


def save_notes(library: Library, noted: Sequence[tuple[Finding, str]]) -> None:
    model, memories = library.models.name("answerer"), []
    for one, text in noted:
        content_hash, note = (
            one.footage.video.content_hash,
            shortened(" ".join(text.split()), config.NOTE_CHARS),
        )
        key = (
            NOTE_KEY_PREFIX
            + hashlib.sha256(json.dumps([content_hash, one.span, note, model]).encode()).hexdigest()
        )
        memories.append(Memory(key, content_hash, *one.span, note, "", "", model))
    if memories:
        library.store.derived.save_memories(memories)


def find_notes(
    library: Library, footage: Footage, text: str, bounds: Span, near: Sequence[Finding]
) -> list[Finding]:
    """Those that share words with the text, or are about the moments that a search for it found."""
    notes = [
        Finding(footage, span, span.start_s, "note", memory.narrative)
        for memory in library.store.derived.video_memories(footage.video.content_hash)
        if memory.key.startswith(NOTE_KEY_PREFIX)
        and (span := Span(memory.start_s, memory.end_s)).within(bounds) == span
    ]
    merits = np.array([2 * coverage(text, note.text) + any(map(note.meets, near)) for note in notes])
    return [
        notes[place]
        for place in np.argsort(-merits, kind="stable")[: config.NOTES_SHOWN]
        if merits[place] >= 1
    ]
