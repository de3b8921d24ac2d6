"""What a model worked out about a moment, kept for later questions."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence

from emdb.config import memory as config
from emdb.query.findings import Finding
from emdb.query.library import Library
from emdb.schemas.footage import NOTE_KEY_PREFIX, Memory
from emdb.text.words import shortened


def save_notes(library: Library, noted: Sequence[tuple[Finding, str]]) -> None:
    model, memories = library.models.name("answerer"), []
    for moment, text in noted:
        content_hash, note = (
            moment.footage.video.content_hash,
            shortened(" ".join(text.split()), config.NOTE_CHARS),
        )
        key = (
            NOTE_KEY_PREFIX
            + hashlib.sha256(json.dumps([content_hash, moment.span, note, model]).encode()).hexdigest()
        )
        memories.append(Memory(key, content_hash, *moment.span, note, "", "", model))
    if memories:
        library.store.derived.save_memories(memories)
