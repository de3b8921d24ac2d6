"""Turn a decoded frame into what a player shows: upright, in true proportions and ordinary colours."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, Colorspace, ColorTrc, Interpolation, VideoReformatter
from PIL import Image

from emdb.media.pictures.ground import on_ground
from emdb.media.pictures.images import fit
from emdb.schemas.footage import Pixels

if TYPE_CHECKING:
    from emdb.media.source import TimedFrame

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_UNSPECIFIED_COLORSPACE = 2
_HD_LINES = 720  # players take untagged video from here up as BT.709, and below as BT.601
_MAX_STRETCH = 8  # a pixel aspect ratio past this is a broken header


@dataclass(frozen=True)
class Display:
    """The transform from stored pixels to the screen. Flips apply after the transpose."""

    pixel_aspect: float
    transposed: bool
    flip_x: bool
    flip_y: bool
    stored_size: tuple[int, int]  # of the first frame
    lenses: int

    @classmethod
    def of(cls, stream: av.VideoStream, frame: av.VideoFrame, lenses: int) -> Display:
        aspect = float(stream.sample_aspect_ratio or 1)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        return cls(
            pixel_aspect=aspect if 1 / _MAX_STRETCH <= aspect <= _MAX_STRETCH else 1.0,
            transposed=transposed,
            flip_x=(c if transposed else a) < 0,
            flip_y=(b if transposed else d) < 0,
            stored_size=(frame.width, frame.height),
            lenses=lenses,
        )

    @property
    def size(self) -> tuple[int, int]:
        """Of all the lenses together."""
        width, height = self._lens_size
        return (width, height * self.lenses) if self.is_stacked else (width * self.lenses, height)

    @property
    def is_stacked(self) -> bool:
        """Wide lenses go one above the other, and others side by side."""
        width, height = self._lens_size
        return width > height

    @property
    def _lens_size(self) -> tuple[int, int]:
        width, height = self.stretched(*self.stored_size)
        return (height, width) if self.transposed else (width, height)

    def stretched(self, width: int, height: int) -> tuple[int, int]:
        return max(1, round(width * self.pixel_aspect)), height


class FrameConverter:
    """Converts one video's frames. It keeps its scaler, whose HDR tables take seconds to build."""

    def __init__(self, display: Display, max_side_px: int) -> None:
        self._display = display
        # The longest side of one lens, when that of them all is at the limit.
        lens_side_px = max(display.stretched(*display.stored_size))
        self._max_side_px = max(1, max_side_px * lens_side_px // max(display.size))
        self._scaler = VideoReformatter()

    def paint(self, shown: TimedFrame) -> Pixels:
        size = fit(*self._display.stretched(shown.frame.width, shown.frame.height), self._max_side_px)
        lenses = [self._upright(frame, size) for frame in (shown.frame, *shown.beside)]
        axis = 0 if self._display.is_stacked else 1
        return np.ascontiguousarray(np.concatenate(lenses, axis) if shown.beside else lenses[0])

    def _upright(self, frame: av.VideoFrame, size: tuple[int, int]) -> Pixels:
        if frame.interlaced_frame:  # keep one field, to avoid combing artefacts
            field = Image.fromarray(self._to_rgb(frame, size[0], frame.height)[::2])
            pixels = np.asarray(field.resize(size, Image.Resampling.BICUBIC))
        else:
            pixels = self._to_rgb(frame, *size)
        if self._display.transposed:
            pixels = pixels.transpose(1, 0, 2)
        return pixels[:: -1 if self._display.flip_y else 1, :: -1 if self._display.flip_x else 1]

    def _to_rgb(self, frame: av.VideoFrame, width: int, height: int) -> Pixels:
        hdr = frame.color_trc in _HDR_TRANSFERS
        untagged_hd = (
            frame.colorspace == _UNSPECIFIED_COLORSPACE and min(frame.width, frame.height) >= _HD_LINES
        )
        has_alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
        rgb = self._scaler.reformat(
            frame,
            width,
            height,
            "rgba" if has_alpha else "rgb24",
            interpolation=Interpolation.BICUBIC,
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            dst_color_trc=ColorTrc.BT709 if hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if hdr else None,
        )
        pixels = np.asarray(rgb.to_ndarray(), np.uint8)
        return on_ground(pixels, may_lack_alpha=not frame.format.is_planar) if has_alpha else pixels
