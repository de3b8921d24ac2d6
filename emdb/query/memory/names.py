"""The embedder's second opinion on what each track is. DETR calls a rabbit a sheep."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

from emdb.config import names as config
from emdb.config.media import JPEG_SIDE_PX
from emdb.config.tracks import SURE_LABEL
from emdb.media.pictures.images import fit
from emdb.query.library import Library
from emdb.query.memory.crops import cached, crop_vectors, crops, match
from emdb.schemas.footage import Picture
from emdb.schemas.results import Video
from emdb.structure.tracks import Followed


def detector_labels(library: Library) -> list[str]:
    return [label for label in library.models.detector.labels if label != config.UNUSED_LABEL]


def known_names(library: Library) -> list[str]:
    """All that a track can be called."""
    further = () if library.models.open_vocabulary else config.FURTHER_NAMES
    return list(dict.fromkeys([*detector_labels(library), *further]))


def named(library: Library, video: Video, objects: Sequence[Followed]) -> list[Followed]:
    """Each under its best name. One that the detector doubted stays only if the embedder can name it.

    One that turns out to be a person is dropped: it is a stray box on someone who has a track already.
    """
    asked = [] if library.models.open_vocabulary else [it for it in objects if _can_be_named(it, video)]
    names: dict[Followed, str] = {}
    for label in dict.fromkeys(followed.label for followed in asked):
        alike = [followed for followed in asked if followed.label == label]
        pictures = crops(library, video.content_hash, [(it.time_s, it.box) for it in alike])
        names |= zip(alike, _names(library, pictures, label), strict=True)
    return [
        replace(followed, label=names.get(followed) or followed.label, is_sure=True)
        for followed in objects
        if (followed.is_sure or names.get(followed)) and names.get(followed) != SURE_LABEL
    ]


def _can_be_named(followed: Followed, video: Video) -> bool:
    box, (width, height) = followed.box, fit(video.width, video.height, JPEG_SIDE_PX)
    side_px = min((box.x1 - box.x0) * width, (box.y1 - box.y0) * height)
    return followed.label != SURE_LABEL and side_px >= config.LEAST_SIDE_PX


def _names(library: Library, pictures: Sequence[Picture], label: str) -> list[str]:
    """The label where it fits a crop best, another name where that fits far better, or else nothing."""
    names = list(dict.fromkeys([label, *known_names(library)]))

    def choose(missing: Sequence[Picture]) -> list[bytes]:
        return [
            names[odds.argmax()].encode()
            if odds.argmax() == 0 or odds.max() - odds[0] > config.RENAME_MARGIN
            else b""
            for odds in match(library, crop_vectors(library, missing), [f"a {name}" for name in names])
        ]

    key = json.dumps([library.models.name("embedder"), names, config.CAPTION, config.RENAME_MARGIN])
    return [name.decode() for name in cached(library, key, pictures, choose)]
