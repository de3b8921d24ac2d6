"""The objects in stored frames: those ingest found, and the rest detected now and stored."""

from __future__ import annotations

from collections.abc import Sequence

from emdb.config.memory import DETECTION_SCORE
from emdb.media.pictures.images import decode_jpeg
from emdb.query.library import Library
from emdb.schemas.footage import Sighting
from emdb.schemas.results import Detection
from emdb.text.stems import is_noun
from emdb.text.words import words_of

_PEOPLE = {
    "man",
    "woman",
    "child",
    "kid",
    "boy",
    "girl",
    "baby",
    "lady",
    "player",
    "pedestrian",
    "student",
    "guest",
}


def sight(library: Library, content_hash: str, times_s: Sequence[float]) -> dict[float, list[Detection]]:
    """Confident detections by time."""
    store, models = library.store, library.models
    model = models.name("detector")
    if not model:
        return {}
    stored = store.reads.sightings(content_hash, times_s)
    known = {
        sighting.time_s: sighting for sighting in stored if (sighting.model, sighting.labels) == (model, ())
    }
    if missing := [time_s for time_s in times_s if time_s not in known]:
        images = [decode_jpeg(picture.jpeg) for picture in store.reads.pictures(content_hash, missing)]
        found = zip(missing, models.detector.detect(images), strict=True)
        fresh = {time_s: Sighting(time_s, model, (), tuple(boxes)) for time_s, boxes in found}
        store.derived.save_sightings(content_hash, fresh.values())
        known |= fresh
    # An open-vocabulary detector scores on a lower scale, and has applied its own threshold.
    least = 0.0 if models.open_vocabulary else DETECTION_SCORE
    return {time_s: [box for box in known[time_s].detections if box.score >= least] for time_s in times_s}


def confirmed(
    library: Library, content_hash: str, times_s: Sequence[float], narrative: str
) -> dict[float, list[Detection]]:
    """The objects that the narrative names too. Alone, a detector that knows no rabbits sees a sheep."""
    models = library.models
    if not models.name("detector") or not any(is_named(label, narrative) for label in models.detector.labels):
        return {}
    return {
        time_s: [box for box in boxes if is_named(box.label, narrative)]
        for time_s, boxes in sight(library, content_hash, times_s).items()
    }


def is_named(label: str, text: str) -> bool:
    names = _PEOPLE | {label} if label == "person" else {label.rpartition(" ")[2]}
    return any(is_noun(word, name) for word in words_of(text) for name in names)
