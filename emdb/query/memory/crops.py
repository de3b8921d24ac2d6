"""Boxes cut out of stored frames, and what the embedder makes of them, which is stored."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from emdb.config import names as config
from emdb.config.ingest import BATCH_FRAMES
from emdb.media.pictures.images import decode_jpeg, encode_jpeg
from emdb.query.library import Library
from emdb.schemas.footage import Box, Floats, Picture, Pixels
from emdb.schemas.results import Detection

View = tuple[float, Detection]  # a time, and a box in the keyframe that is on show then


def stored_frames(library: Library, content_hash: str, times_s: Sequence[float]) -> Iterator[Pixels]:
    for first in range(0, len(times_s), BATCH_FRAMES):
        for picture in library.store.reads.pictures(content_hash, times_s[first : first + BATCH_FRAMES]):
            yield decode_jpeg(picture.jpeg)


def crops(library: Library, content_hash: str, views: Sequence[View]) -> list[Picture]:
    footage = library.footage(content_hash)
    frames = stored_frames(
        library, content_hash, [footage.time_of(footage.frame_at(at_s)) for at_s, _ in views]
    )
    return [
        Picture(content_hash, time_s, encode_jpeg(_around(box, frame).crop(frame)))
        for (time_s, box), frame in zip(views, frames, strict=True)
    ]


def crop_vectors(library: Library, pictures: Sequence[Picture]) -> Floats:
    def embed(missing: Sequence[Picture]) -> list[bytes]:
        vectors = library.models.embedder.embed_images([decode_jpeg(picture.jpeg) for picture in missing])
        return [vector.astype(np.float16).tobytes() for vector in vectors]

    stored = cached(library, library.models.name("embedder"), pictures, embed)
    return np.array([np.frombuffer(vector, np.float16) for vector in stored], np.float32)


def match(library: Library, vectors: Floats, things: Sequence[str]) -> Floats:
    """The log-odds that a crop shows a thing, with a row a crop and a column a thing."""
    texts = np.array([library.text_vector(config.CAPTION.format(thing)) for thing in things])
    return library.logits(vectors @ texts.T)


def cached(
    library: Library, key: str, pictures: Sequence[Picture], work: Callable[[Sequence[Picture]], list[bytes]]
) -> list[bytes]:
    """What `work` gives for each picture. It is stored a batch at a time, under a key that names the work."""
    derived = library.store.derived
    known = derived.load_features(key, pictures) if pictures else {}
    missing = [picture for picture in dict.fromkeys(pictures) if picture not in known]
    for first in range(0, len(missing), BATCH_FRAMES):
        batch = missing[first : first + BATCH_FRAMES]
        fresh = dict(zip(batch, work(batch), strict=True))
        derived.save_features(key, fresh)
        known |= fresh
    return [known[picture] for picture in pictures]


def _around(box: Detection, frame: Pixels) -> Box:
    """With a margin, and never empty."""
    height, width = frame.shape[:2]
    across, down = (config.CROP_MARGIN * side for side in (box.x1 - box.x0, box.y1 - box.y0))
    left = min(max(int((box.x0 - across) * width), 0), width - 1)
    top = min(max(int((box.y0 - down) * height), 0), height - 1)
    right, bottom = math.ceil((box.x1 + across) * width), math.ceil((box.y1 + down) * height)
    return Box(left, top, max(right, left + 1), max(bottom, top + 1))
