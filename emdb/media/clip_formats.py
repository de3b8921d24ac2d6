"""What a clip is written as, by the suffix of its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from emdb.config.media import CLIP_CRF, CLIP_PRESET, CLIP_VP9_CRF
from emdb.errors import InputError
from emdb.text.files import printable_name


@dataclass(frozen=True)
class ClipFormat:
    container: str  # this and the codecs are FFmpeg's names
    sound_codec: str
    picture_codec: str | None = None
    picture_options: Mapping[str, str] = field(default_factory=dict)

    @property
    def container_options(self) -> dict[str, str]:
        return {"movflags": "+faststart"} if self.container in ("mp4", "mov", "ipod") else {}


# Without frames that lean on later ones, packets stay in order and keep their own lengths at any frame rate.
_H264 = ("libx264", {"crf": str(CLIP_CRF), "preset": CLIP_PRESET, "bf": "0"})
_VP9 = (
    "libvpx-vp9",
    {"crf": str(CLIP_VP9_CRF), "b": "0", "deadline": "realtime", "cpu-used": "6", "lag-in-frames": "0"},
)
_BY_SUFFIX = {
    ".mp4": ClipFormat("mp4", "aac", *_H264),
    ".m4v": ClipFormat("mp4", "aac", *_H264),
    ".mov": ClipFormat("mov", "aac", *_H264),
    ".mkv": ClipFormat("matroska", "aac", *_H264),
    ".webm": ClipFormat("webm", "libopus", *_VP9),
    ".mp3": ClipFormat("mp3", "libmp3lame"),
    ".m4a": ClipFormat("ipod", "aac"),
    ".aac": ClipFormat("adts", "aac"),
    ".wav": ClipFormat("wav", "pcm_s16le"),
    ".flac": ClipFormat("flac", "flac"),
    ".ogg": ClipFormat("ogg", "libopus"),
    ".opus": ClipFormat("opus", "libopus"),
}


def clip_format(output: Path) -> ClipFormat:
    if chosen := _BY_SUFFIX.get(output.suffix.lower()):
        return chosen
    raise InputError(
        f"{printable_name(output)} names no format that a clip is written in; "
        f"end it in one of {', '.join(_BY_SUFFIX)}"
    )
