"""Find a video's subtitles: a file beside it, or else a text track inside it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from emdb.config.limits import MAX_SUBTITLE_BYTES
from emdb.config.media import SUBTITLE_SUFFIXES, VIDEO_SUFFIXES
from emdb.errors import InputError
from emdb.media.source import Source, open_source, read_stream_start
from emdb.media.words.cues import parse_cues, plain_dialogue, tidy
from emdb.media.words.dialogue import is_dialogue, names_no_dialogue
from emdb.media.words.languages import language_code
from emdb.schemas.footage import Cue
from emdb.text.files import printable_name, read_text

_FIELDS_BEFORE_TEXT = 8  # in the SubStation event that FFmpeg makes of every text subtitle


@dataclass(frozen=True)
class Subtitles:
    cues: list[Cue]
    origin: Literal["sidecar", "embedded"]
    name: str = field(default="", compare=False)  # for messages


def find_subtitles(path: Path, language: str | None = None) -> Iterator[Subtitles | InputError]:
    """Those that read as dialogue, best first, and the fault of each that cannot be read."""
    for sidecar in sidecars(path, language):
        try:
            cues = read_subtitles(sidecar)
        except InputError as error:
            yield error
            continue
        if is_dialogue(cues):
            yield Subtitles(cues, "sidecar", printable_name(sidecar))
    try:
        with open_source(path, read_stream_start(path)) as source:
            tracks = _embedded(source, language)
    except InputError as error:
        yield error
    else:
        yield from (track for track in tracks if is_dialogue(track.cues))


def read_subtitles(file: Path) -> list[Cue]:
    """A SubRip, WebVTT or SubStation file, told apart by content."""
    try:
        return parse_cues(read_text(file, MAX_SUBTITLE_BYTES))
    except ValueError as error:
        raise InputError(
            f"{printable_name(file)} is not valid subtitles: {error}; mend or remove it"
        ) from error


def sidecars(video: Path, language: str | None = None, beside: Iterable[Path] | None = None) -> list[Path]:
    """Files named like the video, best first: in `language`, untagged, English, then the others.

    `beside` avoids listing the folder: it holds at least the files whose names start as the video's does.
    """
    stem = folded_name(video.stem)
    try:
        listed = video.parent.iterdir() if beside is None else beside
        alike = [file for file in listed if folded_name(file.name).startswith(f"{stem}.")]
    except OSError:
        return []
    # talk.part2.srt belongs to talk.part2.mp4, not to talk.mp4.
    others = {folded_name(file.stem) for file in alike if file.suffix.lower() in VIDEO_SUFFIXES} - {stem}
    ranked = []
    for file in alike:
        name, suffix = folded_name(file.name), file.suffix.lower()
        if suffix not in SUBTITLE_SUFFIXES or name.startswith(tuple(f"{other}." for other in others)):
            continue
        tags = set(re.split(r"[._-]", folded_name(file.stem)[len(stem) :])) - {"", video.suffix[1:].lower()}
        if not names_no_dialogue(" ".join(tags)) and file.is_file():
            codes = {"en" if tag == "english" else language_code(tag) for tag in tags} - {None}
            rank = (language not in codes, bool(tags), "en" not in codes, SUBTITLE_SUFFIXES.index(suffix))
            ranked.append((rank, file))
    return [file for *_, file in sorted(ranked)]


def folded_name(name: str) -> str:
    """For comparing names: macOS may store one in NFD and another in NFC."""
    return unicodedata.normalize("NFC", name.casefold())


def _embedded(source: Source, language: str | None) -> list[Subtitles]:
    """The text tracks, best first: in the spoken language, then English, then the default."""
    spoken = language or language_code(source.audio.language if source.audio else None)
    tracks = sorted(
        (stream for stream in source.container.streams.subtitles if _may_be_dialogue(stream)),
        key=lambda stream: (
            not spoken or language_code(stream.language) != spoken,
            language_code(stream.language) not in ("en", None),
            not stream.disposition & Disposition.default,
        ),
    )
    if not tracks:
        return []
    cues: dict[int, list[Cue]] = defaultdict(list)
    read_bytes: dict[int, int] = defaultdict(int)
    for packet in source.packets(*tracks):
        read_bytes[packet.stream_index] += packet.size
        if read_bytes[packet.stream_index] > MAX_SUBTITLE_BYTES:
            name = printable_name(source.path)
            raise InputError(
                f"{name} has subtitles past the limit of {MAX_SUBTITLE_BYTES:,} bytes; remove them"
            )
        cues[packet.stream_index] += _decode(source, packet)
    numbers = {track.index: number for number, track in enumerate(source.container.streams.subtitles, 1)}
    return [
        Subtitles(tidy(cues[track.index]), "embedded", f"subtitle track {numbers[track.index]}")
        for track in tracks
    ]


def _may_be_dialogue(track: SubtitleStream) -> bool:
    """Forced subtitles hold only the foreign lines, and would hide the rest."""
    title = track.metadata.get("title") or track.metadata.get("name", "")
    partial = track.disposition & (Disposition.forced | Disposition.comment) or names_no_dialogue(title)
    return bool(track.codec_context and track.codec_context.codec.text_sub and not partial)


def _decode(source: Source, packet: av.Packet) -> list[Cue]:
    if packet.pts is None:
        return []
    try:
        events = [event.ass for event in packet.decode() if isinstance(event, AssSubtitle)]
    except av.FFmpegError:
        return []
    span_s = [
        round(source.seconds(packet.pts + ticks, packet.stream), 3) for ticks in (0, packet.duration or 0)
    ]
    lines = (event.decode(errors="replace").split(",", _FIELDS_BEFORE_TEXT)[-1] for event in events)
    return [Cue(span_s[0], span_s[1], plain_dialogue(line)) for line in lines]
