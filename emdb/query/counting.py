"""Counts the things that a question asks about, from detections."""

from __future__ import annotations

import itertools
import re
import statistics
from collections import Counter
from collections.abc import Sequence

from emdb.config.ask import COUNT_FRAMES, COUNT_FRAMES_AT_ONCE
from emdb.query.events import Event
from emdb.query.footage import spread
from emdb.query.library import Library
from emdb.query.neighbours import take
from emdb.query.objects import sight
from emdb.query.phrasing import counted_thing, singular
from emdb.query.plan import Plan

_OVER_TIME = re.compile(
    r"\b(?:in all|altogether|total|throughout|different|pass(?:es)?|enter|one (?:after|by)|in turn)\b", re.I
)
_PEOPLE = {"man", "woman", "child", "kid", "boy", "girl", "player", "pedestrian", "student", "guest"}


def count_things(library: Library, plan: Plan, event: Event) -> tuple[str, int] | None:
    """A label and its count; None where the detector knows no such thing, or sees none."""
    thing = counted_thing(plan.text)
    footage = event.footage
    over_time = bool(_OVER_TIME.search(plan.text) and event.subject)
    allowed = footage.frames_in(plan.start_s, plan.end_s)
    frames = [frame for frame in take(event) if frame in allowed] if over_time else event.frames
    times_s = footage.times_of(spread(frames, COUNT_FRAMES if over_time else COUNT_FRAMES_AT_ONCE))
    labels = (singular(thing),) if library.models.open_vocabulary and thing else ()
    sightings = sight(library, footage.video.content_hash, times_s, labels)
    names = {singular(word) for word in thing.split()} | {singular(thing)}
    names |= {"person"} if names & _PEOPLE else set()
    seen = [Counter(box.label for box in boxes if box.label in names) for boxes in sightings.values()]
    if not any(seen):
        return None
    label = sum(seen, Counter()).most_common(1)[0][0]
    counts = [count[label] for count in seen]
    return label, arrivals(counts) if over_time else statistics.median_high(filter(None, counts))


def arrivals(counts: Sequence[int]) -> int:
    """How many came into view, given how many were in view at each time."""
    return sum(max(after - before, 0) for before, after in itertools.pairwise([0, *counts]))
