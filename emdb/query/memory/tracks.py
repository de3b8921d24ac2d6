"""Sharpens a video's tracks by running the detector where they are in doubt."""

from __future__ import annotations

import math

from emdb.config import tracks as config
from emdb.query.library import Library
from emdb.query.memory.objects import sight
from emdb.schemas.footage import Sighting, Timeline
from emdb.schemas.results import Track
from emdb.structure.tracks import Seen, build_tracks, seen_in, worth_detecting


def refine_tracks(library: Library, content_hash: str) -> list[Track]:
    """Detect further keyframes within a budget, then store and return the tracks.

    The choice of frames starts from ingest's detections alone. So a later call makes the same choices,
    finds each one stored, and runs no model, whatever questions have added meanwhile.
    """
    store, footage = library.store, library.footage(content_hash)
    seen: Seen = seen_in(store.reads.video_sightings(content_hash, ingested_only=True))
    if library.models.name("detector"):
        seen = detect_further(library, content_hash, footage.timeline, seen)
    seen = {**seen, **seen_in(store.reads.video_sightings(content_hash))}
    tracks = build_tracks(footage.timeline, seen, footage.video.duration_s)
    store.derived.save_tracks(content_hash, tracks)
    return tracks


def detect_further(library: Library, content_hash: str, timeline: Timeline, seen: Seen) -> Seen:
    """`seen`, and what is in the keyframes that leave most doubt."""
    seen, model = dict(seen), library.models.name("detector")
    budget = round(float(timeline.ends_s[-1] - timeline.times_s[0]) / config.REFINE_EVERY_S)
    while budget and (doubtful_s := worth_detecting(timeline, seen)):
        chosen_s = doubtful_s[: math.ceil(budget * config.REFINE_ROUND_SHARE)]
        for first in range(0, len(chosen_s), config.REFINE_BATCH):
            found = sight(library, content_hash, sorted(chosen_s[first : first + config.REFINE_BATCH]))
            seen |= seen_in(Sighting(time_s, model, (), tuple(boxes)) for time_s, boxes in found.items())
        budget -= len(chosen_s)
    return seen
