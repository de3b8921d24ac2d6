"""The tools as a model calls them: arguments in, text and pictures out. They read only, within the scope."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from emdb.config import ask as config
from emdb.errors import InputError
from emdb.query import prompts
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage, spread
from emdb.query.inquiry import Inquiry
from emdb.query.lead import arguments
from emdb.query.memory.episodes import memorable_spans
from emdb.query.memory.notes import find_notes
from emdb.query.plan import Plan
from emdb.query.properties import Form, Sense
from emdb.query.recipes import locate
from emdb.query.tools.look import look, look_closer
from emdb.query.tools.outline import sketch, titled
from emdb.query.tools.read import read
from emdb.query.tools.recall import source_of
from emdb.schemas.footage import Picture
from emdb.text.timecodes import format_span, format_time
from emdb.text.words import shortened

Parts = list[str | Picture]
_KINDS = {
    "speech": "said",
    "text": "written",
    "memory": "narrated",
    "note": "noted earlier",
    "visual": "seen",
}


@dataclass
class Toolbox:
    inquiry: Inquiry
    sees_pictures: bool
    is_leading: bool = True  # else each call stands alone, with a budget of its own
    returned: list[Finding] = field(default_factory=list)  # all that may be cited
    frames: int = 0
    _made: set[str] = field(default_factory=set)

    def call(self, name: str, given: Mapping[str, Any]) -> Parts:
        """Raises InputError, for the caller's model to read."""
        checked = arguments.checked(name, given)
        if (spelt := repr(checked)) in self._made:
            raise InputError("you made this call before, and its result is above")
        self._made.add(spelt)
        return getattr(self, name)(checked)

    def search(self, given: arguments.Search) -> Parts:
        return self.search_by(self._seeking(given), frames=0)

    def search_by(self, inquiry: Inquiry, frames: int) -> Parts:
        words = locate.passages(inquiry)[: config.RESULTS_EACH]
        seen = locate.pictures(inquiry)[: config.RESULTS_EACH]
        notes = [
            note
            for footage in dict.fromkeys(one.footage for one in (*words, *seen) if inquiry.memories)
            for note in find_notes(
                inquiry.library, footage, inquiry.plan.query, inquiry.plan.span, [*words, *seen]
            )
        ]
        parts: Parts = [self._listed([*notes, *self._narrated(seen), *words], "Nothing matches.")]
        for one in seen[: frames if self.sees_pictures else 0]:
            parts += self._shown(
                one.footage, inquiry.library.pictures(one.footage, [one.peak])[: self._spare_frames]
            )
        return parts

    def occurrences(self, given: arguments.Occurrences) -> Parts:
        inquiry = self._seeking(given, Form.TIME)
        seen, written = locate.candidate_occurrences(inquiry)
        found = sorted(
            [*self._narrated(seen), *written], key=lambda one: (one.footage.video.video_id, one.span)
        )
        unsaid = "\nNo speech or screen text holds those words." if seen and not written else ""
        return [self._listed(found, "Nothing matches.") + unsaid]

    def read(self, given: arguments.Read) -> Parts:
        return [self._listed(read(*self._place(given)), "Nothing is said or written there.")]

    def look(self, given: arguments.Look) -> Parts:
        footage, span = self._place(given)
        if not footage.video.has_picture:
            raise InputError("it holds sound only, so there is nothing to look at; read it instead")
        library, count = self.inquiry.library, min(given.frames, config.LOOK_FRAMES[1], self._spare_frames)
        if not count:
            raise InputError("the budget of frames is spent")
        pictures = []
        if given.closer and span.length_s <= config.CLOSE_SPAN_S:
            pictures = look_closer(library, footage, span, count)
        lacking = (
            ["No closer look can be had here; these are the stored frames."]
            if given.closer and not pictures
            else []
        )
        pictures = pictures or library.pictures(footage, look(footage, span, count))
        held = (footage.span_of([footage.frame_at(one.time_s)]).within(span) for one in pictures)
        self.returned += [Finding(footage, one, one.start_s) for one in held]
        shown = self._shown(footage, pictures)
        alike = ["\nFrames that look alike were left out."] if len(pictures) < count else []
        left = [f"\n{self._spare_frames} frames of the budget are left."] if self.is_leading else []
        return [*lacking, *shown, *alike, *left]

    def recall(self, given: arguments.Recall) -> Parts:
        footage, span = self._place(given)
        spans = spread([one for one in memorable_spans(footage) if one.meets(span)], config.RECALLED_EPISODES)
        bounds = self.inquiry.plan.question.span
        episodes = [
            Finding(footage, one.within(bounds), sum(one.within(span)) / 2, "memory") for one in spans
        ]
        told = [one for one in self._narrated(episodes, config.RECALL_BUILDS) if one.text]
        return [self._listed(told, "Nothing is remembered of that span.")]

    def outline(self, given: arguments.Outline) -> Parts:
        footage, span = self._place(arguments.InSpan(video=given.video))
        lines = [f"The video {footage.video.video_id} is {format_time(footage.span.end_s)} long."]
        if span != footage.span:
            lines.append(f"Only {format_span(*span)} may be read.")
        if not self.inquiry.memories:
            return [" ".join(lines)]
        outline = sketch(self.inquiry.library, footage)
        inside = [one for one in outline.chapters if span.start_s <= one.start_s and one.end_s <= span.end_s]
        room = self.inquiry.budget.context_chars // (2 * len(inside) + 2)
        if outline.summary and span == footage.span:
            lines.append(f"Summary: {_as_data(outline.summary)}")
        for one in inside:
            account = shortened(titled(one), room)
            lines.append(
                f"[{format_span(one.start_s, one.end_s)}] chapter {_as_data(account) if account else ''}"
            )
            if self.inquiry.plan.form is Form.SUMMARY:  # else any second of the video could be cited
                self.returned.append(Finding(footage, Span(one.start_s, one.end_s), one.start_s, "memory"))
        return ["\n".join(lines)]

    def footage_named(self, name: str) -> Footage:
        inquiry = self.inquiry
        if inquiry.footage:
            return inquiry.footage
        records = inquiry.library.store.ledger.records()
        named = (one.video.content_hash for one in records if one.video.video_id == name)
        if content_hash := next(
            (one for one in named if inquiry.videos is None or one in inquiry.videos), None
        ):
            return inquiry.library.footage(content_hash)
        raise InputError("give `video`: an id that a search returned")

    @property
    def _spare_frames(self) -> int:
        return max(self.inquiry.budget.frames - self.frames, 0)

    def _span(self, given: arguments.InSpan, bounds: Span) -> Span:
        asked = Span(given.start or 0.0, bounds.end_s if given.end is None else given.end)
        if asked.end_s < asked.start_s or not asked.meets(bounds):
            raise InputError("that span ends before it starts, or lies outside what may be read")
        return asked.within(bounds)

    def _place(self, given: arguments.InSpan) -> tuple[Footage, Span]:
        footage = self.footage_named(given.video)
        return footage, self._span(given, self.inquiry.plan.question.span.within(footage.span))

    def _seeking(self, given: arguments.Search | arguments.Occurrences, form: Form = Form.PROSE) -> Inquiry:
        inquiry = replace(self.inquiry, note=lambda *_: None)
        if given.video and not inquiry.footage:
            footage = self.footage_named(given.video)
            inquiry = replace(inquiry, footage=footage, videos=frozenset([footage.video.content_hash]))
        question = replace(inquiry.plan.question, options=())
        span = self._span(
            given, question.span.within(inquiry.footage.span) if inquiry.footage else question.span
        )
        return replace(inquiry, plan=Plan(question, given.text, given.text, span, form=form, sense=Sense.ANY))

    def _narrated(self, moments: Sequence[Finding], builds: int = 0) -> list[Finding]:
        """Each with its episode's narrative, where that is stored or among the first that are missing."""
        memories = self.inquiry.memories
        if not memories:
            return list(moments)
        sources = [source_of(memories, one, self.inquiry.plan.question.span) for one in moments]
        stored = memories.stored(sources)
        wanted = [*stored, *[source for source in sources if source not in stored][:builds]]
        told = dict(zip(wanted, memories.memories(wanted), strict=True))
        return [
            replace(one, text=told[source].narrative) if source in told else one
            for one, source in zip(moments, sources, strict=True)
        ]

    def _shown(self, footage: Footage, pictures: Sequence[Picture]) -> Parts:
        """A model that cannot see is told by the narrator what each frame holds."""
        self.frames += len(pictures)
        video = "" if self.inquiry.footage else f" of {footage.video.video_id}"
        if self.sees_pictures:
            return prompts.labelled(pictures, video)
        asked = [prompts.described_for(picture, self.inquiry.plan.question.text) for picture in pictures]
        told = self.inquiry.library.models.narrator.generate(asked, config.DESCRIPTION_TOKENS)
        return [
            f"\n[{format_time(picture.time_s)}{video}] the narrator sees {_as_data(text)}"
            for picture, text in zip(pictures, told, strict=True)
        ]

    def _listed(self, found: Iterable[Finding], if_none: str) -> str:
        lines: list[str] = []
        spare_chars = self.inquiry.budget.context_chars
        for one in found:
            line = self._line(one)
            if lines and len(line) > spare_chars:
                lines.append(
                    f"There is more, from {format_time(one.span.start_s)}; narrow the span to see it."
                )
                break
            lines.append(line)
            spare_chars -= len(line)
            self.returned.append(one)
        return "\n".join(lines) or if_none

    def _line(self, one: Finding) -> str:
        video = "" if self.inquiry.footage else f"{one.footage.video.video_id} "
        text = shortened(one.text, self.inquiry.budget.context_chars // 2)
        line = f"[{video}{format_span(*one.span)}] {_KINDS[one.source]}"
        if one.source != "visual":
            return f"{line} {_as_data(text)}"
        strength = (
            "strong"
            if one.score >= config.EVEN_MATCH
            else "fair"
            if one.score >= config.WEAK_LOG_ODDS - 2
            else "weak"
        )
        return f"{line}: a {strength} match, best at {format_time(one.time_s)}" + (
            text and f"; narrated as {_as_data(text)}"
        )


def _as_data(text: str) -> str:
    """As a JSON string, so that nothing in a video can pass for a line of ours."""
    return json.dumps(" / ".join(text.splitlines()), ensure_ascii=False)
