"""The first evidence on a fixed camera, where the tracks tell how many came, when, and how they looked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from emdb.config import ask as config
from emdb.query.ask import fetch, prompts
from emdb.query.ask.context import Notes, QueryContext
from emdb.query.ask.looking import replies_about
from emdb.query.ask.plan import Plan
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.memory import timeline
from emdb.query.options import chance_of_yes
from emdb.query.search.visits import Visit, find_visits
from emdb.text.timecodes import format_span


def count(context: QueryContext, plan: Plan) -> Iterator[Notes]:
    if not (footage := context.footage) or "objects" not in footage.video.stages or context.question.options:
        return
    span = context.scope.span.within(footage.span)
    # Where people talk, a question that names a person is more likely about what they said.
    if not _is_fixed(footage, span) or (plan.kind != "visual" and footage.words_in(span, "speech")):
        return
    if not (
        visits := _as_described(context, find_visits(context.library, footage, plan.subject, span), plan)
    ):
        return
    moments = [Finding(footage, visit.span, visit.time_s) for visit in visits[: config.MAX_OCCURRENCES]]
    context.on_found(moments)
    context.note("retrieve", f"tracks: {len(visits)}")
    told = ", ".join(
        f"{timeline.quoted(visit.label)} at {format_span(*visit.span)}"
        for visit in visits[: config.OCCURRENCES_TOLD]
    )
    more = ", and more" * (len(visits) > config.OCCURRENCES_TOLD)
    remarks = [f"{len(visits)} in all came into view, counting anyone who returns anew: {told}{more}."]
    entries = fetch.first_frames(context, moments)
    if plan.kind == "visual" and not entries:
        looked = sorted(visits, key=lambda visit: -visit.span.length_s)[: context.budget.frames]
        context.looked_at.update((footage.video.content_hash, visit.time_s) for visit in looked)
        replies = replies_about(
            context, [visit.crop for visit in looked], plan.question or context.question.text
        )
        entries = [
            Finding(footage, visit.span, visit.time_s, "reply", reply)
            for visit, reply in zip(looked, replies, strict=True)
            if reply
        ]
    yield Notes(entries, remarks, moments, config.SURE_SUPPORT if plan.kind == "occurrences" else None)


def _is_fixed(footage: Footage, span: Span) -> bool:
    vectors = footage.timeline.vectors[footage.frames_in(*span)]
    usual = vectors.mean(axis=0)
    return bool(np.quantile(vectors @ usual / np.linalg.norm(usual), 0.1) >= config.FIXED_VIEW_SIMILARITY)


def _as_described(context: QueryContext, visits: Sequence[Visit] | None, plan: Plan) -> list[Visit]:
    """Where the subject is the thing to count, the vision model checks what the embedder could not."""
    if not visits or plan.kind != "occurrences" or not visits[0].needs_look:
        return list(visits or ())
    if len(visits) > config.OCCURRENCE_CHECKS * context.budget.frames:
        return []
    narrator = context.library.models.narrator
    return [
        visit
        for visit in visits
        if chance_of_yes(narrator, prompts.is_shown([visit.crop], plan.subject)) >= 0.5
    ]
