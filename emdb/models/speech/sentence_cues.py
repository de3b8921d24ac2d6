"""Recuts a transcriber's segments into sentences, and drops its loops."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise

import numpy as np

from emdb.config import speech as config
from emdb.models.speech.vad import Span
from emdb.schemas.footage import Cue

_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)\.\s+|[!?।؟]\s+|[。！？]")  # noqa: RUF001
_LOOP = re.compile(rf"(\D{{2,60}}?)\1{{{config.MAX_REPEATS},}}")
_NOISE = re.compile(r"(you|[aou]+h*|h*m+)\W*", re.IGNORECASE)  # what Whisper makes of a hum or a sung note


def sentence_cues(segments: Sequence[Cue], voiced: Sequence[Span]) -> list[Cue]:
    """One cue for each sentence. Text outside the `voiced` spans is dropped."""
    pieces = [piece for segment in segments for piece in _split(segment, voiced)]
    cues: list[Cue] = []
    for _, repeats in groupby(pieces, lambda piece: piece.text):
        run = list(repeats)
        for piece in run if len(run) <= config.MAX_REPEATS else run[:1]:
            if cues and _continues(cues[-1], piece):
                last = cues.pop()
                cues.append(Cue(last.start_s, piece.end_s, f"{last.text} {piece.text}"))
            else:
                cues.append(piece)
    return [cue for cue in cues if not _NOISE.fullmatch(cue.text)]


def before_loop(segments: Sequence[Cue]) -> list[Cue]:
    """The segments that end before the first decoding loop. People repeat a short word too: "no, no, no"."""
    loops = _LOOP.finditer("".join(segment.text for segment in segments))
    first = next((loop.start() for loop in loops if len(loop[0].encode()) >= config.MIN_LOOP_BYTES), math.inf)
    ends = accumulate(len(segment.text) for segment in segments)
    return [segment for segment, end in zip(segments, ends, strict=True) if end <= first + 1]


def _split(segment: Cue, voiced: Sequence[Span]) -> Iterator[Cue]:
    """Share the segment's voiced time among its sentences by their length."""
    clipped = [(max(start, segment.start_s), min(end, segment.end_s)) for start, end in voiced]
    spans = [(start, end) for start, end in clipped if end > start]
    # Segments abut, so one often overlaps a sliver of the speech before or after it.
    spans = [(start, end) for start, end in spans if end - start > config.MIN_VOICED_S] or spans
    text = _LOOP.sub(r"\1", " ".join(segment.text.split()) + " ").strip()
    if not spans or not any(map(str.isalnum, text)):
        return
    spoken_s = np.cumsum([0.0, *(end - start for start, end in spans)])
    cuts = sorted({0, len(text), *(match.end() for match in _SENTENCE_END.finditer(text))})
    cuts_s = np.array(cuts) / len(text) * spoken_s[-1]
    pauses_s = spoken_s[np.abs(cuts_s[:, None] - spoken_s).argmin(axis=1)]
    near = (np.abs(cuts_s - pauses_s) < config.SNAP_TO_PAUSE_S) & (pauses_s > 0) & (pauses_s < spoken_s[-1])
    cuts_s = np.where(near, pauses_s, cuts_s)
    clock = np.repeat(spoken_s, 2)[1:-1], np.ravel(spans)  # maps voiced seconds to real ones
    for (first, from_s), (stop, to_s) in pairwise(zip(cuts, cuts_s, strict=True)):
        start_s, end_s = np.interp([from_s + 1e-6, max(to_s - 1e-6, from_s + 1e-6)], *clock)
        yield Cue(round(float(start_s), 2), round(float(end_s), 2), text[first:stop].strip())


def _continues(cue: Cue, piece: Cue) -> bool:
    ended = _SENTENCE_END.search(f"{cue.text} ", len(cue.text) - 1)
    near = piece.start_s - cue.end_s <= config.MAX_CUE_PAUSE_S
    return not ended and near and piece.end_s - cue.start_s <= config.MAX_CUE_S
