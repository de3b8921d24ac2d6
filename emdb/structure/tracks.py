"""Follows each object through time, and says where one more detection would help most.

Detections lie seconds apart, too far for the motion models of trackers like ByteTrack. Boxes are paired by
optimal assignment instead, and the embeddings of the keyframes in between say when the view changed.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import pairwise

import numpy as np

from emdb.config import tracks as config
from emdb.schemas.footage import Floats, Pixels, Sighting, Timeline
from emdb.schemas.results import Detection, Track
from emdb.structure.episodes import cuts, split_point
from emdb.structure.views import is_same_camera

Seen = Mapping[float, Sequence[Detection]]  # by the time of each frame that the detector read
ReadFrames = Callable[[Sequence[float]], Iterable[Pixels]]  # the keyframes at these times

_IMPOSSIBLE = 1e6  # the cost of a pair that cannot be one object; the solver refuses infinities


class _WeakDetection(Detection):
    """Too doubtful to make a track by itself."""


@dataclass(frozen=True)
class Followed:
    """A track, with the boxes that it was made from."""

    start_s: float
    end_s: float
    label: str
    views: tuple[tuple[float, Detection], ...]  # by keyframe's time, best first
    is_sure: bool  # False if all its boxes are weak

    @property
    def time_s(self) -> float:
        return self.views[0][0]

    @property
    def box(self) -> Detection:
        return self.views[0][1]

    def between(self, start_s: float, end_s: float) -> Followed | None:
        """Its part of a span, if any. With no view inside, the nearest box stands for one at its start."""
        if self.end_s <= start_s or end_s <= self.start_s:
            return None
        start_s, end_s = max(self.start_s, start_s), min(self.end_s, end_s)
        _, nearest = min(self.views, key=lambda view: abs(view[0] - start_s))
        views = tuple(view for view in self.views if start_s <= view[0] < end_s) or ((start_s, nearest),)
        return replace(self, start_s=start_s, end_s=end_s, views=views)


@dataclass(frozen=True)
class _DetectedFrame:
    """A keyframe whose objects are known."""

    frame: int
    boxes: list[Detection]
    is_copy: bool = False  # the boxes are those of a frame that looks the same


@dataclass
class _OpenTrack:
    """A track being built."""

    boxes: dict[int, Detection]  # by their places among its shot's detected frames

    @property
    def last(self) -> int:
        return next(reversed(self.boxes))


def seen_in(sightings: Iterable[Sighting]) -> dict[float, Sequence[Detection]]:
    """Boxes by time. Runs for custom labels are left out, as they do not show what is absent."""
    return {sighting.time_s: _usable_boxes(sighting) for sighting in sightings if not sighting.labels}


def build_tracks(
    timeline: Timeline, seen: Seen, duration_s: float, read_frames: ReadFrames | None = None
) -> list[Track]:
    return as_tracks(follow_objects(timeline, seen, duration_s, read_frames))


def as_tracks(objects: Iterable[Followed]) -> list[Track]:
    """Those that are sure, in order of their start."""
    spans = sorted((it.start_s, it.end_s, it.label) for it in objects if it.is_sure)
    return [Track(n, label, start_s, end_s) for n, (start_s, end_s, label) in enumerate(spans)]


def follow_objects(
    timeline: Timeline, seen: Seen, duration_s: float, read_frames: ReadFrames | None = None
) -> list[Followed]:
    """In order of their start. A cut ends every track, unless the frames show that the camera stayed."""
    if not seen:
        return []
    if not len(timeline.times_s) or timeline.times_s[-1] < max(seen):
        timeline, read_frames = _blank_timeline(max(duration_s, max(seen) + 1)), None
    edges_s = [*timeline.times_s.tolist(), min(duration_s, float(timeline.ends_s[-1]))]
    objects = []
    for shot, detected_frames in _shots(timeline, seen, _camera_cuts(timeline, read_frames)):
        changes = (
            _change_between(timeline, before.frame, after.frame)
            for before, after in pairwise(detected_frames)
        )
        bounds_s = [edges_s[frame] for frame in (shot.start, *changes, shot.stop)]
        for track in _follow(timeline, detected_frames):
            ranked = sorted(
                track.boxes.items(),
                key=lambda placed: (detected_frames[placed[0]].is_copy, -_clearness(placed[1])),
            )
            objects.append(
                Followed(
                    start_s=bounds_s[min(track.boxes)],
                    end_s=bounds_s[track.last + 1],
                    label=_likeliest_label(track.boxes.values()),
                    views=tuple((edges_s[detected_frames[place].frame], box) for place, box in ranked),
                    is_sure=not all(isinstance(box, _WeakDetection) for box in track.boxes.values()),
                )
            )
    return sorted(objects, key=lambda followed: (followed.start_s, followed.end_s))


def _camera_cuts(timeline: Timeline, read_frames: ReadFrames | None) -> list[int]:
    first, *inner, stop = cuts(timeline)
    if read_frames:
        times_s = timeline.times_s[[frame for cut in inner for frame in (cut - 1, cut)]]
        frames = iter(read_frames(times_s.tolist()))
        inner = [cut for cut in inner if not is_same_camera(next(frames), next(frames))]
    return [first, *inner, stop]


def _clearness(box: Detection) -> float:
    """Large, sure, and not cut off by the frame's edge."""
    return box.score * math.sqrt(_area(box)) / (1 + _edges_touched(box))


