"""Builds every level of a video's memory ahead of time. Each batch is stored, so a rerun resumes."""

from __future__ import annotations

from collections.abc import Callable

from emdb.config.memory import NARRATED_AT_ONCE
from emdb.query.library import Library
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.memory.episodes import episode_spans
from emdb.query.memory.outline import outline, stored_outline
from emdb.query.memory.tracks import refine_tracks
from emdb.schemas.results import Outline, Progress, Video

OnProgress = Callable[[Progress], None] | None
_NARRATED, _OUTLINED = 0.6, 0.75  # shares of the work that are done by then; the tracks come last


def remember(library: Library, video: Video, on_progress: OnProgress, workers: int = 1) -> Outline:
    footage = library.footage(video.content_hash)
    memories = MemoryBuilder(library, lambda *_: None)
    report = _reporter(video, on_progress)
    report(0.0)
    sources = [memories.source(footage, span) for span in episode_spans(footage) if video.has_picture]
    stored = memories.stored(sources)
    missing = [source for source in sources if source not in stored]
    for first in range(0, len(missing), NARRATED_AT_ONCE * workers):
        batch = missing[first : first + NARRATED_AT_ONCE * workers]
        memories.memories(batch)
        report(_NARRATED * batch[-1].span.end_s)
    built = outline(
        library,
        footage,
        memories,
        lambda chapter: report(_NARRATED * video.duration_s + (_OUTLINED - _NARRATED) * chapter.end_s),
        is_narrated=video.has_picture,
    )
    if video.has_picture:
        refine_tracks(library, video.content_hash)
    report(video.duration_s)
    return built


def summary(library: Library, video: Video, on_progress: OnProgress) -> Outline:
    """Builds only what the summary needs, and loads no model once it is stored."""
    if stored := stored_outline(library, video):
        return stored
    footage, report = library.footage(video.content_hash), _reporter(video, on_progress)
    report(0.0)
    return outline(
        library, footage, MemoryBuilder(library, lambda *_: None), lambda chapter: report(chapter.end_s)
    )


def _reporter(video: Video, on_progress: OnProgress) -> Callable[[float], None]:
    def report(done_s: float) -> None:
        if on_progress:
            on_progress(Progress(video.path, min(done_s, video.duration_s), video.duration_s))

    return report
