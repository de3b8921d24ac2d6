"""An open video: its packets and pictures in order, on a player's clock, read past any damage."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer

from emdb.config.limits import MAX_DURATION_S, MAX_FRAME_PIXELS
from emdb.config.media import MAX_FAILED_READS, MAX_HOLD_S, THREADED_CORES, THREADED_PIXELS
from emdb.media.clock import Clock
from emdb.media.container import (
    STILL_IMAGE,
    frame_pixels,
    is_format,
    open_container,
    picture_streams,
    sound_stream,
)
from emdb.media.damage import Damage, stated_length_s
from emdb.media.files import refusal
from emdb.media.pictures.display import Display

SOUND_ONLY = "holds sound only, so it has no picture to read"
ROUNDING_S = 0.001  # many containers round timestamps to the millisecond
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_USUAL_FRAME_S = 0.04  # for a frame that states no length, in a stream that states no rate


@dataclass(frozen=True)
class TimedFrame:
    """A decoded frame with its start and end times."""

    start_s: float
    end_s: float
    frame: av.VideoFrame
    beside: tuple[av.VideoFrame, ...] = ()  # what the other lenses show


def next_sample(time_s: float, per_second: int = 1) -> int:
    """The number of the first sample at or after the time."""
    return math.ceil((time_s - ROUNDING_S) * per_second)


def held(pictures: Iterator[TimedFrame]) -> Iterator[tuple[TimedFrame, float]]:
    """Each picture with the time at which the next replaces it."""
    last = None
    for shown in pictures:
        if last:
            yield last, shown.start_s
        last = shown
    if last:
        yield last, last.end_s


class Source:
    """One pass over a file. Times are the file's own, less `origin_s`."""

    def __init__(self, container: InputContainer, path: Path, origin_s: float = 0.0, lens: int = 0) -> None:
        self.container = container
        self.path = path
        self.origin_s = origin_s
        self.lenses = picture_streams(container, path)
        self.picture = self.lenses[lens] if self.lenses else None
        self.audio = sound_stream(container)
        self.clock = Clock(container)
        main = self.picture or self.audio
        if main is None:
            raise refusal(path, "is not a video: it holds no picture, and no sound that can be decoded")
        self.main: av.stream.Stream = main  # defines the start and the duration
        self.damage = Damage(container, main, self.clock)

    @property
    def video(self) -> av.VideoStream:
        if self.picture is None:
            raise refusal(self.path, SOUND_ONLY)
        return self.picture

    def seconds(self, stamp: int, stream: av.stream.Stream) -> float:
        assert stream.time_base
        return stamp * stream.time_base.numerator / stream.time_base.denominator - self.origin_s

    def check_length(self, length_s: float) -> None:
        if length_s > MAX_DURATION_S:
            raise refusal(self.path, f"is longer than the limit of {MAX_DURATION_S // 3600} hours; split it")

    def packets(self, *streams: av.stream.Stream) -> Iterator[av.Packet]:
        """The clock always sees both picture and sound, so every pass over a file gets the same times."""
        wanted = {stream.index for stream in streams}
        timed = {stream.index for stream in (self.picture, self.audio) if stream}
        failures = 0
        while failures < MAX_FAILED_READS:
            try:
                for packet in self.container.demux():
                    if not packet.size:
                        continue
                    failures = 0
                    if packet.stream_index in timed:
                        self.clock.retime(packet)
                    self.damage.inspect(packet)
                    if packet.stream_index in wanted:
                        yield packet
                return
            except IndexError:  # PyAV's, at the end of a file in which a new stream appeared
                return
            except av.FFmpegError:
                self.damage.note()
                failures += 1

    def pictures(self, packets: Iterable[av.Packet], threads: bool = True) -> Iterator[TimedFrame]:
        """Every picture that decodes, in the order shown."""
        decoder = _decoder(self.video)
        decoder.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
        is_heavy = frame_pixels(self.video) > THREADED_PIXELS
        is_worth_it = is_heavy or (os.cpu_count() or 1) >= THREADED_CORES
        decoder.thread_type = "AUTO" if threads and is_worth_it else "SLICE"
        rate = self.video.guessed_rate or self.video.average_rate
        usual_s = float(1 / rate) if rate else _USUAL_FRAME_S
        tick_s = float(self.video.time_base or 0)
        end_s = 0.0
        for packet in itertools.chain(packets, [None]):
            if packet is not None and packet.is_corrupt and not self.clock.may_restart:
                continue  # a truncated last packet; raising would lose frames that other threads hold
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                self.damage.note()
                continue
            for frame in frames:
                stamp = frame.best_effort_timestamp
                start_s = end_s if stamp is None else self.seconds(stamp, self.video)
                length_s = frame.duration * tick_s
                end_s = start_s + (length_s if 0 < length_s <= MAX_HOLD_S else min(usual_s, MAX_HOLD_S))
                self.damage.saw_picture(self.origin_s + start_s, frame.is_corrupt)
                yield TimedFrame(start_s, end_s, frame)

    def seek(self, time_s: float) -> None:
        """Jump to a keyframe before the time, if the index shows that this skips no timestamp jump."""
        if time_s <= 0 or not is_format(self.container, "mov", "matroska"):
            return
        tick_s = float(self.main.time_base or 1)
        try:
            self.container.seek(math.floor((self.origin_s + time_s) / tick_s), stream=self.main)
        except av.FFmpegError:
            return  # reading on from the start is slower, but as good
        stamps = [entry.timestamp for entry in self.main.index_entries]
        if any(not 0 <= (b - a) * tick_s <= MAX_HOLD_S for a, b in itertools.pairwise(stamps)):
            self.container.seek(stamps[0], stream=self.main)


