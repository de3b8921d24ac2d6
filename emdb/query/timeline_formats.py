"""A timeline as plain text or Markdown, in which no word of a video or a model can pass for markup."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from emdb.config.timeline import NOTES_SCREEN_CHARS
from emdb.errors import InputError
from emdb.schemas.results import Chapter, Cue, TimelineEpisode, VideoTimeline
from emdb.text.serialise import inert
from emdb.text.speakers import in_turns
from emdb.text.timecodes import format_span
from emdb.text.words import shortened

FORMATS = ("text", "markdown")

_LABEL_CHARS = len("objects: ")
# Inline markup, and what makes a bare address a link.
_INLINE_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$@{}]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# What starts a list or a rule, or underlines a heading.
_BLOCK_MARKUP = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def format_timeline(timeline: VideoTimeline, format: str, width: int | None = None) -> str:
    """Text is wrapped to `width` characters, if that is given."""
    if format not in FORMATS:
        raise InputError(f"there is no timeline format {format!r}; choose from {', '.join(FORMATS)}")
    return "\n\n".join(_text(timeline, width) if format == "text" else _markdown(timeline)) + "\n"


def _text(timeline: VideoTimeline, width: int | None) -> Iterator[str]:
    yield f"{_one_line(timeline.video_id)}  {format_span(timeline.start_s, timeline.end_s)}"
    if timeline.summary:
        yield _hanging("summary: ", _one_line(timeline.summary), width)
    for chapters, episode in _with_chapters(timeline):
        for chapter in chapters:
            yield f"== {format_span(chapter.start_s, chapter.end_s)}  {_one_line(chapter.title)}".rstrip()
        heading = f"[{episode.number}] "
        screens = ["   ".join(f"+ {line}" for line in _lines([screen])) for screen in episode.screen_text]
        lines = (
            _hanging(" " * len(heading) + f"{label}:".ljust(_LABEL_CHARS), words, width)
            for label, words in _parts(episode, screens)
        )
        yield "\n".join([heading + format_span(episode.start_s, episode.end_s), *lines])


def _hanging(label: str, words: str, width: int | None) -> str:
    if width is None or width < 2 * len(label):
        return label + words
    return textwrap.fill(words, width, initial_indent=label, subsequent_indent=" " * len(label))


def _markdown(timeline: VideoTimeline) -> Iterator[str]:
    """The summary and chapters come first, so that a reader may stop there."""
    yield f"# {_escaped(timeline.video_id)} ({format_span(timeline.start_s, timeline.end_s)})"
    if timeline.summary:
        yield "## Summary"
        yield from filter(None, map(_escaped, timeline.summary.splitlines()))
    if timeline.chapters:
        yield "## Chapters"
        yield "\n".join(map(_chapter_item, timeline.chapters))
    yield "## Timeline"
    for chapters, episode in _with_chapters(timeline):
        yield from (f"### {_chapter_heading(chapter)}" for chapter in chapters)
        screen = shortened(" / ".join(_lines(episode.screen_text)), NOTES_SCREEN_CHARS)
        items = (f"- {label.capitalize()}: {_escaped(words)}" for label, words in _parts(episode, [screen]))
        yield f"**{format_span(episode.start_s, episode.end_s)}**"
        if listed := "\n".join(items):
            yield listed


def _chapter_heading(chapter: Chapter) -> str:
    return f"{format_span(chapter.start_s, chapter.end_s)} {_escaped(chapter.title)}".rstrip()


def _chapter_item(chapter: Chapter) -> str:
    account = "" if chapter.summary in ("", chapter.title) else f": {_escaped(chapter.summary)}"
    return f"- **{_chapter_heading(chapter)}**{account}"


def _with_chapters(timeline: VideoTimeline) -> Iterator[tuple[list[Chapter], TimelineEpisode]]:
    """Each episode, after the chapters that start by its middle. A chapter need not start with an episode."""
    waiting = list(timeline.chapters)
    for episode in timeline.episodes:
        due = [chapter for chapter in waiting if chapter.start_s <= (episode.start_s + episode.end_s) / 2]
        waiting = waiting[len(due) :]
        yield due, episode


def _parts(episode: TimelineEpisode, screens: Iterable[str]) -> list[tuple[str, str]]:
    """Labels and their words, leaving out what is empty."""
    parts = [
        ("seen", _one_line(episode.narrative)),
        *(
            ("said", _one_line(" ".join(in_turns(turn))))
            for _, turn in groupby(episode.speech, lambda cue: cue.speaker)
        ),
        *(("screen", screen) for screen in screens),
        ("objects", ", ".join(f"{_one_line(label)} {count}" for label, count in episode.objects.items())),
        *(("noted", _one_line(note.text)) for note in episode.notes),
    ]
    return [(label, words) for label, words in parts if words]


def _lines(cues: Iterable[Cue]) -> list[str]:
    return [_one_line(line) for cue in cues for line in cue.text.splitlines() if line.strip()]


def _one_line(text: str) -> str:
    return inert(" ".join(text.split()))


def _escaped(text: str) -> str:
    return _BLOCK_MARKUP.sub(r"\1\\", _INLINE_MARKUP.sub(r"\\\g<0>", _one_line(text)))
