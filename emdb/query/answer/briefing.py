"""What the answerer is shown: frames, and notes of the words, memories and counts that go with them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from emdb.config import ask as config
from emdb.query import prompts
from emdb.query.answer.counting import count_things
from emdb.query.familiar import familiar
from emdb.query.findings import Finding
from emdb.query.inquiry import Inquiry
from emdb.query.memory.objects import is_named
from emdb.query.properties import Reach, Sense
from emdb.query.tools.look import distinct, look
from emdb.query.tools.outline import stored_outline
from emdb.query.tools.read import read
from emdb.query.tools.recall import recall
from emdb.schemas.footage import Picture
from emdb.text.timecodes import format_span
from emdb.text.words import shortened

_LEADS = {"speech": "Speech", "text": "Text on screen"}


@dataclass(frozen=True)
class Briefing:
    context: list[str | Picture]
    frames: int
    notes: str
    words: str  # all the speech and screen text among the notes
    count: int | None


def brief(inquiry: Inquiry, found: Sequence[Finding]) -> Briefing:
    pictures = _pictures(inquiry, found)
    is_visual = inquiry.is_small and inquiry.plan.sense is Sense.SEEN  # words would only distract it
    passages = [] if is_visual else _passages(inquiry, found)
    notes = [*_outline(inquiry), *_memories(inquiry, found)]
    if found and found[0].is_words:  # they are the evidence, and memories must leave them room
        ends = itertools.accumulate(map(len, notes))
        notes = [
            note for note, end in zip(notes, ends, strict=True) if end <= inquiry.budget.context_chars // 3
        ]
    spare_chars = inquiry.budget.context_chars - sum(map(len, notes))
    kept = []
    for passage in passages:
        if spare_chars > config.LEAST_NOTE_CHARS:
            kept.append((passage, shortened(" ".join(passage.text.split()), spare_chars)))
            spare_chars -= len(kept[-1][1])
    kept.sort(key=lambda pair: (pair[0].footage.video.video_id, pair[0].span))
    notes += [f"{_when(inquiry, passage)} {_LEADS[passage.source]}: {text}" for passage, text in kept]
    counted = count_things(inquiry, found[0]) if found and inquiry.plan.counted else None
    if counted:
        notes.append("An object detector counts {1} of: {0}.".format(*counted))
    inquiry.note("answer", f"frames shown: {len(pictures)}; characters of notes: {sum(map(len, notes))}")
    context = prompts.context(pictures, notes, inquiry.footage.span.end_s if inquiry.footage else None)
    return Briefing(
        context,
        len(pictures),
        "\n".join(notes),
        "\n".join(text for _, text in kept),
        counted[1] if counted else None,
    )


def _pictures(inquiry: Inquiry, found: Sequence[Finding]) -> list[Picture]:
    """The moments take turns: first each one's best frame, then frames spread over it."""
    if not inquiry.library.models.answerer.sees_pictures:
        return []
    most = inquiry.budget.frames
    moments = [one for one in found if not one.is_words] or found[:1]
    each = max(most // max(len(moments), 1), 1)
    queues = [[(one.footage, frame) for frame in _frames(inquiry, one, each)] for one in moments]
    turns = [pair for turn in itertools.zip_longest(*queues) for pair in turn if pair]
    chosen = {
        footage: distinct(footage, (frame for own, frame in turns[:most] if own is footage))
        for footage, _ in turns
    }
    return [
        one for footage, frames in chosen.items() for one in inquiry.library.pictures(footage, sorted(frames))
    ]


def _frames(inquiry: Inquiry, one: Finding, most: int) -> list[int]:
    others = look(one.footage, one.span, 0 if one.is_words else most - 1)
    slack_s = one.span.length_s / most / 2  # so that they stay spread
    return [familiar(inquiry, one, one.peak), *(familiar(inquiry, one, frame, slack_s) for frame in others)]


def _passages(inquiry: Inquiry, found: Sequence[Finding]) -> list[Finding]:
    """Those that were found, then what is said and written during the pictures."""
    during = (
        passage
        for one in found
        if not one.is_words
        for passage in read(
            one.footage, one.span.widened(config.SPEECH_CONTEXT_S).within(inquiry.plan.question.span)
        )
        if passage.source == "speech" or passage.meets(one)
    )
    return list({one.text: one for one in (*(one for one in found if one.is_words), *during)}.values())


def _memories(inquiry: Inquiry, found: Sequence[Finding]) -> list[str]:
    """Of the best moment in each video; of every moment for an answerer that cannot see."""
    plan = inquiry.plan
    moments = [one for one in found if not one.is_words and one.footage.video.has_picture]
    if inquiry.library.models.answerer.sees_pictures:
        moments = list({one.footage: one for one in reversed(moments)}.values())
    if not inquiry.memories or not moments or plan.contest:
        return []
    notes = []
    for one, memory in zip(moments, recall(inquiry.memories, moments, plan.question.span), strict=True):
        facts = memory.relations.split("; ") if plan.about_position else []
        bearing = [fact for fact in facts if any(is_named(word, plan.subject) for word in fact.split())]
        notes.append(" ".join([_when(inquiry, one), memory.narrative, *bearing]))
    return list(dict.fromkeys(notes))


def _outline(inquiry: Inquiry) -> list[str]:
    """Questions about the whole, or about a cause, start from the top."""
    plan, footage = inquiry.plan, inquiry.footage
    is_wide = plan.reach is Reach.WHOLE or plan.about_cause
    if not (inquiry.memories and footage and is_wide and plan.span == footage.span):
        return []
    outline = stored_outline(inquiry.library, footage.video)
    return [shortened(f"Summary: {outline.summary}", inquiry.budget.context_chars // 3)] if outline else []


def _when(inquiry: Inquiry, one: Finding) -> str:
    video = "" if inquiry.footage else f"video {one.footage.video.video_id}, "
    return f"[{video}{format_span(*one.span)}]"
