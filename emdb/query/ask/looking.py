"""`look`: frames for a model that sees, and the vision model's word on them for one that does not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emdb.config import ask as config
from emdb.config.search import HIT_MARGIN, SAME_SCENE_SIMILARITY
from emdb.query.ask import prompts
from emdb.query.ask.citations import has_own_address
from emdb.query.ask.context import QueryContext
from emdb.query.findings import Finding
from emdb.query.memory.builder import Excerpt
from emdb.query.memory.prompts import labelled
from emdb.query.odds import softmax
from emdb.query.options import option_scores
from emdb.query.search.frames import distinct, frames_of
from emdb.query.search.pages import has_writing
from emdb.schemas.footage import Picture
from emdb.text.words import is_figure, missing_words, words_of


def frames_to_see(moments: Sequence[Finding], count: int) -> list[Finding]:
    """One finding for each frame: the best moment's frames, and the best frames of its close rivals."""
    if not moments or not moments[0].footage.video.has_picture:
        return []
    best = moments[0]
    rivals = [
        moment
        for moment in moments[1:]
        if moment.footage is best.footage
        and moment.rank >= best.rank - HIT_MARGIN
        and best.footage.likeness(moment.peak, best.peak) >= SAME_SCENE_SIMILARITY
    ][: count // 3]
    owners = {best.peak: best} | {moment.peak: moment for moment in rivals}
    owners |= dict.fromkeys(frames_of(best.footage, best.span, count - len(owners)), best)
    chosen = sorted(distinct(best.footage, owners)[:count])
    return [
        replace(owners[frame], source="visual", text="", time_s=best.footage.time_of(frame))
        for frame in chosen
    ]


def pictures_of(context: QueryContext, frames: Sequence[Finding]) -> list[Picture]:
    pictures = [
        picture for frame in frames for picture in context.library.pictures(frame.footage, [frame.peak])
    ]
    context.looked_at.update((picture.content_hash, picture.time_s) for picture in pictures)
    return pictures


def look(context: QueryContext, frames: Sequence[Finding], question: str) -> list[Finding]:
    """What the answerer gets of some frames. If it cannot see: replies to the question, and a narrative."""
    if not frames or context.library.models.answerer.sees_pictures:
        return list(frames)
    if context.question.options:
        return [_chosen(context, frames), *_narrated(context, frames)]
    replies = replies_about(context, pictures_of(context, frames), question) if question else []
    answered = [
        replace(frame, source="reply", text=reply)
        for frame, reply in zip(frames, replies, strict=False)
        if not _misreads(frame, reply)
    ]
    return [*answered, *_narrated(context, frames)]


def replies_about(context: QueryContext, pictures: Sequence[Picture], question: str) -> list[str]:
    asked = [prompts.about_frames([picture], question) for picture in pictures]
    replies = context.library.models.narrator.generate(asked, config.LOOK_TOKENS)
    context.note("look", f"{question} {' | '.join(replies)}")
    return replies


def _misreads(frame: Finding, reply: str) -> bool:
    """Asked about a page, a small vision model gives figures and addresses that are not on it."""
    figures = filter(is_figure, words_of(reply))
    written = " ".join(screen.text for screen in frame.footage.words_in(frame.span, "text"))
    return has_writing(frame) and bool(missing_words(figures, written) or has_own_address(reply, written))


def _chosen(context: QueryContext, frames: Sequence[Finding]) -> Finding:
    """The option that the frames show. The embedder checks the vision model, since the two err apart."""
    library, question, footage = context.library, context.question, frames[0].footage
    shown = [*labelled(pictures_of(context, frames)), "\n\n"]
    orders = library.models.budget("narrator").option_orders
    scores = option_scores(
        library.models.narrator, shown, f"Question: {question.text}", question.options, orders
    )
    peaks = [frame.peak for frame in frames]
    matches = np.array([library.match(footage, option)[peaks].max() for option in question.options])
    odds = scores + config.MATCH_WEIGHT * matches
    chances = softmax(odds)
    best = int(chances.argmax())
    context.note("look", f"{question.options[best]}, with a chance of {chances[best]:.2f}")
    text = f"{question.text} {question.options[best]}"
    return replace(frames[0], source="reply", text=text, option_odds=tuple(odds.tolist()))


def _narrated(context: QueryContext, frames: Sequence[Finding]) -> list[Finding]:
    """The memory of these very frames, which costs little once they are encoded, and is kept."""
    first = frames[0]
    if not context.memories or has_writing(first):  # a page's caption says only that it is one
        return []
    times_s = tuple(
        picture.time_s
        for picture in pictures_of(context, [frame for frame in frames if frame.span == first.span])
    )
    [memory] = context.memories.memories([Excerpt(first.footage.video.content_hash, first.span, times_s)])
    return [replace(first, source="memory", text=memory.narrative)] if memory.narrative else []
