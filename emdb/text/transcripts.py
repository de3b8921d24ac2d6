"""Speech as plain text, SubRip or WebVTT, in which no line can pass for markup or a timing."""

import html
import logging
import re
from collections.abc import Sequence

from emdb.errors import InputError
from emdb.schemas.footage import Cue
from emdb.schemas.results import Video
from emdb.text.speakers import attributed, without_lone_voice
from emdb.text.timecodes import format_time

FORMATS = ("text", "srt", "vtt")

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
# SubRip has no escapes. An invisible word joiner breaks up what a player would read as a timing,
# a tag, an entity or a SubStation code.
_SUBRIP_SYNTAX = re.compile(r"--(?=>)|<(?=[^<>]*>)|&(?=#?\w+;)|\{(?=\\|\w:)|\\(?=[Nnh])")
_WORD_JOINER = "\u2060"

log = logging.getLogger(__name__)


def format_transcript(cues: Sequence[Cue], format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"there is no transcript format {format!r}; choose from {', '.join(FORMATS)}")
    lines = [
        (cue, _one_line(cue.speaker or ""), text)
        for cue in without_lone_voice(cues)
        if (text := _one_line(cue.text))
    ]
    if format == "text":
        return "".join(
            f"[{format_time(cue.start_s)}] {attributed(name, text)}\n" for cue, name, text in lines
        )
    if format == "vtt":
        return "WEBVTT\n" + "".join(
            f"\n{_timing(cue, '.')}\n{_voiced(name, text)}\n" for cue, name, text in lines
        )
    return "".join(
        f"{number}\n{_timing(cue, ',')}\n{_inert_in_subrip(attributed(name, text))}\n\n"
        for number, (cue, name, text) in enumerate(lines, 1)
    )


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def _voiced(name: str, text: str) -> str:
    words = html.escape(text, quote=False)
    return f"<v {html.escape(name, quote=False)}>{words}</v>" if name else words


def _inert_in_subrip(text: str) -> str:
    return _SUBRIP_SYNTAX.sub(lambda match: match[0] + _WORD_JOINER, text)


def _timing(cue: Cue, decimal_mark: str) -> str:
    start_ms = round(cue.start_s * 1000)
    end_ms = max(round(cue.end_s * 1000), start_ms + 1)  # WebVTT wants an end after the start
    return f"{_clock(start_ms, decimal_mark)} --> {_clock(end_ms, decimal_mark)}"


def _clock(time_ms: int, decimal_mark: str) -> str:
    seconds, milliseconds = divmod(time_ms, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{decimal_mark}{milliseconds:03}"


def check_speech(video: Video, cues: Sequence[Cue]) -> None:
    """Refuse a video that has no speech, saying why, and warn of one that has been read only in part."""
    if "speech" not in video.stages:
        advice = "ingest it with the speech stage"
        if not cues:
            raise InputError(f"the speech of {video.video_id} has not been read; {advice}")
        log.warning("the speech of %s has been read only in part; %s", video.video_id, advice)
    elif not cues:
        cause = "none was heard" if video.has_audio else "it has no sound"
        warned = "".join(f" ({warning.message})" for warning in video.warnings)
        raise InputError(f"{video.video_id} has no speech: {cause}, and it has no subtitles{warned}")
