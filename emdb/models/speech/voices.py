"""Finds the speech in multi-track, multi-channel sound, as one mono signal for each track with speech."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from emdb.config import speech as config
from emdb.models.speech.vad import STEP_S, STEP_SAMPLES, Span, voiced_spans
from emdb.schemas.footage import Floats


@dataclass(frozen=True)
class Voice:
    samples: Floats
    spans: list[Span]


def find_voices(tracks: Sequence[Floats], chances_of: Callable[[Floats], Floats]) -> list[Voice]:
    """Each track is samples x channels. Speech that an earlier track also has is left out."""
    voices: list[Voice] = []
    for track in tracks:
        if voice := _clearest(_mixes(track), chances_of):
            own = [
                span for span in voice.spans if not any(_duplicates(voice, other, span) for other in voices)
            ]
            voices += [Voice(voice.samples, own)] if own else []
    return voices


def _mixes(track: Floats) -> list[Floats]:
    """Candidate mono mixes, the sum of all channels first. Correlated channels are merged."""
    products = (track.T @ track).astype(np.float64)
    levels = np.sqrt(np.diag(products))
    groups: dict[int, Floats] = {}  # by its first channel
    for channel in np.flatnonzero(levels > config.SILENT_LEVEL * np.sqrt(len(track))).tolist():
        likeness = {first: products[first, channel] / (levels[first] * levels[channel]) for first in groups}
        like = next((first for first in groups if abs(likeness[first]) >= config.SAME_CHANNEL), None)
        if like is None:
            groups[channel] = track[:, channel].copy()
        else:  # in opposite phase, a plain sum would cancel
            groups[like] += track[:, channel] if likeness[like] > 0 else -track[:, channel]
    mixes = list(groups.values())
    if len(mixes) > 1:
        mixes = [np.sum(mixes, axis=0), *mixes, *([mixes[0] - mixes[1]] if len(mixes) == 2 else [])]
    return [mix * np.float32(min(config.PEAK / (np.abs(mix).max() or 1), config.MAX_GAIN)) for mix in mixes]


def _clearest(mixes: list[Floats], chances_of: Callable[[Floats], Floats]) -> Voice | None:
    """Takes each phrase from the mix in which speech is likeliest."""
    if not mixes:
        return None
    chances = np.stack([chances_of(mix) for mix in mixes])
    samples, spans = mixes[0], []
    for span in voiced_spans(chances.max(axis=0)):
        first, stop = (round(edge_s / STEP_S) for edge_s in span)
        means = chances[:, first:stop].mean(axis=1)
        best = int(means.argmax()) if means.max() > means[0] + config.CLEARER_BY else 0
        within = slice(first * STEP_SAMPLES, stop * STEP_SAMPLES)
        samples[within] = mixes[best][within]
        if chances[best, first:stop].max() >= config.VAD_THRESHOLD:
            spans.append(span)
    return Voice(samples, spans)


def _duplicates(voice: Voice, other: Voice, span: Span) -> bool:
    """Whether the other track has speech in this span too, with correlated loudness."""
    shared_s = sum(max(0.0, min(span[1], end_s) - max(span[0], start_s)) for start_s, end_s in other.spans)
    if shared_s < (span[1] - span[0]) / 2:
        return False
    first, stop = (round(edge_s / STEP_S) for edge_s in span)
    stop = min(stop, len(voice.samples) // STEP_SAMPLES, len(other.samples) // STEP_SAMPLES)
    if stop - first < 2:
        return True
    loudness, other_loudness = (
        source.samples[first * STEP_SAMPLES : stop * STEP_SAMPLES].reshape(-1, STEP_SAMPLES).std(axis=1)
        for source in (voice, other)
    )
    loudness, other_loudness = loudness - loudness.mean(), other_loudness - other_loudness.mean()
    return bool(
        loudness @ other_loudness
        >= config.SAME_VOICE * np.linalg.norm(loudness) * np.linalg.norm(other_loudness)
    )
