"""Tells dialogue from other things in subtitle files, such as camera logs and chapter titles."""

import re
from collections.abc import Sequence
from statistics import median

from emdb.config import speech as config
from emdb.schemas.footage import Cue

_OTHER_LABEL = re.compile(
    r"\b(forced|signs?|songs?|karaoke|commentary|chapters?|thumbnails?|storyboard|telemetry|chat|danmaku)\b"
)
_WHOLE_LABEL = re.compile(r"\b(full|complete|dialog(ue)?|non|not|no)\b")
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_DATA = re.compile(r'^[\[{]+\s*"|^\S+\.(jpe?g|png|webp)(#\S*)?$|^\$[A-Z]{5},', re.IGNORECASE)
_CREDIT = re.compile(
    r"https?://|www\.|^\W*(subtitle[sd]|synced|downloaded)\b.{0,20}\b(by|from)\b", re.IGNORECASE
)
_FIGURE = re.compile(r"[-+]?\d+(?:[.,]\d+)*")
_LETTERS_A_FIGURE = 3  # speech has more than this; a time or a position has fewer
_SENTENCE_LETTERS = 16  # this many letters around one number make a sentence, not a counter


def names_no_dialogue(label: str) -> bool:
    """Whether a track's title or a file's tags say that it is something else: "Signs & Songs"."""
    label = label.casefold()
    return bool(_OTHER_LABEL.search(label)) and not _WHOLE_LABEL.search(label)


def is_dialogue(cues: Sequence[Cue]) -> bool:
    spoken = [cue.text for cue in cues if _could_be_said(cue.text)]
    if not spoken or len(spoken) < config.MIN_DIALOGUE_SHARE * len(cues):
        return False
    return not _is_log(spoken) and not _is_headings(cues)


def _could_be_said(text: str) -> bool:
    letters = _letters(_SOUND.sub("", text))
    has_words = letters > _LETTERS_A_FIGURE * len(_FIGURE.findall(text))
    return has_words and not _DATA.search(text) and not _CREDIT.search(text)


def _is_log(lines: list[str]) -> bool:
    """A camera's readings: the same few labels over and over, with other figures."""
    readings = [line for line in lines if _is_reading(line)]
    if len(readings) < max(config.MIN_LOG_CUES, len(lines) / 2):
        return False
    return len({_FIGURE.sub("", line) for line in readings}) <= config.MAX_LOG_PATTERNS * len(readings)


def _is_reading(line: str) -> bool:
    figures = len(_FIGURE.findall(line))
    return figures > 1 or (figures == 1 and _letters(line) < _SENTENCE_LETTERS)


def _is_headings(cues: Sequence[Cue]) -> bool:
    """Shown for long, with less than a letter to read each second."""
    shown_s = median(cue.end_s - cue.start_s for cue in cues)
    return shown_s >= config.MIN_HEADING_S and median(len(cue.text) for cue in cues) < shown_s


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))
