"""Open a file with FFmpeg so that it opens nothing else, and choose its picture and sound."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from PIL import Image

from emdb.config.limits import MAX_FRAME_PIXELS
from emdb.config.media import MAX_LENSES
from emdb.errors import MediaError
from emdb.media.files import open_file, refusal
from emdb.media.pictures.images import IMAGE_FORMATS

# Only formats that hold their own media. Playlists (hls, dash, concat) and image sequences name other
# files or addresses, and FFmpeg would draw a text file as a film.
_VIDEO_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf,ogg,mxf,rm,nut,wtv,dv,dhav,ivf,gif,apng,yuv4mpegpipe,"
    "h264,hevc,vvc,obu,av1,vc1,m4v,mpegvideo,h263,mjpeg,mpjpeg"
)
_SOUND_FORMATS = "mp3,wav,w64,flac,aac,ac3,eac3,dts,aiff,amr,caf,ape,wv,au"
_STILL_BRANDS = ("avif", "heic", "heix", "mif1", "crx ")  # photos in an MP4 container
_PLAYLIST_SIGNS = (b"#extm3u", b"ffconcat", b"<mpd", b"[playlist]", b"<asx")
_HEAD_BYTES = 1024
_SAME_RATE_SHARE = 0.05
# PyAV 18 refuses a file whose tags are not UTF-8 unless told otherwise. PyAV 19 dropped the argument.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}

_NO_INDEX = "is cut off or damaged: its index (the moov atom) is lost; copy or download it again"
STILL_IMAGE = "is a still image, not a video; to search by it, use `emdb search --image`"
TOO_LARGE = f"has frames past the limit of {MAX_FRAME_PIXELS:,} pixels; scale it down"


class CutOffError(MediaError):
    """The file cannot be opened until its end is there."""


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    with open_file(path) as file:
        head = file.read(_HEAD_BYTES)
    try:
        container = av.open(
            f"file:{path.absolute()}",
            "r",
            container_options={
                "format_whitelist": f"{_VIDEO_FORMATS},{_SOUND_FORMATS}",
                "protocol_whitelist": "file",
                "fflags": "+sortdts",  # read an AVI by its index, so that damage shifts no later time
            },
            **LENIENT_TAGS,
        )
    except av.FFmpegError as error:
        cause = _why_unreadable(path, head)
        refused = refusal(path, cause)
        raise (CutOffError(*refused.args) if cause == _NO_INDEX else refused) from error
    with container:
        yield container


def tag_text(value: str) -> str:
    """A tag with U+FFFD for each byte that is not UTF-8. PyAV 19 gives those as lone surrogates."""
    return value.encode(errors="surrogateescape").decode(errors="replace")


def is_format(container: InputContainer, *names: str) -> bool:
    return container.format.name.split(",")[0] in names


def picture_streams(container: InputContainer, path: Path) -> list[av.VideoStream]:
    """The stream that a player would show, and any other lens's. None for sound only, even with a cover."""
    if container.metadata.get("major_brand") in _STILL_BRANDS:
        raise refusal(path, STILL_IMAGE)
    streams = [video for video in container.streams.video if not video.disposition & Disposition.attached_pic]
    if not streams:
        return []
    decodable = [stream for stream in streams if stream.codec_context]
    if not decodable:
        raise refusal(path, "uses a video codec that cannot be decoded; convert it to H.264")
    best = container.streams.best("video")
    stream = max(decodable, key=lambda video: (video is best, frame_pixels(video)))
    if frame_pixels(stream) > MAX_FRAME_PIXELS:
        raise refusal(path, TOO_LARGE)
    if not is_format(container, "mov", "matroska"):  # a broadcast's other streams are other channels
        return [stream]
    return [each for each in decodable if each is stream or _are_twins(each, stream)][:MAX_LENSES]


def _are_twins(first: av.VideoStream, second: av.VideoStream) -> bool:
    """A camera's lenses are recorded alike. A preview, a depth map or another rendering is not."""
    kinds = {(each.codec_context.name, each.width, each.height) for each in (first, second)}
    rates = [float(each.guessed_rate or 0) for each in (first, second)]
    return len(kinds) == 1 and math.isclose(*rates, rel_tol=_SAME_RATE_SHARE)


def frame_pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """The main sound: the default track or else the first, and commentary only when there is no other."""
    aside = Disposition.comment | Disposition.visual_impaired
    return min(
        (audio for audio in container.streams.audio if audio.codec_context),
        key=lambda audio: (bool(audio.disposition & aside), not audio.disposition & Disposition.default),
        default=None,
    )


def _why_unreadable(path: Path, head: bytes) -> str:
    if head[4:8] == b"ftyp":
        if head[8:12].decode("latin-1") in _STILL_BRANDS:
            return STILL_IMAGE
        return _NO_INDEX
    if any(sign in head.lower() for sign in _PLAYLIST_SIGNS):
        return "is a playlist, not a video; ingest the files that it names"
    with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path, formats=IMAGE_FORMATS):
        return STILL_IMAGE
    if min(head) >= ord("\t"):
        return "is text, not a video"
    return "is not a video in a known format, or its start is damaged"
