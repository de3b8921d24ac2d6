"""Dynamic scene relationships: how objects' counts and relative positions change over an event."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from emdb.config.memory import RELATED_OBJECTS
from emdb.schemas.results import Detection
from emdb.text.timecodes import format_time

Sightings = Mapping[float, Sequence[Detection]]  # by time, ascending
State = TypeVar("State")

_FARTHEST_STEP = 0.35  # of the frame; beyond it, a box is another object


@dataclass
class _Path:
    name: str
    label: str
    boxes: dict[float, Detection] = field(default_factory=dict)


def count_evolution(sightings: Sightings) -> str:
    counts = {time_s: Counter(box.label for box in boxes) for time_s, boxes in sightings.items()}
    lines = []
    for label, _ in sum(counts.values(), Counter()).most_common():
        changes = _changes((time_s, count[label]) for time_s, count in counts.items())
        lines.append(
            f"{label}: " + ", ".join(f"{count} at {format_time(time_s)}" for time_s, count in changes)
        )
    return "; ".join(lines)


def location_evolution(sightings: Sightings) -> str:
    tracks = sorted(track(sightings), key=lambda found: -sum(map(_area, found.boxes.values())))
    lines = []
    for first, second in itertools.combinations(tracks[:RELATED_OBJECTS], 2):
        together = [time_s for time_s in first.boxes if time_s in second.boxes]
        changes = _changes(
            (time_s, relation(first.boxes[time_s], second.boxes[time_s])) for time_s in together
        )
        if changes:
            steps = ", then ".join(
                f"{where} {second.name} at {format_time(time_s)}" for time_s, where in changes
            )
            lines.append(f"{first.name} is {steps}")
    return "; ".join(lines)


def track(sightings: Sightings) -> list[_Path]:
    """Follow each object from frame to frame, pairing the nearest boxes of a label first."""
    tracks: list[_Path] = []
    for time_s, boxes in sightings.items():
        pairs = sorted(
            (math.dist(_centre(box), _centre(next(reversed(known.boxes.values())))), index, place)
            for index, known in enumerate(tracks)
            for place, box in enumerate(boxes)
            if box.label == known.label
        )
        unclaimed = dict(enumerate(boxes))
        for distance, index, place in pairs:
            if distance <= _FARTHEST_STEP and place in unclaimed and time_s not in tracks[index].boxes:
                tracks[index].boxes[time_s] = unclaimed.pop(place)
        for box in unclaimed.values():
            number = 1 + sum(known.label == box.label for known in tracks)
            tracks.append(
                _Path(f"{box.label} {number}" if number > 1 else box.label, box.label, {time_s: box})
            )
    return tracks


def relation(first: Detection, second: Detection) -> str:
    """Where the first lies from the second, as the viewer sees them."""
    (x, y), (other_x, other_y) = _centre(first), _centre(second)
    if second.x0 <= x <= second.x1 and second.y0 <= y <= second.y1:
        return "overlapping"
    if abs(x - other_x) >= abs(y - other_y):
        return "left of" if x < other_x else "right of"
    return "above" if y < other_y else "below"


def _changes(states: Iterable[tuple[float, State]]) -> list[tuple[float, State]]:
    return [next(run) for _, run in itertools.groupby(states, key=lambda timed: timed[1])]


def _centre(box: Detection) -> tuple[float, float]:
    return (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2


def _area(box: Detection) -> float:
    return (box.x1 - box.x0) * (box.y1 - box.y0)
