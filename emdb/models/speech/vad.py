"""Silero VAD: where in a sound someone speaks. faster-whisper brings its weights."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from faster_whisper.vad import get_vad_model

from emdb.config import speech as config
from emdb.config.media import SPEECH_RATE_HZ
from emdb.schemas.footage import Floats

Span = tuple[float, float]

STEP_SAMPLES = 512
STEP_S = STEP_SAMPLES / SPEECH_RATE_HZ


class Vad:
    def chances(self, samples: Floats) -> Floats:
        """The chance of speech in each step."""
        return _chances(samples.astype(np.float32, copy=False).tobytes())


@lru_cache(config.VAD_KEPT_MIXES)
def _chances(sound: bytes) -> Floats:
    samples = np.frombuffer(sound, np.float32)
    return get_vad_model()(np.pad(samples, (0, STEP_SAMPLES - len(samples) % STEP_SAMPLES))).ravel()


def voiced_spans(chances: Floats) -> list[Span]:
    """Spans of speech, about a phrase each. Long unbroken speech is cut into adjacent spans."""
    edges = np.flatnonzero(np.diff(chances >= config.VAD_END_THRESHOLD, prepend=False, append=False))
    runs: list[list[int]] = []
    for first, stop in edges.reshape(-1, 2).tolist():
        if runs and (first - runs[-1][1]) * STEP_S < config.VAD_MIN_SILENCE_S:
            runs[-1][1] = stop
        else:
            runs.append([first, stop])
    runs = [
        [first, stop]
        for first, stop in runs
        if (stop - first) * STEP_S >= config.VAD_MIN_SPEECH_S
        and chances[first:stop].max() >= config.VAD_THRESHOLD
    ]
    pad = round(config.VAD_PAD_S / STEP_S)
    spans: list[Span] = []
    for place, (first, stop) in enumerate(runs):
        earliest = (runs[place - 1][1] + first) // 2 if place else 0
        latest = (stop + runs[place + 1][0]) // 2 if place + 1 < len(runs) else len(chances)
        spans += _phrases(chances, max(first - pad, earliest), min(stop + pad, latest))
    return spans


def length_s(spans: list[Span]) -> float:
    return sum(end_s - start_s for start_s, end_s in spans)


def _phrases(chances: Floats, first: int, stop: int) -> Iterator[Span]:
    longest = round(config.MAX_PHRASE_S / STEP_S)
    margin = longest // 4
    while stop - first > longest:
        cut = first + margin + int(chances[first + margin : min(first + longest, stop - margin)].argmin())
        yield first * STEP_S, cut * STEP_S
        first = cut
    yield first * STEP_S, stop * STEP_S