def _edges_touched(box: Detection) -> int:
    return sum(margin < config.EDGE_SHARE for margin in (box.x0, box.y0, 1 - box.x1, 1 - box.y1))


def _likeliest_label(boxes: Iterable[Detection]) -> str:
    odds: dict[str, float] = {}
    for box in boxes:
        odds[box.label] = odds.get(box.label, 0.0) + box.score / max(1 - box.score, 0.01)
    return max(odds, key=odds.__getitem__)


def worth_detecting(timeline: Timeline, seen: Seen) -> list[float]:
    """The times at which one more detection would most improve the tracks, best first."""
    edges_s = np.append(timeline.times_s, timeline.ends_s[-1:])
    doubts = [
        (weight * float(edges_s[gap.stop] - edges_s[gap.start]), float(edges_s[frame]))
        for shot, detected_frames in _shots(timeline, seen, cuts(timeline))
        for gap, frame, weight in _gaps(timeline, shot, detected_frames)
        if edges_s[gap.stop] - edges_s[gap.start] >= config.REFINE_GAP_S
    ]
    return [time_s for _, time_s in sorted(doubts, key=lambda doubt: -doubt[0])]


def _gaps(
    timeline: Timeline, shot: range, detected_frames: list[_DetectedFrame]
) -> Iterator[tuple[range, int, float]]:
    """Each doubtful run of keyframes, with the one to read and how likely that is to change a track."""
    if not detected_frames:
        yield shot, shot[len(shot) // 2], 1.0
        return
    for before, after in pairwise([None, *detected_frames, None]):
        unread = _unread(shot, before, after)
        if not unread:
            continue
        gap = range(before.frame if before else shot.start, unread.stop)
        similarity = _similarity(timeline, unread, before, after).max(axis=1)
        if similarity.min() < config.SAME_VIEW_SIMILARITY:  # something came and went unseen
            yield gap, unread[int(similarity.argmin())], 1.0
        elif before and after and (change := _turnover(before, after)):
            yield gap, unread[len(unread) // 2], change


def _turnover(before: _DetectedFrame, after: _DetectedFrame) -> float:
    """From 0 to 1: the share of a label's objects that came or went, for the label with the greatest."""
    old, new = (
        Counter(box.label for box in detected.boxes if not isinstance(box, _WeakDetection))
        for detected in (before, after)
    )
    return max((abs(old[name] - new[name]) / (old | new)[name] for name in old | new), default=0.0)


def _shots(
    timeline: Timeline, seen: Seen, bounds: Sequence[int]
) -> Iterator[tuple[range, list[_DetectedFrame]]]:
    """The keyframes between each two cuts, and those of them whose objects are known."""
    times_s = sorted(seen)
    frames = (np.searchsorted(timeline.times_s, times_s, side="right") - 1).tolist()
    for start, stop in pairwise(bounds):
        places = range(bisect_left(frames, start), bisect_left(frames, stop))
        read = {frames[place]: seen[times_s[place]] for place in places}
        shot, detected_frames = (
            range(start, stop),
            [_DetectedFrame(frame, _distinct(boxes)) for frame, boxes in read.items()],
        )
        yield (
            shot,
            sorted(
                [*detected_frames, *_repeated_views(timeline, shot, detected_frames)],
                key=lambda detected: detected.frame,
            ),
        )


def _repeated_views(
    timeline: Timeline, shot: range, detected_frames: list[_DetectedFrame]
) -> Iterator[_DetectedFrame]:
    """Copies boxes to keyframes that repeat an earlier or later view, as when a room empties again."""
    for place, (before, after) in enumerate(
        pairwise([None, *detected_frames, None]) if detected_frames else ()
    ):
        unread = _unread(shot, before, after)
        nearby = detected_frames[max(0, place - config.TWIN_REACH) : place + config.TWIN_REACH]
        similarity = _similarity(timeline, unread, *nearby)
        is_new = _similarity(timeline, unread, before, after).max(axis=1) < config.SAME_VIEW_SIMILARITY
        for row in np.flatnonzero(is_new & (similarity.max(axis=1) >= config.TWIN_SIMILARITY)):
            yield _DetectedFrame(unread[row], nearby[similarity[row].argmax()].boxes, is_copy=True)


def _unread(shot: range, before: _DetectedFrame | None, after: _DetectedFrame | None) -> range:
    return range(before.frame + 1 if before else shot.start, after.frame if after else shot.stop)


def _similarity(timeline: Timeline, frames: range, *detected_frames: _DetectedFrame | None) -> Floats:
    """Cosines, with a row for each frame and a column for each detected frame."""
    read = timeline.vectors[[detected.frame for detected in detected_frames if detected]]
    return timeline.vectors[frames.start : frames.stop] @ read.T


def _follow(timeline: Timeline, detected_frames: list[_DetectedFrame]) -> list[_OpenTrack]:
    tracks: list[_OpenTrack] = []
    live: list[_OpenTrack] = []
    for place, detected in enumerate(detected_frames):
        live = [track for track in live if _may_be_missed(timeline, detected_frames[track.last : place])]
        unpaired = list(detected.boxes)
        for relabels in (False, True):  # a label changes only where no box keeps it
            free = [track for track in live if track.last < place]
            costs = [
                [_cost(timeline, detected_frames, track, place, box, relabels) for track in free]
                for box in unpaired
            ]
            paired = _pairs(costs)
            for index, column in paired.items():
                free[column].boxes[place] = unpaired[index]
            unpaired = [box for index, box in enumerate(unpaired) if index not in paired]
        begun = [_OpenTrack({place: box}) for box in unpaired]
        tracks += begun
        live += begun
    return tracks


def _may_be_missed(timeline: Timeline, detected_frames: list[_DetectedFrame]) -> bool:
    """Whether the detector may have missed, in the later frames, an object of the first."""
    found, *missed = (detected.frame for detected in detected_frames)
    return not missed or bool(
        timeline.times_s[missed[-1]] - timeline.times_s[missed[0]] <= config.MAX_MISSED_S
        and (timeline.vectors[missed] @ timeline.vectors[found]).min() >= config.SAME_VIEW_SIMILARITY
    )


def _cost(
    timeline: Timeline,
    detected_frames: list[_DetectedFrame],
    track: _OpenTrack,
    place: int,
    box: Detection,
    relabels: bool,
) -> float:
    old = track.boxes[track.last]
    was_missed = track.last < place - 1
    if (old.label != box.label) != relabels or (was_missed and _overlap(old, box) < config.MISSED_OVERLAP):
        return _IMPOSSIBLE
    gap_s = (
        timeline.times_s[detected_frames[place].frame] - timeline.times_s[detected_frames[track.last].frame]
    )
    small, large = sorted(max(math.sqrt(_area(sized)), 1e-6) for sized in (old, box))
    moved = math.hypot(box.x0 + box.x1 - old.x0 - old.x1, box.y0 + box.y1 - old.y0 - old.y1) / 2 / large
    is_crossing_edge = gap_s <= config.CLOSE_GAP_S and _edges_touched(min(old, box, key=_area))
    growth = 1.0 if is_crossing_edge else large / small  # the part in view says nothing of its size
    if moved > config.MAX_SPEED_SIZES_PER_S * gap_s or growth > config.MAX_GROWTH:
        return _IMPOSSIBLE
    if relabels and not (
        config.SURE_LABEL not in (old.label, box.label)
        and growth <= config.RELABEL_GROWTH
        and (gap_s <= config.CLOSE_GAP_S or _overlap(old, box) >= config.SAME_BOX_OVERLAP)
    ):
        return _IMPOSSIBLE
    return moved + math.log(large / small) + was_missed


def _pairs(costs: list[list[float]]) -> dict[int, int]:
    """For each row that can have one, its column in the cheapest pairing."""
    if not costs or not costs[0]:
        return {}
    from scipy.optimize import linear_sum_assignment  # slow to import

    rows, columns = (places.tolist() for places in linear_sum_assignment(costs))
    return {
        row: column for row, column in zip(rows, columns, strict=True) if costs[row][column] < _IMPOSSIBLE
    }


def _change_between(timeline: Timeline, before: int, after: int) -> int:
    """The first keyframe that goes with `after` rather than with `before`."""
    return before + split_point(timeline.vectors[before : after + 1])


def _usable_boxes(sighting: Sighting) -> list[Detection]:
    """A weak box of a person is left out: it is mostly a double, and the embedder cannot check it."""
    name = sighting.model.lower()
    least = max((score for word, score in config.LEAST_SCORES.items() if word in name), default=0.0)
    boxes = (
        box if np.float32(box.score) >= np.float32(least) else _WeakDetection(*astuple(box))  # as stored
        for box in sighting.detections
    )
    return [box for box in boxes if box.label != config.SURE_LABEL or not isinstance(box, _WeakDetection)]


def _distinct(boxes: Iterable[Detection]) -> list[Detection]:
    """One box an object. A person may fill the same box as their chair."""
    kept: list[Detection] = []
    for box in sorted(boxes, key=lambda box: -box.score):
        rivals = (it for it in kept if (it.label == config.SURE_LABEL) == (box.label == config.SURE_LABEL))
        if all(_overlap(rival, box) < config.SAME_BOX_OVERLAP for rival in rivals):
            kept.append(box)
    return kept


def _area(box: Detection) -> float:
    return max(0.0, box.x1 - box.x0) * max(0.0, box.y1 - box.y0)


def _overlap(first: Detection, second: Detection) -> float:
    width = max(0.0, min(first.x1, second.x1) - max(first.x0, second.x0))
    height = max(0.0, min(first.y1, second.y1) - max(first.y0, second.y0))
    shared = width * height
    return shared and shared / (_area(first) + _area(second) - shared)


def _blank_timeline(duration_s: float) -> Timeline:
    """For a video without frames: no cuts, and each change falls halfway between two detections."""
    times_s = np.arange(math.ceil(duration_s), dtype=np.float32)
    no_diffs = np.zeros(0, np.float32)
    return Timeline(times_s, times_s + 1, np.ones((len(times_s), 1), np.float32), no_diffs, no_diffs)
