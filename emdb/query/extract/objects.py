"""Rows from a camera: one for each time that a thing of the table's kind comes into view."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from emdb.config import extract as config
from emdb.query.extract import prompts
from emdb.query.extract.fields import Field, Table, Value
from emdb.query.extract.plan import Attribute, plan_attributes
from emdb.query.extract.replies import NotStored, Replies, digest
from emdb.query.extract.rows import Row, typed
from emdb.query.findings import Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.crops import cached
from emdb.query.memory.tracks import followed_objects, refine_tracks
from emdb.query.options import option_scores
from emdb.query.search.visits import Visit, find_visits
from emdb.schemas.extracted import Extracted
from emdb.schemas.footage import Picture
from emdb.structure.tracks import Followed
from emdb.text.timecodes import format_time

_ROLES = ("answerer", "narrator", "detector", "embedder", "text_embedder")


def seen_rows(
    replies: Replies, table: Table, footage: Footage, subject: str, report: Callable[[float], None]
) -> list[Row] | None:
    """None where the tracks cannot tell. The rows are stored, since finding them again would load models."""
    library, content_hash = replies.library, replies.content_hash
    if "objects" not in footage.video.stages or not footage.video.has_picture:
        return None
    sightings = library.store.reads.video_sightings(content_hash, ingested_only=True)
    models = [library.models.name(role) for role in _ROLES]
    asked = digest(content_hash, repr(table), subject, models, prompts.SEEN_VERSION)
    key, derived = asked + digest(repr(sightings), footage.span), library.store.derived
    stored = derived.extracted([key])
    if not stored and replies.stored_only:  # a stream has grown since
        stored = derived.extracted_last(content_hash, asked)
    if stored:
        listed = json.loads(stored[0].content)
    elif replies.stored_only:
        raise NotStored
    else:
        listed = _find(replies, table, footage, subject, report)
        library.store.derived.save_extracted(
            [Extracted(content_hash, key, *footage.span, json.dumps(listed))]
        )
    return None if listed is None else [Row(Span(*span), tuple(values)) for span, values in listed]


def _find(
    replies: Replies, table: Table, footage: Footage, subject: str, report: Callable[[float], None]
) -> list[tuple[Span, list[Value]]] | None:
    library = replies.library
    if find_visits(library, footage, subject, footage.span) is None:
        return None
    refine_tracks(library, replies.content_hash)
    visits = find_visits(library, footage, subject, footage.span) or []
    attributes = plan_attributes(replies, table, subject) if visits else []
    paths = {(it.time_s, it.box.x0, it.box.y0): it for it in followed_objects(library, footage)}
    rows = []
    for visit in visits:
        report(visit.span.start_s)
        path = paths.get((visit.time_s, visit.box.x0, visit.box.y0))
        pairs = zip(table.fields, attributes, strict=True)
        rows.append((visit.span, [_value(library, *pair, visit, path) for pair in pairs]))
    return rows


def _value(
    library: Library, field: Field, attribute: Attribute, visit: Visit, path: Followed | None
) -> Value:
    def clock(time_s: float) -> str | int | float:
        return {"number": time_s, "integer": round(time_s)}.get(field.type, format_time(time_s))

    known = {
        "kind": visit.label,
        "arrival": clock(visit.span.start_s),
        "departure": clock(visit.span.end_s),
        "duration": clock(visit.span.length_s),
        "direction": path and _direction(path),
    }
    value = typed(field, known.get(attribute.kind))
    if attribute.kind == "look" or (attribute.kind == "kind" and value is None and field.is_judged):
        return typed(field, _look(library, field, attribute.question, visit.crop))
    return value


def _direction(path: Followed) -> str | None:
    """Across the picture. None for a thing that stays or wanders, as a track does that jumps to another."""
    boxes = (box for _, box in sorted(path.views, key=lambda view: view[0]))
    centres = [((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2) for box in boxes]
    travelled = sum(math.dist(*step) for step in pairwise(centres))
    across, down = (last - first for first, last in zip(centres[0], centres[-1], strict=True))
    if math.hypot(across, down) < max(config.LEAST_MOVE, config.STRAIGHT_SHARE * travelled):
        return None
    moves = {"right": across, "left": -across, "down": down, "up": -down}
    return max(moves, key=moves.__getitem__)


def _look(library: Library, field: Field, question: str, crop: Picture) -> str:
    """The vision model's word on the thing's best view."""
    options = ("Yes", "No") if field.type == "boolean" else field.choices

    def ask(_: Sequence[Picture]) -> list[bytes]:
        narrator = library.models.narrator
        if options:
            orders = library.models.budget("narrator").option_orders
            return [options[option_scores(narrator, [crop], question, options, orders).argmax()].encode()]
        [reply] = narrator.generate([prompts.about_crop(crop, question)], config.LOOK_TOKENS)
        # A small vision model makes up the figures on a plate or a sign.
        is_invented = field.type == "string" and any(map(str.isdigit, reply))
        return [b"" if is_invented else reply.strip().rstrip(".").lower().encode(errors="replace")]

    key = digest(library.models.name("narrator"), question, options, field.type, prompts.SEEN_VERSION)
    return cached(library, key, [crop], ask)[0].decode()
