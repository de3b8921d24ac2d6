"""Epi_Mem_Construct: a narrative and the objects' relationships for a span, built once and stored."""

from __future__ import annotations

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from emdb.config import memory as config
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage, spread
from emdb.query.library import Library
from emdb.query.memory import prompts, timeline
from emdb.query.memory.captions import main_clauses, told_in_captions
from emdb.query.memory.narratives import narrate
from emdb.query.memory.objects import confirmed, sight
from emdb.query.memory.relations import count_evolution, location_evolution
from emdb.query.search.frames import frames_of
from emdb.query.search.pages import is_page
from emdb.schemas.footage import NOTE_KEY_PREFIX, Memory, Picture
from emdb.text.speakers import attributed
from emdb.text.timecodes import format_span


@dataclass(frozen=True)
class Excerpt:
    """The footage that a memory is made from."""

    content_hash: str
    span: Span
    times_s: tuple[float, ...]
    as_in_paper: bool = False  # all frames in one prompt, and all objects, named by the narrator or not
    is_episode: bool = False  # told by the language model, with its words; a look is not, to be quick


class MemoryBuilder:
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
        most = max(config.NARRATIVE_FRAMES, self._library.models.budget("narrator").frames_at_once)
        frames = frames_of(
            footage, span, min(most, max(2, math.ceil(span.length_s / config.NARRATIVE_FRAME_S)))
        )
        return Excerpt(footage.video.content_hash, span, tuple(map(footage.time_of, frames)), is_episode=True)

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

    def remembered(self, footage: Footage, span: Span, bounds: Span) -> list[Finding]:
        """The stored narratives and notes that meet a span, as entries of its timeline."""
        return [
            Finding(
                footage,
                own,
                own.start_s,
                "note" if memory.key.startswith(NOTE_KEY_PREFIX) else "memory",
                memory.narrative,
            )
            for memory, own in self._within(footage, bounds).items()
            if own.meets(span) and memory.narrative
        ]

    def best_for(self, moment: Finding, bounds: Span) -> Memory | None:
        """The shortest stored narrative that covers most of a moment, and its best instant."""
        covering = {
            memory: span
            for memory, span in self._within(moment.footage, bounds).items()
            if not memory.key.startswith(NOTE_KEY_PREFIX)
            and span.meets(Span(moment.time_s, moment.time_s))
            and moment.span.within(span).length_s >= moment.span.length_s / 2
        }
        return min(covering, key=lambda memory: covering[memory].length_s, default=None)

    def memories(self, sources: Sequence[Excerpt]) -> list[Memory]:
        """Those that are missing are built in one batch. Sound only has empty ones, which are not stored."""
        self._used |= self.stored(source for source in sources if source not in self._used)
        if missing := [
            source for source in dict.fromkeys(sources) if source.times_s and source not in self._used
        ]:
            self._note("remember", "building " + ", ".join(format_span(*source.span) for source in missing))
            built = self._construct(missing)
            self._library.store.derived.save_memories(built)
            self._used |= zip(missing, built, strict=True)
            self.built += len(built)
        return [
            self._used.get(source) or Memory("", source.content_hash, *source.span, "", "", "", "")
            for source in sources
        ]

    def _within(self, footage: Footage, bounds: Span) -> dict[Memory, Span]:
        """The notes, and this narrator's memories, that draw on no footage outside the bounds."""
        narrator = self._library.models.name("narrator")
        found = {
            memory: span
            for memory in self._library.store.derived.video_memories(footage.video.content_hash)
            if (memory.model == narrator or memory.key.startswith(NOTE_KEY_PREFIX))
            and (span := Span(memory.start_s, memory.end_s)).within(bounds) == span
        }
        # An episode that is told again, from new words or by another model, replaces what was told before.
        told = {memory: span for memory, span in found.items() if not memory.key.startswith(NOTE_KEY_PREFIX)}
        for span, count in Counter(told.values()).items():
            if count > 1 and (key := self._key(self.source(footage, span))) in {
                memory.key for memory in told
            }:
                for memory in (old for old in told if told[old] == span and old.key != key):
                    del found[memory]
        return found

    def _key(self, source: Excerpt) -> str:
        models = [self._library.models.name(role) for role in ("narrator", "detector")]
        parts = [source.content_hash, source.span, source.times_s, source.as_in_paper, prompts.MEMORY_VERSION]
        if source.is_episode:
            footage = self._library.footage(source.content_hash)
            lines = (line for kind in ("speech", "text") for line in footage.words_in(source.span, kind))
            words = [attributed(line.speaker, line.text) for line in lines]
            parts += [self._library.models.name("answerer"), words]
        return hashlib.sha256(json.dumps([parts, models]).encode()).hexdigest()

    def _construct(self, sources: Sequence[Excerpt]) -> list[Memory]:
        library = self._library
        pictures = [library.store.reads.pictures(source.content_hash, source.times_s) for source in sources]
        if library.models.budget("narrator").frames_at_once == 1 and not any(
            source.as_in_paper for source in sources
        ):
            reports = told_in_captions(library, list(map(self._scenes, sources, pictures)))
            reports = [
                main_clauses(report) if source.is_episode else report
                for source, report in zip(sources, reports, strict=True)
            ]
        else:
            asked = list(map(prompts.narrative, pictures))
            reports = library.models.narrator.generate(asked, config.NARRATIVE_TOKENS)
        built: list[Memory] = []
        for source, report in zip(sources, reports, strict=True):
            built.append(self._memory(source, self._told(source, report, built)))
        return built

    def _scenes(self, source: Excerpt, pictures: Sequence[Picture]) -> list[Picture]:
        """Without an episode's pages, which a small narrator misdescribes and whose words tell more."""
        footage = self._library.footage(source.content_hash)
        is_told = source.is_episode and timeline.read(footage, source.span)
        return [
            picture
            for picture in pictures
            if not (is_told and is_page(self._library, Finding(footage, source.span, picture.time_s)))
        ]

    def _told(self, source: Excerpt, report: str, unsaved: Sequence[Memory]) -> str:
        if not source.is_episode:
            return report
        footage = self._library.footage(source.content_hash)
        earlier = [*self._within(footage, footage.span), *unsaved]
        before = (
            memory.narrative
            for memory in reversed(earlier)
            if (memory.content_hash, memory.end_s) == (source.content_hash, source.span.start_s)
        )
        return narrate(self._library, footage, source.span, report, next(before, ""))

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
