"""Packs speech into the 30-second windows that Whisper takes, with long pauses shortened."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from emdb.config import speech as config
from emdb.config.media import SPEECH_RATE_HZ
from emdb.models.speech.vad import Span
from emdb.schemas.footage import Cue, Floats


@dataclass(frozen=True)
class Window:
    spans: list[Span]  # in seconds of the original sound

    @cached_property
    def packed(self) -> list[Span]:
        """The same spans in seconds of the window, where pauses are shorter."""
        packed, now_s, last_s = [], 0.0, self.spans[0][0]
        for start_s, end_s in self.spans:
            pause_s = start_s - last_s
            now_s += (
                config.LONG_PAUSE_KEPT_S
                if pause_s > config.LONG_PAUSE_S
                else min(pause_s, config.PAUSE_KEPT_S)
            )
            packed.append((now_s, now_s + end_s - start_s))
            now_s, last_s = packed[-1][1], end_s
        return packed

    @property
    def length_s(self) -> float:
        return self.packed[-1][1]

    def sound(self, samples: Floats) -> Floats:
        sound = np.zeros(round(self.length_s * SPEECH_RATE_HZ) + 2, np.float32)
        for (start_s, end_s), (place_s, _) in zip(self.spans, self.packed, strict=True):
            part = samples[round(start_s * SPEECH_RATE_HZ) : round(end_s * SPEECH_RATE_HZ)]
            sound[round(place_s * SPEECH_RATE_HZ) :][: len(part)] = part
        return sound

    @cached_property
    def stretches(self) -> list[Span]:
        """The parts between long pauses, in seconds of the window."""
        stretches = [self.packed[0]]
        for (last, span), (start_s, end_s) in zip(pairwise(self.spans), self.packed[1:], strict=True):
            is_apart = span[0] - last[1] > config.LONG_PAUSE_S
            stretches.append((start_s if is_apart else stretches.pop()[0], end_s))
        return stretches

    def unpacked(self, cue: Cue, middle_s: float = 0.0) -> Cue:
        """The cue in seconds of the original sound, kept within the stretch that is nearest `middle_s`."""
        stretch = min(self.stretches, key=lambda part: max(part[0] - middle_s, middle_s - part[1]))
        start_s = min(max(cue.start_s, stretch[0]), stretch[1] - config.VAD_MIN_SPEECH_S)
        end_s = min(max(cue.end_s, start_s + config.VAD_MIN_SPEECH_S), stretch[1])
        times_s = np.interp([start_s, end_s], np.ravel(self.packed), np.ravel(self.spans))
        return Cue(float(times_s[0]), float(times_s[1]), cue.text)


def pack(spans: Sequence[Span]) -> list[Window]:
    windows: list[Window] = []
    for span in spans:
        if windows and (longer := Window([*windows[-1].spans, span])).length_s <= config.WINDOW_S:
            windows[-1] = longer
        else:
            windows.append(Window([span]))
    return windows
