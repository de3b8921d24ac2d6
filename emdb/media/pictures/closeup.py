"""Frames at any instants, straight from the source and at its own resolution."""

import io
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import av
from PIL import Image

from emdb.config.media import CLOSEUP_QUALITY, CLOSEUP_SIDE_PX
from emdb.media.clip import pictures_from
from emdb.media.files import refusal
from emdb.media.pictures.display import FrameConverter
from emdb.media.source import ROUNDING_S, held, open_source, read_stream_start


def closeups(path: Path, times_s: Sequence[float]) -> list[tuple[float, bytes]]:
    """A JPEG for each of the ascending times. Times that fall on one frame give one."""
    stream_start = read_stream_start(path)
    if stream_start.display is None:
        return []
    converter, wanted_s, jpegs = FrameConverter(stream_start.display, CLOSEUP_SIDE_PX), deque(times_s), []
    with open_source(path, stream_start) as source:
        for shown, until_s in held(pictures_from(source, wanted_s[0])):
            if until_s > wanted_s[0] + ROUNDING_S:
                try:
                    image = Image.fromarray(converter.paint(shown))
                except av.FFmpegError as error:
                    raise refusal(path, "has colours that cannot be read; convert it") from error
                image.save(file := io.BytesIO(), "JPEG", quality=CLOSEUP_QUALITY)
                jpegs.append((wanted_s[0], file.getvalue()))
            while wanted_s and until_s > wanted_s[0] + ROUNDING_S:
                wanted_s.popleft()
            if not wanted_s:
                break
    return jpegs
