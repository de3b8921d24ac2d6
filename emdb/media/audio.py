"""A video's sound, on the picture's clock."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from emdb.config.media import AUDIO_BLOCK_S, AUDIO_DRIFT_S, SPEECH_RATE_HZ
from emdb.media.container import open_container, sound_stream
from emdb.media.files import refusal
from emdb.media.source import Source, open_source, read_stream_start
from emdb.media.words.languages import language_code
from emdb.schemas.footage import Floats

_ASIDE_TITLE = re.compile(r"commentary|audio descri|descriptive", re.IGNORECASE)


def read_audio(path: Path, start_s: float = 0.0) -> Iterator[Floats]:
    """Consecutive blocks of the main sound as 16 kHz mono, from `start_s`; none if there is no sound."""
    with open_source(path, read_stream_start(path)) as source:
        for block in sound_blocks(source, start_s, SPEECH_RATE_HZ, "mono"):
            yield block[:, 0]


def read_track(path: Path, number: int, start_s: float = 0.0) -> Iterator[Floats]:
    """Blocks of 16 kHz samples x channels. They are not mixed, as a mix can cancel or drown a voice."""
    with open_source(path, read_stream_start(path)) as source:
        source.audio = source.container.streams.audio[number - 1]
        yield from sound_blocks(source, start_s, SPEECH_RATE_HZ, None)


def track_choices(path: Path, language: str | None = None, number: int | None = None) -> list[list[int]]:
    """Sets of tracks to listen to together, best first, numbered from 1.

    A recorder puts each microphone on a track. Dubs and commentaries are other choices, not additions.
    """
    with open_container(path) as container:
        streams = container.streams.audio
        if number is not None:
            if number > len(streams):
                raise refusal(path, f"has no audio track {number}: it has {len(streams) or 'none'}")
            if not streams[number - 1].codec_context:
                raise refusal(path, f"has audio track {number} in a codec that cannot be decoded")
            return [[number]]
        main = sound_stream(container)
        choices: dict[tuple[bool, str | None], list[int]] = defaultdict(list)
        for place, stream in sorted(enumerate(streams, 1), key=lambda pair: pair[1] is not main):
            if main and stream.codec_context:
                spoken = language_code(stream.language) or language_code(main.language)
                choices[_is_aside(stream), spoken].append(place)
    ranked = sorted(choices, key=lambda key: (key[0], language is not None and key[1] != language))
    return [choices[key] for key in ranked]


def _is_aside(stream: av.AudioStream) -> bool:
    flagged = stream.disposition & (Disposition.comment | Disposition.visual_impaired)
    return bool(flagged or _ASIDE_TITLE.search(stream.metadata.get("title", "")))


def sound_blocks(source: Source, start_s: float, rate_hz: int, layout: str | None) -> Iterator[Floats]:
    """Consecutive blocks of samples x channels. Missing or damaged sound is silence, so nothing shifts.

    With no `layout`, the sound keeps the one that it starts in.
    """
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


def _placed(source: Source, rate_hz: int, layout: str | None) -> Iterator[tuple[int, Floats]]:
    """Resampled runs of sound, each with the position of its first sample."""
    if source.audio is None:
        return
    resampler, resampling = None, None
    channels: av.AudioLayout | str | None = layout
    expected = None
    for packet in itertools.chain(source.packets(source.audio), [None]):
        try:
            for frame in source.audio.codec_context.decode(packet):
                if frame.pts is not None:
                    stated = round(source.seconds(frame.pts, source.audio) * rate_hz)
                    if expected is None or abs(stated - expected) > AUDIO_DRIFT_S * rate_hz:
                        expected = stated
                channels = channels or frame.layout
                kind = (frame.format.name, frame.layout.name, frame.sample_rate)
                if resampler is None or kind != resampling:  # broadcasts switch between stereo and 5.1
                    # FFmpeg guards a downmix against clipping only when the output is integer.
                    resampler, resampling = av.AudioResampler("s16", channels, rate_hz), kind
                frame.pts = None
                for run in resampler.resample(frame):
                    first = expected or 0
                    expected = first + run.samples
                    yield first, (run.to_ndarray().reshape(run.samples, -1) / 2**15).astype(np.float32)
        except av.FFmpegError:
            continue
