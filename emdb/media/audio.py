"""A video's sound, on the picture's clock."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from emdb.config.media import AUDIO_BLOCK_S, AUDIO_DRIFT_S, SPEECH_RATE_HZ
from emdb.media.source import Source, open_source, read_opening
from emdb.schemas.footage import Floats


def read_audio(path: Path, start_s: float = 0.0) -> Iterator[Floats]:
    """Consecutive blocks of 16 kHz mono from `start_s`; none if the video has no sound."""
    with open_source(path, read_opening(path)) as source:
        for block in sound_blocks(source, start_s, SPEECH_RATE_HZ, "mono"):
            yield block[:, 0]


def sound_blocks(source: Source, start_s: float, rate_hz: int, layout: str) -> Iterator[Floats]:
    """Consecutive blocks of samples x channels. Missing or damaged sound is silence, so nothing shifts."""
    size = AUDIO_BLOCK_S * rate_hz
    position = round(start_s * rate_hz)  # of the next sample to give
    pieces: list[Floats] = []
    held = 0
    for first, samples in _placed(source, rate_hz, layout):
        source.check_length(first / rate_hz)
        silences = (
            np.zeros((min(size, first - at), samples.shape[1]), np.float32)
            for at in range(position, first, size)
        )
        for piece in itertools.chain(silences, [samples[max(0, position - first) :]]):
            if len(piece):
                pieces.append(piece)
                held += len(piece)
            if held >= size:
                yield np.concatenate(pieces)
                pieces, held = [], 0
        position = max(position, first + len(samples))
    if pieces:
        yield np.concatenate(pieces)


def _placed(source: Source, rate_hz: int, layout: str) -> Iterator[tuple[int, Floats]]:
    """Resampled runs of sound, each with the number of its first sample."""
    if source.audio is None:
        return
    resampler, resampling = None, None
    expected = None
    for packet in itertools.chain(source.packets(source.audio), [None]):
        try:
            for frame in source.audio.codec_context.decode(packet):
                if frame.pts is not None:
                    stated = round(source.seconds(frame.pts, source.audio) * rate_hz)
                    if expected is None or abs(stated - expected) > AUDIO_DRIFT_S * rate_hz:
                        expected = stated
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if resampler is None or kind != resampling:  # broadcasts switch between stereo and 5.1
                    # Mixing down to integers is scaled so that it cannot clip; to floats it is not.
                    resampler, resampling = av.AudioResampler("s16", layout, rate_hz), kind
                frame.pts = None
                for run in resampler.resample(frame):
                    first = expected or 0
                    expected = first + run.samples
                    yield first, (run.to_ndarray().reshape(run.samples, -1) / 2**15).astype(np.float32)
        except av.FFmpegError:
            continue
