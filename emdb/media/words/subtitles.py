"""Find a video's subtitles: a file beside it, or else a text track inside it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import av
from av.stream import Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from emdb.config.limits import MAX_SUBTITLE_BYTES
from emdb.errors import InputError
from emdb.media.container import open_container, sound_stream
from emdb.media.source import Source, open_source, read_stream_start
from emdb.media.words.cues import parse_cues, plain_dialogue, tidy
from emdb.media.words.dialogue import is_dialogue, names_no_dialogue
from emdb.media.words.languages import language_code
from emdb.media.words.sidecars import sidecars
from emdb.schemas.footage import Cue
from emdb.text.files import printable_name, read_text
from emdb.text.languages import language_of

_FIELDS_BEFORE_TEXT = 8  # in the SubStation event that FFmpeg makes of every text subtitle


@dataclass(frozen=True)
class Subtitles:
    cues: list[Cue]
    origin: Literal["sidecar", "embedded"]
    name: str = field(default="", compare=False)  # for messages
    language: str | None = field(default=None, compare=False)  # as it is tagged

    def may_be_in(self, language: str) -> bool:
        return (self.language or language_of(cue.text for cue in self.cues)) in (None, language)


def find_subtitles(
    path: Path, language: str | None = None, listen: Callable[[], str | None] = lambda: None
) -> Iterator[Subtitles | InputError]:
    """Those that read as dialogue, with translations last, and the fault of each that cannot be read.

    `listen` gives the language that is spoken. It is called only if nothing else settles a choice.
    """
    spoken = language or _spoken_language(path, listen)
    translations = []
    for found in _candidates(path, spoken):
        if spoken and isinstance(found, Subtitles) and not found.may_be_in(spoken):
            translations.append(found)
        else:
            yield found
    yield from translations


def read_subtitles(file: Path) -> list[Cue]:
    """A SubRip, WebVTT or SubStation file, told apart by content."""
    try:
        return parse_cues(read_text(file, MAX_SUBTITLE_BYTES))
    except ValueError as error:
        raise InputError(
            f"{printable_name(file)} is not valid subtitles: {error}; mend or remove it"
        ) from error


def _spoken_language(path: Path, listen: Callable[[], str | None]) -> str | None:
    """None if it cannot be told, or if there are no subtitles of two languages to choose from."""
    files = sidecars(path)
    if original := next((file.language for file in files if file.is_original), None):
        return original
    with open_container(path) as container:
        audio = sound_stream(container)
        tagged = language_code(audio.language if audio else None)
        tracks = [
            language_code(each.language) for each in container.streams.subtitles if _may_be_dialogue(each)
        ]
    if len({*tracks, *(file.language for file in files)}) < 2:
        return None
    # Phones and editors tag all sound as English, but they add no subtitle tracks.
    return tagged if tagged and (tagged != "en" or tracks) else listen() or tagged


def _candidates(path: Path, language: str | None) -> Iterator[Subtitles | InputError]:
    for sidecar in sidecars(path, language):
        try:
            cues = read_subtitles(sidecar.path)
        except InputError as error:
            yield error
            continue
        if is_dialogue(cues):
            yield Subtitles(cues, "sidecar", printable_name(sidecar.path), sidecar.language)
    try:
        with open_source(path, read_stream_start(path)) as source:
            tracks = _embedded(source, language)
    except InputError as error:
        yield error
    else:
        yield from (track for track in tracks if is_dialogue(track.cues))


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
        Subtitles(
            tidy(cues[track.index]),
            "embedded",
            f"subtitle track {numbers[track.index]}",
            language_code(track.language),
        )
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
