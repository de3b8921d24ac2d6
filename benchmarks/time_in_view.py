"""Visits on the reel's fixed-camera clips: python benchmarks/time_in_view.py DB

DB holds the reel, ingested with the objects stage. It gains what `remember` would detect in these clips, so
only a first run gives the rows for ingest. The truth is model-labelled from contact sheets of a frame a
second; for the campus it is the mean count in twelve frames times the clip's length.
"""

import sys
from dataclasses import replace

import emdb
from emdb.query.findings import Span
from emdb.query.memory.tracks import detect_further
from emdb.query.search.visits import find_visits
from emdb.structure.tracks import seen_in

# Span, subject, the seconds that such objects are in view added up, and how often one appears.
CLIPS = {
    "people-one-by-one-cctv": (Span(686, 825), "people", 105, 6),
    "two-men-meeting-room": (Span(277, 318), "people", 82, 2),
    "campus-pedestrians-cctv": (Span(56, 135), "people", 461, None),
    "water-bottles": (Span(513, 552), "bottles", 96, 7),
    "cars-from-above": (Span(233, 263), "cars", 13, 4),
}


def main(folder: str) -> None:
    db = emdb.open(folder, profile="cpu")
    library, content_hash = db._library, db.video("reel").content_hash
    footage = library.footage(content_hash)
    whole = footage.timeline
    ingested = seen_in(library.store.reads.video_sightings(content_hash, ingested_only=True))
    for name, (span, subject, true_s, true_count) in CLIPS.items():
        print(f"{name}: {subject} in view for {true_s} s, appearances {true_count or 'not counted'}")
        own = (whole.times_s >= span.start_s) & (whole.times_s < span.end_s)
        clip = replace(
            whole, times_s=whole.times_s[own], ends_s=whole.ends_s[own], vectors=whole.vectors[own]
        )
        seen = {time_s: boxes for time_s, boxes in ingested.items() if span.start_s <= time_s < span.end_s}
        for stage in ("ingest", "refined"):
            detections = len(
                detect_further(library, content_hash, clip, seen) if stage == "refined" else seen
            )
            visits = find_visits(library, footage, subject, span) or []
            found_s = sum(visit.span.length_s for visit in visits)
            error = found_s / true_s - 1
            print(
                f"  {stage:8}{found_s:4.0f} s ({error:+.0%}), {len(visits)} visits, {detections} detections"
            )


if __name__ == "__main__":
    main(sys.argv[1])
