"""The tools as a model calls them: arguments in, text and pictures out. They read only, within the scope."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from emdb.config import ask as config
from emdb.config.search import EVEN_MATCH, WEAK_LOG_ODDS
from emdb.errors import InputError
from emdb.query.ask import arguments, prompts
from emdb.query.ask.context import QueryContext
from emdb.query.ask.looking import replies_about
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage, spread
from emdb.query.memory import timeline
from emdb.query.memory.episodes import episode_spans
from emdb.query.memory.outline import sketch
from emdb.query.memory.prompts import labelled
from emdb.query.search.frames import close_frames, frames_of
from emdb.query.search.occurrences import find_occurrences
from emdb.query.search.pictures import find_pictures
from emdb.query.search.words import find_words
from emdb.schemas.footage import Picture
from emdb.text.timecodes import format_span, format_time
from emdb.text.words import shortened

Parts = list[str | Picture]


@dataclass
class Toolbox:
    context: QueryContext
    sees_pictures: bool
    shown: list[Finding] = field(default_factory=list)  # all that may be cited
    _made: set[str] = field(default_factory=set)

    def call(self, name: str, given: Mapping[str, Any]) -> Parts:
        """Raises InputError, for the caller's model to read."""
        checked = arguments.checked(name, given)
        if (spelt := repr(checked)) in self._made:
            raise InputError("you made this call before, and its result is above")
        self._made.add(spelt)
        return getattr(self, name)(checked)

    def search(self, given: arguments.Search) -> Parts:
        library, scope = self.context.library, self._scope(given)
        words = find_words(library, [given.text], scope, self.context.sources)[: config.RESULTS_EACH]
        seen = find_pictures(library, [given.text], scope)[: config.RESULTS_EACH]
        return [self._listed([*seen, *words], "Nothing matches.")]

    def occurrences(self, given: arguments.Occurrences) -> Parts:
        seen, written = find_occurrences(self.context.library, given.text, self._scope(given))
        unsaid = "\nNo speech or screen text holds those words." if seen and not written else ""
        return [self._listed(timeline.in_time_order([*seen, *written]), "Nothing matches.") + unsaid]

    def read(self, given: arguments.Read) -> Parts:
        footage, span = self._place(given)
        entries = timeline.read(footage, span, self.context.seen_in(footage, span))
        return [self._listed(entries, "Nothing is said or written there.")]

    def look(self, given: arguments.Look) -> Parts:
        footage, span = self._place(given)
        if not footage.video.has_picture:
            raise InputError("it holds sound only, so there is nothing to look at; read it instead")
        library, count = self.context.library, min(given.frames, config.LOOK_FRAMES[1], self._spare_frames)
        if not count:
            raise InputError("the budget of frames is spent")
        is_close = given.closer and span.length_s <= config.CLOSE_SPAN_S
        pictures = close_frames(library, footage, span, count) if is_close else []
        lacking = ["No closer look can be had here; these are the stored frames."] * (
            given.closer and not pictures
        )
        pictures = pictures or library.pictures(footage, frames_of(footage, span, count))
        held = (footage.span_of([footage.frame_at(picture.time_s)]).within(span) for picture in pictures)
        self.shown += [Finding(footage, shown, shown.start_s) for shown in held]
        alike = ["\nFrames that look alike were left out."] * (len(pictures) < count)
        return [*lacking, *self._as_seen(footage, pictures, given.question), *alike]

    def recall(self, given: arguments.Recall) -> Parts:
        footage, span = self._place(given)
        if memories := self.context.memories:
            bounds = self.context.question.span
            episodes = spread(
                [episode for episode in episode_spans(footage) if episode.meets(span)],
                config.RECALLED_EPISODES,
            )
            sources = [memories.source(footage, episode.within(bounds)) for episode in episodes]
            stored = memories.stored(sources)
            memories.memories([source for source in sources if source not in stored][: config.RECALL_BUILDS])
        return [self._listed(self.context.seen_in(footage, span), "Nothing is remembered of that span.")]

    def outline(self, given: arguments.Outline) -> Parts:
        footage, span = self._place(arguments.InSpan(video=given.video))
        lines = [f"The video {footage.video.video_id} is {format_time(footage.span.end_s)} long."]
        if span != footage.span:
            lines.append(f"Only {format_span(*span)} may be read.")
        if not self.context.memories:
            return [" ".join(lines)]
        outline = sketch(self.context.library, footage)
        inside = [
            chapter
            for chapter in outline.chapters
            if span.start_s <= chapter.start_s and chapter.end_s <= span.end_s
        ]
        room_chars = self.context.budget.context_chars // (2 * len(inside) + 2)
        if outline.summary and span == footage.span:
            lines.append(f"Summary: {timeline.quoted(outline.summary)}")
        for chapter in inside:
            account = shortened(": ".join(filter(None, [chapter.title, chapter.summary])), room_chars)
            when = format_span(chapter.start_s, chapter.end_s)
            lines.append(f"[{when}] chapter {account and timeline.quoted(account)}")
        return ["\n".join(lines)]

    @property
    def _spare_frames(self) -> int:
        return max(self.context.budget.frames - len(self.context.looked_at), 0)

    def _footage_named(self, name: str) -> Footage:
        if footage := self.context.footage:
            return footage
        allowed = self.context.scope.videos
        for record in self.context.library.store.ledger.records():
            if record.video.video_id == name and (allowed is None or record.video.content_hash in allowed):
                return self.context.library.footage(record.video.content_hash)
        raise InputError("give `video`: an id that a search returned")

    def _span(self, given: arguments.InSpan, bounds: Span) -> Span:
        asked = Span(given.start or 0.0, bounds.end_s if given.end is None else given.end)
        if asked.end_s < asked.start_s or not asked.meets(bounds):
            raise InputError("that span ends before it starts, or lies outside what may be read")
        return asked.within(bounds)

    def _place(self, given: arguments.InSpan) -> tuple[Footage, Span]:
        footage = self._footage_named(given.video)
        return footage, self._span(given, self.context.scope.span.within(footage.span))

    def _scope(self, given: arguments.InSpan) -> Scope:
        if given.video or self.context.footage:
            return Scope.of(*self._place(given))
        return replace(self.context.scope, span=self._span(given, self.context.scope.span))

    def _as_seen(self, footage: Footage, pictures: Sequence[Picture], question: str) -> Parts:
        """A model that cannot see gets the vision model's reply about each frame."""
        self.context.looked_at.update((picture.content_hash, picture.time_s) for picture in pictures)
        video = "" if self.context.footage else f" of {footage.video.video_id}"
        if self.sees_pictures:
            return labelled(pictures, video)
        replies = replies_about(self.context, pictures, question or prompts.WHAT_IS_SEEN)
        return [
            f"\n[{format_time(picture.time_s)}{video}] seen: {timeline.quoted(reply)}"
            for picture, reply in zip(pictures, replies, strict=True)
        ]

    def _listed(self, found: Iterable[Finding], if_none: str) -> str:
        lines: list[str] = []
        room_bytes = self.context.budget.context_chars
        for finding in found:
            line = self._line(finding)
            if lines and len(line.encode()) > room_bytes:
                lines.append(
                    f"There is more, from {format_time(finding.span.start_s)}; narrow the span to see it."
                )
                break
            lines.append(line)
            room_bytes -= len(line.encode())
            self.shown.append(finding)
        return "\n".join(lines) or if_none

    def _line(self, finding: Finding) -> str:
        names_video = not self.context.footage
        if finding.text:
            entry = timeline.cut_to(finding, self.context.budget.context_chars // 2)
            return timeline.line(entry, names_video=names_video, with_end=True)
        video = f"{finding.footage.video.video_id} " if names_video else ""
        strength = (
            "strong"
            if finding.score >= EVEN_MATCH
            else "fair"
            if finding.score >= WEAK_LOG_ODDS - 2
            else "weak"
        )
        match = f"a {strength} match, best at {format_time(finding.time_s)}"
        return f"[{video}{format_span(*finding.span)}] pictures: {match}"
