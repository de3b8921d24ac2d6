"""All that is stored of a video, an episode at a time. No model is loaded."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from emdb.errors import InputError
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory import timeline
from emdb.query.memory.episodes import episode_spans
from emdb.query.memory.outline import stored_outline
from emdb.schemas.footage import NOTE_KEY_PREFIX, Memory
from emdb.schemas.results import Cue, TimelineEpisode, Track, Video, VideoTimeline
from emdb.text.timecodes import format_time


@dataclass(frozen=True)
class _DatedMemory(Memory):
    created_at: datetime


def stored_timeline(
    library: Library, video: Video, start_s: float | None, end_s: float | None
) -> VideoTimeline:
    """The episodes that meet the span, with the words and objects that fall within it."""
    asked = _checked(video, start_s, end_s)
    store, footage = library.store, library.footage(video.content_hash)
    numbered = [(number, span) for number, span in enumerate(episode_spans(footage), 1) if span.meets(asked)]
    spans = [span for _, span in numbered]
    shown = asked.within(footage.span)

    memories = store.reads.values(_DatedMemory, "memories", video.content_hash, "created_at")
    told = [memory for memory in reversed(memories) if not memory.key.startswith(NOTE_KEY_PREFIX)]
    narratives = [_narrative(told, span) for span in spans]
    speech, screens, notes = (
        _by_episode(cues, spans)
        for cues in (_speech(footage, shown), _new_text(footage, shown), _notes(memories, shown))
    )
    tracks = store.derived.tracks(video.content_hash)
    episodes = tuple(
        TimelineEpisode(
            number=number,
            start_s=span.start_s,
            end_s=span.end_s,
            narrative=narrative or "",
            speech=tuple(speech[span]),
            screen_text=tuple(screens[span]),
            objects=_most_at_once(tracks, span.within(shown)),
            notes=tuple(notes[span]),
        )
        for (number, span), narrative in zip(numbered, narratives, strict=True)
    )

    outline = stored_outline(library, video)
    chapters = outline.chapters if outline else ()
    lacks = {"narratives": video.has_picture and None in narratives, "chapters": outline is None}
    return VideoTimeline(
        video_id=video.video_id,
        start_s=shown.start_s,
        end_s=shown.end_s,
        summary=outline.summary if outline else "",
        chapters=tuple(chapter for chapter in chapters if Span(chapter.start_s, chapter.end_s).meets(shown)),
        episodes=episodes,
        missing=tuple(part for part, is_lacking in lacks.items() if is_lacking),
    )


def _checked(video: Video, start_s: float | None, end_s: float | None) -> Span:
    span = Span(start_s or 0.0, math.inf if end_s is None else end_s)
    if not 0 <= span.start_s <= span.end_s:
        raise InputError("a span starts at 0 or later, and ends no earlier than it starts")
    if span.start_s and span.start_s >= video.duration_s:
        raise InputError(f"{video.video_id} ends at {format_time(video.duration_s)}; give an earlier start")
    return span


def _narrative(newest_first: Sequence[Memory], episode: Span) -> str | None:
    """The episode's own, or else those of its parts. One that reaches outside may tell of a neighbour."""
    parts: dict[Span, str] = {}
    for memory in newest_first:
        span = Span(memory.start_s, memory.end_s)
        if span == episode:
            return memory.narrative
        if span.meets(episode) and span.within(episode) == span and not any(map(span.meets, parts)):
            parts[span] = memory.narrative
    return " ".join(parts[span] for span in sorted(parts)) if parts else None


def _speech(footage: Footage, span: Span) -> list[Cue]:
    """Line by line, since a passage may run on into the next episode."""
    lines = footage.words_in(span, "speech")
    return [
        Cue(line.start_s, line.end_s, line.text, line.speaker)
        for line in lines
        if not timeline.is_loop(line.text)
    ]


def _new_text(footage: Footage, span: Span) -> list[Cue]:
    return [Cue(*entry.span, entry.text) for entry in timeline.read(footage, span) if entry.source == "text"]


def _notes(memories: Iterable[Memory], span: Span) -> list[Cue]:
    return [
        Cue(memory.start_s, memory.end_s, memory.narrative)
        for memory in sorted(memories, key=lambda memory: memory.start_s)
        if memory.key.startswith(NOTE_KEY_PREFIX) and span.meets(Span(memory.start_s, memory.end_s))
    ]


def _by_episode(cues: Iterable[Cue], episodes: Sequence[Span]) -> dict[Span, list[Cue]]:
    """Each cue goes with the episode in which it starts."""
    grouped: dict[Span, list[Cue]] = defaultdict(list)
    for cue in cues if episodes else ():
        place = bisect_right(episodes, cue.start_s, key=lambda episode: episode.start_s) - 1
        grouped[episodes[max(place, 0)]].append(cue)
    return grouped


def _most_at_once(tracks: Iterable[Track], episode: Span) -> dict[str, int]:
    """By label, the one that is in view longest first."""
    spans: dict[str, list[Span]] = defaultdict(list)
    for track in tracks:
        if episode.meets(Span(track.start_s, track.end_s)):
            spans[track.label].append(Span(track.start_s, track.end_s).within(episode))
    return {
        label: max(sum(other.start_s <= span.start_s < other.reach_s for other in own) for span in own)
        for label, own in sorted(spans.items(), key=lambda named: -sum(span.length_s for span in named[1]))
    }
