"""A video's length, chapters and summary. They are built once, a few chapters at a time."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace

from emdb.config.memory import CHAPTERS_AT_ONCE
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory import prompts
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.memory.chapters import chapter_spans
from emdb.query.memory.slides import heading, main_screen, one_for_each_slide
from emdb.query.memory.summaries import Summariser
from emdb.schemas.results import Chapter, Outline, Video


def stored_outline(library: Library, video: Video) -> Outline | None:
    """The finished one, whichever model wrote it, unless the video has been read further since."""
    key, outline = library.store.derived.outline(video.content_hash) or ("", None)
    return outline if outline and outline.summary and json.loads(key)[0] == _stamp(library, video) else None


def outline(
    library: Library,
    footage: Footage,
    memories: MemoryBuilder,
    on_chapter: Callable[[Chapter], None],
    *,
    is_narrated: bool = False,
) -> Outline:
    """By the present models. It goes on from the chapters that an interrupted run stored.

    With `is_narrated`, every episode has its narrative, and an outline that was made from fewer is replaced.
    """
    video, models, summariser = footage.video, library.models, Summariser(library, memories)
    writer = models.name("answerer")
    key = json.dumps([_stamp(library, video), writer, models.name("narrator"), is_narrated])
    stored_key, stored = library.store.derived.outline(video.content_hash) or ("", None)
    built = (
        stored if stored and stored_key == key else Outline(video.video_id, video.duration_s, "", (), writer)
    )
    if built.summary:
        return built
    bare, is_replacing = _marked(library, footage), bool(stored_outline(library, video))
    for first in range(len(built.chapters), len(bare), CHAPTERS_AT_ONCE):
        written = summariser.chapters(footage, bare[first : first + CHAPTERS_AT_ONCE])
        built = replace(built, chapters=(*built.chapters, *written))
        if not is_replacing:  # a finished one stays until the new one is whole
            library.store.derived.save_outline(video.content_hash, key, built)
        on_chapter(written[-1])
    built = replace(
        built, summary=summariser.video(built.chapters) or built.chapters[0].title or video.video_id
    )
    library.store.derived.save_outline(video.content_hash, key, built)
    return built


def sketch(library: Library, footage: Footage) -> Outline:
    """The stored outline, or else the chapters and what titles can be had without a model."""
    video = footage.video
    if stored := stored_outline(library, video):
        return stored
    chapters = (
        replace(
            chapter,
            title=chapter.title or heading(main_screen(footage, Span(chapter.start_s, chapter.end_s))),
        )
        for chapter in _marked(library, footage)
    )
    return Outline(video.video_id, video.duration_s, "", tuple(chapters), "")


def _marked(library: Library, footage: Footage) -> list[Chapter]:
    """The file's own chapters, or else those that are found."""
    content_hash = footage.video.content_hash
    marks = [
        mark for mark in library.store.reads.chapter_marks(content_hash) if mark.start_s < footage.span.end_s
    ]
    if len(marks) > 1:
        return [Chapter(mark.start_s, mark.end_s, mark.text, "") for mark in marks]
    spans = chapter_spans(footage.timeline, library.store.reads.word_vectors(content_hash))
    return [Chapter(*span, "", "") for span in one_for_each_slide(footage, spans)]


def _stamp(library: Library, video: Video) -> str:
    record = library.store.ledger.record(video.content_hash)
    marks_s = {
        stage: mark_s for stage, mark_s in (record.marks_s if record else {}).items() if stage != "objects"
    }
    return repr([prompts.OUTLINE_VERSION, sorted(marks_s.items())])
