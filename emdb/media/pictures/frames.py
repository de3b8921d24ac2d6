"""The picture that a player shows at each whole second, or at even steps within each."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import av

from emdb.config.media import FRAME_SIDE_PX
from emdb.media.files import refusal
from emdb.media.pictures.display import FrameConverter
from emdb.media.pictures.lenses import whole_pictures
from emdb.media.pictures.packet_skipping import needed_packets
from emdb.media.source import SOUND_ONLY, Source, held, next_sample, open_source, read_stream_start
from emdb.schemas.footage import Frame
from emdb.schemas.results import VideoWarning


class FrameReader:
    """Streams frames from `start_s` on. A picture held for several seconds repeats as the same array.

    What precedes `start_s` is still decoded, though not converted, so that a resumed ingest ends with the
    same pixels, duration and warning as an unbroken one.
    """

    def __init__(
        self,
        path: Path,
        start_s: float = 0.0,
        max_side_px: int = FRAME_SIDE_PX,
        larger_side_px: int = 0,
        per_second: int = 1,
        lead_s: float = 0.0,
    ) -> None:
        """Times count from `lead_s` after the first picture."""
        self.duration_s = 0.0  # both are known once the frames run out
        self.warning: VideoWarning | None = None
        self._path = path
        self._start_s = start_s
        self._max_side_px = max_side_px
        self._larger_side_px = larger_side_px  # of `Frame.larger`, which keeps the decoded picture alive
        self._per_second = per_second
        self._lead_s = lead_s

    def __iter__(self) -> Iterator[Frame]:
        stream_start = read_stream_start(self._path)
        if stream_start.display is None:
            raise refusal(self._path, SOUND_ONLY)
        converter = FrameConverter(stream_start.display, self._max_side_px)
        has_larger = min(max(stream_start.display.size), self._larger_side_px) > self._max_side_px
        # Separate, because the caller's thread uses it.
        large_converter = FrameConverter(stream_start.display, self._larger_side_px)
        per_second = self._per_second
        due = math.ceil(self._start_s * per_second)

        def chosen(lens: Source) -> Iterator[av.Packet]:
            return lens.packets(lens.video) if stream_start.interlaced else needed_packets(lens, per_second)

        led = replace(stream_start, origin_s=stream_start.origin_s + self._lead_s)
        with open_source(self._path, led) as source:
            for shown, until_s in held(whole_pictures(source, chosen)):
                source.check_length(until_s)
                self.duration_s = max(self.duration_s, round(until_s, 3))
                samples = range(due, max(not self._lead_s, next_sample(until_s, per_second)))
                if samples:
                    try:
                        pixels = converter.paint(shown)
                    except av.FFmpegError as error:
                        raise refusal(self._path, "has colours that cannot be read; convert it") from error
                    larger = partial(large_converter.paint, shown) if has_larger else None
                    yield from (Frame(sample / per_second, pixels, larger) for sample in samples)
                    due = samples.stop
            self.warning = source.damage.warning(self.duration_s)


def sparse_frames(path: Path, gap_s: float, max_side_px: int) -> Iterator[Frame]:
    """Keyframes at least `gap_s` apart, each at the next whole second."""
    stream_start = read_stream_start(path)
    if stream_start.display is None:
        raise refusal(path, SOUND_ONLY)
    converter = FrameConverter(stream_start.display, max_side_px)

    def chosen(source: Source) -> Iterator[av.Packet]:
        due_s, lacks_field = -math.inf, False
        for packet in source.packets(source.video):
            if lacks_field:  # the other half of an interlaced picture may come by itself
                lacks_field = False
                yield packet
            elif packet.is_keyframe and packet.pts is not None and not packet.is_discard:
                at_s = source.seconds(packet.pts, source.video)
                if at_s >= due_s:
                    due_s, lacks_field = at_s + gap_s, stream_start.interlaced
                    yield packet

    with open_source(path, stream_start) as source:
        last = None
        for shown in whole_pictures(source, chosen, threads=False):
            second = 0 if last is None else next_sample(shown.start_s)
            if last is None or (second > last and shown.frame.key_frame):
                yield Frame(float(second), converter.paint(shown))
                last = second
