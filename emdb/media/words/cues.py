"""Parses subtitles into plain cues, without repeated lines.

Parsed here because pysubs2 ignores SubStation's Format line and reads WebVTT's notes and cue names as speech.
"""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from emdb.config.limits import MAX_SPEAKER_CHARS
from emdb.config.media import ROLLING_GAP_S
from emdb.media.words.speakers import Turn, in_parts, with_speakers
from emdb.schemas.footage import Cue

# Only the tags that subtitle formats have, so that other text in angle brackets stays.
_TAG = re.compile(
    r"</?(?:[ibus]|em|strong|(?:font|span|c|v|lang|ruby|rt)(?:[\s.][^<>\n]*)?|[ibu]\.[^<>\s]*|[\d:]{5,}\.\d+)>"
    r"|\{\\[^{}\n]*\}",
    re.IGNORECASE,
)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>\n]*)>\s*")  # WebVTT's, which names the speaker
_BREAK = re.compile(r"(?i:<br ?/?>)|\\N")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,9}))?"
_TIMING = re.compile(rf"[ \t\ufeff]*{_TIME}[ \t]*(?:-{{1,3}}|[\u2013\u2014])[ \t]?>[ \t]*{_TIME}")
_VTT_ASIDE = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")
_SUBSTATION = re.compile(r"^[ \t]*\[(?:Script Info|Events)\]", re.IGNORECASE | re.MULTILINE)
_USUAL_FIELDS = ("layer", "start", "end", "style", "name", "left", "right", "vertical", "effect", "text")
_OVERRIDE = re.compile(r"\{([^{}]*)\}")
_DRAWING = re.compile(r"\\p(\d)")
_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0xFEFF, 0])
_ROLLING_LINES = 4  # the most that roll-up captions show


def parse_cues(text: str) -> list[Cue]:
    """The cues of SubRip, WebVTT or SubStation text. ValueError names what is wrong with it."""
    return tidy(_substation_cues(text) if _SUBSTATION.search(text) else _block_cues(text))


def plain_dialogue(dialogue: str) -> str:
    """A SubStation line without its brace blocks and vector drawings."""
    words, drawing = [], False
    for index, part in enumerate(_OVERRIDE.split(dialogue)):
        if index % 2 == 0:
            words.append("" if drawing else part)
        elif scales := _DRAWING.findall(part):
            drawing = scales[-1] != "0"
    return "".join(words).replace(r"\h", " ").replace(r"\N", "\n").replace(r"\n", "\n")


def tidy(cues: Iterable[Cue]) -> list[Cue]:
    """In time order, on one line each, with their speakers, and without what rolling captions repeat."""
    kept: list[Cue] = []
    above: list[str] = []
    for cue in sorted(cues, key=lambda cue: cue.start_s):
        # The word index drops an accent only where it is one character with its letter.
        text = unicodedata.normalize("NFC", cue.text.translate(_INVISIBLE))
        lines = [words for line in text.split("\n") if (words := " ".join(line.split()))]
        if not lines or cue.end_s < 0:
            continue
        start_s, end_s = max(0.0, cue.start_s), max(0.0, cue.start_s, cue.end_s)
        rolls = bool(kept) and cue.speaker == kept[-1].speaker and start_s <= kept[-1].end_s + ROLLING_GAP_S
        fresh = "\n".join(lines[_carried_over(above, lines) if rolls else 0 :])
        if rolls and (not fresh or _flat(fresh).startswith(f"{_flat(kept[-1].text)} ")):  # repeated, or grown
            kept[-1] = replace(kept[-1], end_s=max(end_s, kept[-1].end_s), text=fresh or kept[-1].text)
        else:
            kept.append(Cue(start_s, end_s, fresh, cue.speaker))
        above = lines[-_ROLLING_LINES:]
    return with_speakers(kept)


def _flat(text: str) -> str:
    return text.replace("\n", " ")


def _carried_over(above: list[str], lines: list[str]) -> int:
    return next((count for count in range(len(above), 0, -1) if above[-count:] == lines[:count]), 0)


def _substation_cues(text: str) -> list[Cue]:
    cues = []
    fields = list(_USUAL_FIELDS)
    for number, line in enumerate(text.split("\n"), 1):
        kind, _, rest = line.strip().partition(":")
        if kind.lower() == "format":
            named = [field.strip().lower() for field in rest.split(",")]
            fields = named if {"start", "end", "text"} <= set(named) else fields  # styles have a format too
        elif kind.lower() == "dialogue":
            event = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
            timing = _TIMING.match(f"{event.get('start')} --> {event.get('end')}")
            if not timing or "text" not in event:
                raise ValueError(f"line {number} does not match the Format line of its events")
            cues.append(_timed(timing, plain_dialogue(event["text"])))
    return cues


def _block_cues(text: str) -> list[Cue]:
    """SubRip and WebVTT. A cue runs to the next timing, as blank lines are often missing or doubled."""
    webvtt = text.lstrip().startswith("WEBVTT")
    blocks: list[tuple[re.Match[str], list[str]]] = []
    body: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if timing := _TIMING.match(line):
            _drop_label(body, webvtt)
            body = []
            blocks.append((timing, body))
        elif "-->" in line and re.match(r"\s*-?\d+:\d", line):
            raise ValueError(f"line {number} is not a timing like 00:01:02,500 --> 00:01:04,000")
        elif webvtt and body and not body[-1].strip() and _VTT_ASIDE.match(line):
            body = []
        else:
            body.append(line)
    if not blocks and not webvtt and text.strip():
        raise ValueError("no line is a timing like 00:01:02,500 --> 00:01:04,000")
    cues = (_timed(timing, _BREAK.sub("\n", "\n".join(lines))) for timing, lines in blocks)
    return [part for cue in cues for part in in_parts(cue, _voiced_turns(cue.text))]


def _drop_label(body: list[str], webvtt: bool) -> None:
    """The line above a timing is the next cue's number or name, not this one's last words."""
    last = next((index for index in reversed(range(len(body))) if body[index].strip()), None)
    if last is None:
        return
    adjoins, apart = last == len(body) - 1, last > 0 and not body[last - 1].strip()
    numbered = body[last].strip("\ufeff \t").isdecimal()
    if (numbered and (adjoins or apart)) or (webvtt and adjoins and apart):
        del body[last:]


def _timed(timing: re.Match[str], text: str) -> Cue:
    return Cue(_seconds(*timing.groups()[:4]), _seconds(*timing.groups()[4:]), text)


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return round(int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}"), 3)


def _plain_markup(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", text))


def _voiced_turns(text: str) -> list[Turn]:
    """By WebVTT's voice tags. What comes before the first, such as a dash, goes with it."""
    before, *parts = map(_plain_markup, _VOICE.split(text))
    turns: list[Turn] = []
    for name, words in zip(parts[::2], parts[1::2], strict=True):
        name = " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())
        speaker, words = name[:MAX_SPEAKER_CHARS] or None, words.removeprefix(f"{name}:") if name else words
        if turns and turns[-1][0] == speaker:
            before = turns.pop()[1]
        turns.append((speaker, f"{before} {words}"))
        before = ""
    return turns or [(None, before)]
