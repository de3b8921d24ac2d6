"""Step 4, Epi_Mem_Construct: a narrative and relationships for each event, built once and stored."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from emdb.config.ask import NARRATIVE_TOKENS, SPEECH_CONTEXT_S, AskSettings
from emdb.config.models import USUAL_LABELS
from emdb.query import prompts
from emdb.query.events import Event, covering_episode
from emdb.query.footage import spread
from emdb.query.library import Library
from emdb.query.objects import sight
from emdb.query.phrasing import singular
from emdb.query.question import Question
from emdb.query.relationships import count_evolution, location_evolution
from emdb.query.words import without_repeats
from emdb.schemas.footage import Memory
from emdb.schemas.results import Evidence
from emdb.timecodes import format_span


@dataclass(frozen=True)
class _Source:
    """The footage that a memory is made from."""

    content_hash: str
    start_s: float
    end_s: float
    times_s: tuple[float, ...]


class Recollection:
    """One question's use of the stored memories, with a tally of those built and reused."""

    def __init__(
        self,
        library: Library,
        settings: AskSettings,
        question: Question,
        named_object: str,
        note: Callable[[str, str], None],
    ) -> None:
        self._bounds_s = question.start_s, max(question.end_s, question.start_s + 1)
        self._named_object = named_object
        self._note = note
        self._library = library
        self._settings = settings
        self._memories: dict[_Source, Memory] = {}
        self.built = 0

    @property
    def reused(self) -> int:
        return len(self._memories) - self.built

    def remember(self, events: Sequence[Event]) -> list[Evidence]:
        """What is known of each event. Missing memories are built in one batch."""
        if self._settings.narrative or self._settings.relationships:
            self._fetch([source for source in map(self._source, events) if source not in self._memories])
        return [self._evidence(event) for event in events]

    def _source(self, event: Event) -> _Source:
        footage = event.footage
        frames: Sequence[int] = event.frames
        if self._settings.snap:
            peak_s = footage.times_of([event.peak])[0]
            episodes = [episode for episode in footage.episodes if episode.depth <= self._settings.snap_depth]
            episode = covering_episode(episodes, event.start_s, event.end_s, peak_s)
            frames = footage.frames_in(*self._bounded(episode.start_s, episode.end_s))
        times_s = footage.times_of(spread(frames, self._settings.memory_frames))
        return _Source(footage.video.content_hash, *footage.span_of(frames), tuple(times_s))

    def _bounded(self, start_s: float, end_s: float) -> tuple[float, float]:
        """Nothing outside the span that the user gave may reach the answerer."""
        return max(start_s, self._bounds_s[0]), min(end_s, self._bounds_s[1])

    def _key(self, source: _Source) -> str:
        models = [self._library.models.name(role) for role in ("narrator", "detector")]
        return hashlib.sha256(json.dumps([vars(source), models, prompts.MEMORY_VERSION]).encode()).hexdigest()

    def _fetch(self, sources: Sequence[_Source]) -> None:
        if not sources:
            return
        keys = {source: self._key(source) for source in sources}
        known = self._library.store.memories(keys.values())
        if missing := [source for source, key in keys.items() if key not in known]:
            self._note("remember", "building " + ", ".join(format_span(s.start_s, s.end_s) for s in missing))
            built = self._construct(missing)
            self._library.store.save_memories(built)
            known |= {memory.key: memory for memory in built}
            self.built += len(built)
        self._memories |= {source: known[key] for source, key in keys.items()}

    def _construct(self, sources: Sequence[_Source]) -> list[Memory]:
        library = self._library
        asked = [prompts.narrative(library.store.pictures(one.content_hash, one.times_s)) for one in sources]
        memories = []
        for source, narrative in zip(
            sources, library.models.narrator.generate(asked, NARRATIVE_TOKENS), strict=True
        ):
            sightings = sight(library, source.content_hash, source.times_s)
            memories.append(
                Memory(
                    key=self._key(source),
                    content_hash=source.content_hash,
                    start_s=source.start_s,
                    end_s=source.end_s,
                    narrative=narrative,
                    object_counts=count_evolution(sightings),
                    relations=location_evolution(sightings),
                    model=library.models.name("narrator"),
                )
            )
        return memories

    def _evidence(self, event: Event) -> Evidence:
        footage, settings = event.footage, self._settings
        times_s = tuple(footage.times_of(sorted({event.peak, *spread(event.frames, settings.memory_frames)})))
        evidence = Evidence(footage.video.video_id, event.start_s, event.end_s, "", frame_times_s=times_s)
        if memory := self._memories.get(self._source(event)):
            if settings.narrative:
                evidence = replace(evidence, narrative=memory.narrative)
            if settings.relationships:
                evidence = replace(evidence, object_counts=memory.object_counts, relations=memory.relations)
                evidence = self._with_named_object(evidence, self._source(event))
        if settings.words:  # joined now, not stored, so a stage that is added later outdates no memory
            heard_s = self._bounded(event.start_s - SPEECH_CONTEXT_S, event.end_s + SPEECH_CONTEXT_S)
            speech = footage.words_in(*heard_s, "speech")
            written = footage.words_in(*self._bounded(event.start_s, event.end_s), "text")
            lines = without_repeats([line for passage in written for line in passage.text.splitlines()])
            evidence = replace(
                evidence, speech=" ".join(p.text for p in speech), screen_text="\n".join(lines)
            )
        return evidence

    def _with_named_object(self, evidence: Evidence, source: _Source) -> Evidence:
        """An open-vocabulary detector also looks for what the question names. The memory stays as it is."""
        label = self._named_object
        if not label or not self._library.models.open_vocabulary or singular(label) in USUAL_LABELS:
            return evidence
        usual = sight(self._library, source.content_hash, source.times_s)
        named = sight(self._library, source.content_hash, source.times_s, (label,))
        both = {time_s: named[time_s] + usual[time_s] for time_s in source.times_s}
        return replace(evidence, object_counts=count_evolution(both), relations=location_evolution(both))
