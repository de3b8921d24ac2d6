"""Whether a file in a folder holds video, sound or neither."""

import re
import struct
from functools import lru_cache
from pathlib import Path
from typing import Literal

from PIL import Image

from emdb.config.media import SHARED_SUFFIXES, SOUND_SUFFIXES, VIDEO_SUFFIXES
from emdb.errors import MediaError
from emdb.media.probe import Probe, probe
from emdb.media.source import read_stream_start

Kind = Literal["video", "sound"]

_HEAD_BYTES = 4096
_REMEMBERED_FILES = 2**16  # `watch` meets the same files at every search
# How recordings start. FFmpeg alone would also find one inside an archive or a program, and slowly.
_STARTS = (
    rb"....(?:ftyp|moov|mdat|wide|free|skip|styp)",  # MP4 and QuickTime
    rb"\x1aE\xdf\xa3|0&\xb2u|\x06\x0e\+4",  # Matroska, Windows Media, MXF
    rb"(?:RIFF|RF64|BW64)....(?:AVI |WAVE|CDXA)|FORM....AIF",
    rb"OggS|FLV|\.RMF|DHAV|IMKH|DKIF|YUV4MPEG|fLaC|ID3|#!AMR|caff|\.snd|MAC |wvpk",
    rb"\0{2,}\x01[\x09\x27\x40\x46\x67\xb0\xb3\xba]|\x1f\x07\0",  # MPEG-PS and raw streams, DV
    rb".{0,191}G(?:.{187}G.{187}G.{187}|.{191}G.{191}G.{191})G",  # MPEG-TS
    rb"\xff[\xe2-\xfd]|\x0bw",  # MP3 and AAC, AC-3
)
_START = re.compile(b"|".join(_STARTS), re.DOTALL)


def kind_of(file: Path) -> Kind | None:
    """A file that is named like a recording counts as one, so that its fault is reported."""
    suffix = file.suffix.lower()
    try:
        if not file.is_file():
            return None
        if suffix in VIDEO_SUFFIXES:
            return "video"
        if suffix in SOUND_SUFFIXES and suffix != ".ogg":  # which may also hold a picture
            return "sound"
        return _kind_by_content(file, _stamp(file))
    except OSError:
        return "video" if suffix in (*SHARED_SUFFIXES, *SOUND_SUFFIXES) else None


def measured(file: Path) -> Probe | None:
    """None for a file that cannot be read."""
    try:
        return _probe(file, _stamp(file))
    except (MediaError, OSError):
        return None


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


@lru_cache(_REMEMBERED_FILES)
def _probe(file: Path, _stamp: tuple[int, int]) -> Probe:
    return probe(file)


@lru_cache(_REMEMBERED_FILES)
def _kind_by_content(file: Path, _stamp: tuple[int, int]) -> Kind | None:
    with file.open("rb") as opened:
        head = opened.read(_HEAD_BYTES)
    suffix = file.suffix.lower()
    if head.startswith(b"GIF8"):
        return "video" if _is_animated(file) else None
    if b"\0" in head and suffix in (".ts", ".mts"):  # source code has no such byte
        return "video"
    if not _START.match(head):
        return None
    try:
        return "video" if read_stream_start(file).display else "sound"
    except MediaError:
        return "video" if suffix in (*SHARED_SUFFIXES, *SOUND_SUFFIXES) else None


def _is_animated(gif: Path) -> bool:
    try:
        with Image.open(gif, formats=["GIF"]) as image:
            return getattr(image, "is_animated", False)
    except (OSError, IndexError, struct.error, Image.DecompressionBombError):
        return True  # reported when it is opened
