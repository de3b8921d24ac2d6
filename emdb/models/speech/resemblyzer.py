"""Resemblyzer's speaker encoder (GE2E): a voiceprint for each spoken line."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from emdb.config import speakers as config
from emdb.config.media import SPEECH_RATE_HZ
from emdb.models.runtime.network import session
from emdb.models.speech.resemblyzer_files import FFT_SAMPLES, graph_file
from emdb.models.speech.vad import Span, Vad
from emdb.models.speech.voices import Voice, find_voices
from emdb.schemas.footage import Floats

_HOP_SAMPLES = 160
_WINDOW_SAMPLES = round(config.VOICE_WINDOW_S * SPEECH_RATE_HZ)


class Resemblyzer:
    def __init__(self, name: str) -> None:
        self._network = session(graph_file(name))
        self._vad = Vad()

    def voiceprints(self, tracks: Sequence[Floats], spans: Sequence[Span]) -> list[Floats | None]:
        voices = find_voices(tracks, self._vad.chances) if spans else []
        windows = [_windows(_speech_in(voices, span)) for span in spans]
        rows = self._embed([window for own in windows for window in own])
        edges = np.cumsum([0, *map(len, windows)])
        return [
            _unit(np.sum(rows[first : first + len(own)], axis=0)) if own else None
            for first, own in zip(edges, windows, strict=False)
        ]

    def _embed(self, windows: Sequence[Floats]) -> list[Floats]:
        rows: list[Floats] = []
        for first in range(0, len(windows), config.WINDOWS_A_PASS):
            spectra = np.stack(list(map(_power, windows[first : first + config.WINDOWS_A_PASS])), axis=1)
            rows += map(_unit, self._network(spectra)[0])
        return rows


def _speech_in(voices: Sequence[Voice], span: Span) -> Floats:
    """The span's sound without its pauses, from the track on which most of it is speech."""

    def heard(voice: Voice) -> Floats:
        shared = ((max(start_s, span[0]), min(end_s, span[1])) for start_s, end_s in voice.spans)
        parts = [
            voice.samples[round(start_s * SPEECH_RATE_HZ) : round(end_s * SPEECH_RATE_HZ)]
            for start_s, end_s in shared
            if end_s > start_s
        ]
        return np.concatenate([voice.samples[:0], *parts])

    return max(map(heard, voices), key=len, default=np.zeros(0, np.float32))


def _windows(speech: Floats) -> list[Floats]:
    """Evenly spread. Speech that is shorter than a window is repeated to fill one."""
    if len(speech) < config.MIN_VOICE_S * SPEECH_RATE_HZ:
        return []
    if (spare := len(speech) - _WINDOW_SAMPLES) <= 0:
        return [np.resize(speech, _WINDOW_SAMPLES)]
    hops = math.ceil(spare / (config.VOICE_HOP_S * SPEECH_RATE_HZ))
    return [speech[first : first + _WINDOW_SAMPLES] for first in np.linspace(0, spare, hops + 1, dtype=int)]


def _power(window: Floats) -> Floats:
    levelled = window * np.float32(config.VOICE_LEVEL / (window.std() or 1))
    frames = np.lib.stride_tricks.sliding_window_view(levelled, FFT_SAMPLES)[::_HOP_SAMPLES]
    return np.abs(np.fft.rfft(frames * np.hanning(FFT_SAMPLES + 1)[:-1].astype(np.float32))) ** 2


def _unit(row: Floats) -> Floats:
    return row / np.float32(np.linalg.norm(row) or 1)
