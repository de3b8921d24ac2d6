"""Epi_Mem_Construct: a narrative and the objects' relationships for a span, built once and stored."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from emdb.config import memory as config
from emdb.query import prompts
from emdb.query.findings import Span
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.query.memory.captions import told_in_captions
from emdb.query.memory.objects import confirmed, sight
from emdb.query.memory.relationships import count_evolution, location_evolution
from emdb.query.tools.look import look
from emdb.schemas.footage import Memory
from emdb.text.timecodes import format_span


@dataclass(frozen=True)
class Excerpt:
    """The footage that a memory is made from."""

    content_hash: str
    span: Span
    times_s: tuple[float, ...]
    as_in_paper: bool = False  # all frames in one prompt, and all objects, named by the narrator or not


class Recollection:
    """One piece of work's use of the stored memories, with a tally of those built and reused."""

    def __init__(self, library: Library, note: Callable[[str, str], None]) -> None:
        self._library = library
        self._note = note
        self._used: dict[Excerpt, Memory] = {}
        self.built = 0

    @property
    def reused(self) -> int:
        return len(self._used) - self.built

    def source(self, footage: Footage, span: Span) -> Excerpt:
        if not footage.video.has_picture:
            return Excerpt(footage.video.content_hash, span, ())
        most = config.NARRATIVE_FRAMES[not self._library.models.is_small("narrator")]
        frames = look(footage, span, min(most, max(2, math.ceil(span.length_s / config.NARRATIVE_FRAME_S))))
        return Excerpt(footage.video.content_hash, span, tuple(map(footage.time_of, frames)))

    def paper_source(self, footage: Footage, span: Span, frame_count: int) -> Excerpt:
        frames = spread(footage.frames_in(*span), frame_count)
        return Excerpt(
            footage.video.content_hash, span, tuple(map(footage.time_of, frames)), as_in_paper=True
        )

    def stored(self, sources: Iterable[Excerpt]) -> dict[Excerpt, Memory]:
        """Those that exist already. This is no use of them, and builds none."""
        keys = {source: self._key(source) for source in sources}
        known = self._library.store.derived.memories(keys.values()) if keys else {}
        return {source: known[key] for source, key in keys.items() if key in known}

    def memories(self, sources: Sequence[Excerpt]) -> list[Memory]:
        """Those that are missing are built in one batch. Sound only has empty ones, which are not stored."""
        self._used |= self.stored(source for source in sources if source not in self._used)
        if missing := [one for one in dict.fromkeys(sources) if one.times_s and one not in self._used]:
            self._note("remember", "building " + ", ".join(format_span(*source.span) for source in missing))
            built = self._construct(missing)
            self._library.store.derived.save_memories(built)
            self._used |= zip(missing, built, strict=True)
            self.built += len(built)
        return [
            self._used.get(one) or Memory("", one.content_hash, *one.span, "", "", "", "") for one in sources
        ]

    def _key(self, source: Excerpt) -> str:
        models = [self._library.models.name(role) for role in ("narrator", "detector")]
        return hashlib.sha256(json.dumps([vars(source), models, prompts.MEMORY_VERSION]).encode()).hexdigest()

    def _construct(self, sources: Sequence[Excerpt]) -> list[Memory]:
        library = self._library
        pictures = [library.store.reads.pictures(source.content_hash, source.times_s) for source in sources]
        if library.models.is_small("narrator") and not any(source.as_in_paper for source in sources):
            narratives = told_in_captions(library, pictures)
        else:
            asked = [prompts.narrative(own, is_small=library.models.is_small("narrator")) for own in pictures]
            narratives = library.models.narrator.generate(asked, config.NARRATIVE_TOKENS)
        return [
            self._memory(source, narrative) for source, narrative in zip(sources, narratives, strict=True)
        ]

    def _memory(self, source: Excerpt, narrative: str) -> Memory:
        library = self._library
        if source.as_in_paper:
            sightings = sight(library, source.content_hash, source.times_s)
        else:
            sightings = confirmed(library, source.content_hash, source.times_s, narrative)
        return Memory(
            key=self._key(source),
            content_hash=source.content_hash,
            start_s=source.span.start_s,
            end_s=source.span.end_s,
            narrative=narrative,
            object_counts=count_evolution(sightings),
            relations=location_evolution(sightings),
            model=library.models.name("narrator"),
        )
