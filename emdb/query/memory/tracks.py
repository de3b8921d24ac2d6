"""Sharpens a video's tracks by running the detector where they are in doubt."""

from __future__ import annotations

import math
from functools import partial

from emdb.config import tracks as config
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.crops import stored_frames
from emdb.query.memory.names import named
from emdb.query.memory.objects import sight
from emdb.schemas.footage import Sighting, Timeline
from emdb.schemas.results import Track
from emdb.structure.tracks import Followed, Seen, as_tracks, follow_objects, seen_in, worth_detecting


def refine_tracks(library: Library, content_hash: str) -> list[Track]:
    """Detect further keyframes within a budget, then name, store and return the tracks.

    The choice of frames starts from ingest's detections alone. So a later call makes the same choices,
    finds each one stored, and runs no model, whatever questions have added meanwhile.
    """
    store, footage = library.store, library.footage(content_hash)
    seen: Seen = seen_in(store.reads.video_sightings(content_hash, ingested_only=True))
    has_detector = bool(library.models.name("detector"))
    if has_detector:
        seen = detect_further(library, content_hash, footage.timeline, seen)
    objects = followed_objects(library, footage, seen)
    tracks = as_tracks(named(library, footage.video, objects) if has_detector else objects)
    store.derived.save_tracks(content_hash, tracks)
    return tracks


def followed_objects(library: Library, footage: Footage, unstored: Seen | None = None) -> list[Followed]:
    """From every stored detection, under the detector's labels. A read-only database leaves some unstored."""
    video = footage.video
    seen = {**(unstored or {}), **seen_in(library.store.reads.video_sightings(video.content_hash))}
    read_frames = partial(stored_frames, library, video.content_hash)
    return follow_objects(footage.timeline, seen, video.duration_s, read_frames)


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