def _decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    """FFmpeg's own decoders of VP8 and VP9 drop the alpha, which WebM keeps beside the picture."""
    library = _ALPHA_DECODERS.get(stream.codec_context.name)
    if library and any(
        name.lower() == "alpha_mode" and mode == "1" for name, mode in stream.metadata.items()
    ):
        return cast(av.VideoCodecContext, av.CodecContext.create(library, "r"))
    return stream.codec_context


@dataclass(frozen=True)
class StreamStart:
    """The start time and geometry, from the first frame or else the first sound."""

    origin_s: float  # the file's own time at which a player shows 0:00
    display: Display | None  # None for sound only
    interlaced: bool


def read_stream_start(path: Path) -> StreamStart:
    with open_container(path) as container:
        source = Source(container, path)
        source.check_length(stated_length_s(container, source.main) or 0.0)
        if source.picture is None:
            return StreamStart(_first_sound_s(source), None, interlaced=False)
        pictures = source.pictures(source.packets(source.video), threads=False)
        first = next(pictures, None)
        if first is None:
            raise refusal(path, "has no picture that can be decoded: it is damaged, cut off or encrypted")
        if is_format(container, "gif", "apng", "mjpeg") and next(pictures, None) is None:
            raise refusal(path, STILL_IMAGE)
        origin_s = first.start_s
        if source.damage.found and source.video.start_time is not None:  # the first pictures are lost
            origin_s = min(origin_s, source.seconds(source.video.start_time, source.video))
        display = Display.of(source.video, first.frame, len(source.lenses))
        return StreamStart(origin_s, display, first.frame.interlaced_frame)


def _first_sound_s(source: Source) -> float:
    assert source.audio
    for packet in source.packets(source.audio):
        with suppress(av.FFmpegError):
            for frame in source.audio.codec_context.decode(packet):
                return 0.0 if frame.pts is None else source.seconds(frame.pts, source.audio)
    raise refusal(source.path, "has no sound that can be decoded: it is damaged, cut off or encrypted")


@contextmanager
def open_source(path: Path, stream_start: StreamStart) -> Iterator[Source]:
    with open_container(path) as container:
        yield Source(container, path, stream_start.origin_s)
