"""Time in view by `tracks`, on the reel's fixed-camera clips: python benchmarks/time_in_view.py DB

DB holds the ingested reel, and gains the detections that refining makes. Each clip is refined alone,
within its own budget. The truth is model-labelled from contact sheets of a frame a second; for the campus
it is the mean count in twelve frames times the clip's length.
"""

import sys
from dataclasses import replace

import emdb
from emdb.query.memory.tracks import detect_further
from emdb.structure.tracks import build_tracks, seen_in

# Start, end, label, the seconds that such objects are in view added up, and how often one appears.
CLIPS = {
    "people-one-by-one-cctv": (686, 825, "person", 105, 6),
    "two-men-meeting-room": (277, 318, "person", 82, 2),
    "campus-pedestrians-cctv": (56, 135, "person", 461, None),
    "water-bottles": (513, 552, "bottle", 96, 7),
    "cars-from-above": (233, 263, "car", 13, 4),
}


def main(folder: str) -> None:
    db = emdb.open(folder, profile="cpu")
    content_hash, store = db.video("reel").content_hash, db._store
    whole = store.reads.timeline(content_hash)
    ingested = seen_in(store.reads.video_sightings(content_hash, ingested_only=True))
    for name, (start_s, end_s, label, true_s, true_count) in CLIPS.items():
        own = (whole.times_s >= start_s) & (whole.times_s < end_s)
        clip = replace(
            whole, times_s=whole.times_s[own], ends_s=whole.ends_s[own], vectors=whole.vectors[own]
        )
        rough = {time_s: boxes for time_s, boxes in ingested.items() if start_s <= time_s < end_s}
        print(f"{name}: {label} in view for {true_s} s, appearances {true_count or 'not counted'}")
        for stage, seen in (
            ("ingest", rough),
            ("refined", detect_further(db._library, content_hash, clip, rough)),
        ):
            tracks = [track for track in build_tracks(clip, seen, end_s) if track.label == label]
            found_s = sum(track.end_s - track.start_s for track in tracks)
            error = found_s / true_s - 1
            print(f"  {stage:8}{found_s:4.0f} s ({error:+.0%}), {len(tracks)} tracks, {len(seen)} detections")


if __name__ == "__main__":
    main(sys.argv[1])
