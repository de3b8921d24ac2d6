"""Keeps what shows only between two seconds: a cutaway, a flash, a slide that is flicked past."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from emdb.config import ingest as config
from emdb.ingest.stages.gate import Sample, Thumbnail, gate
from emdb.schemas.footage import Floats, Frame

_LEVELS = 4  # of each of red, green and blue, when colours are counted


def gate_with_glimpses(frames: Iterable[Frame]) -> Iterator[Sample]:
    """Takes two frames a second. Gives each whole second as the gate does, and the glimpses between them."""
    halves: list[Frame] = []

    def seconds() -> Iterator[Frame]:
        for frame in frames:
            if frame.time_s % 1:
                halves.append(frame)
            else:
                yield frame

    before = earlier = None
    for sample in gate(seconds()):
        half = _as_sample(halves.pop(), before) if halves and before else None
        if half and before and _is_glimpse(half.thumbnail, before.thumbnail, sample.thumbnail, earlier):
            yield half
            sample = replace(sample, keyframe=True)  # or the glimpse would stand for this second too
        yield sample
        before, earlier = sample, half and half.thumbnail
    if halves and before:  # the last half second has nothing after it
        half = _as_sample(halves.pop(), before)
        if _is_another_shot(half.thumbnail, before.thumbnail):
            yield half


def _as_sample(frame: Frame, before: Sample) -> Sample:
    thumbnail = before.thumbnail if frame.pixels is before.pixels else Thumbnail.of(frame.pixels)
    return Sample(frame.time_s, frame.pixels, thumbnail, False, True, True, frame.larger)


def _is_glimpse(half: Thumbnail, before: Thumbnail, after: Thumbnail, earlier: Thumbnail | None) -> bool:
    """Movement and dissolves lie between their two seconds, where a glimpse lies off to one side."""
    if earlier and not half.differs(earlier):  # it blinks, and was judged a second ago
        return False
    distance, moved = min(map(half.distance, (before, after))), min(map(half.moved, (before, after)))
    return (
        distance > max(config.SMALL_CHANGE_RMS, config.GLIMPSE_FACTOR * before.distance(after))
        or moved > max(config.GLIMPSE_PIXELS, config.GLIMPSE_PIXELS_FACTOR * before.moved(after))
        or (
            config.GLIMPSE_FACTOR * distance > before.distance(after)
            and _is_another_shot(half, before)
            and _is_another_shot(half, after)
        )
    )


def _is_another_shot(first: Thumbnail, second: Thumbnail) -> bool:
    """A quick pan changes the layout too, but keeps the colours."""
    if first.distance(second) <= config.NEW_VIEW_RMS:
        return False
    return bool(np.abs(_colours(first) - _colours(second)).sum() / 2 > config.GLIMPSE_COLOUR_SHARE)


def _colours(thumbnail: Thumbnail) -> Floats:
    """The share of the picture that each has."""
    colours = (thumbnail.fine.reshape(-1, 3) // (256 // _LEVELS)) @ _LEVELS ** np.arange(3)
    return (np.bincount(colours, minlength=_LEVELS**3) / len(colours)).astype(np.float32)
