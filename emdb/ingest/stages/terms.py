"""What a transcriber is told to expect: the user's terms, and the rare words on screen."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from emdb.config import speech as config
from emdb.config.limits import MAX_SETTINGS_BYTES
from emdb.schemas.footage import Cue
from emdb.text.files import read_text

_WORD = re.compile(r"(?<![\w./@-])[A-Za-z]{4,20}(?![\w/@]|\.\w)")  # but no part of an address


def listed_terms(recording: Path) -> list[str]:
    """From the lists in its folder and in those above, nearest first. Lines or commas part the terms."""
    files = filter(os.path.isfile, (folder / config.TERMS_FILE for folder in recording.parents))
    parts = (part for file in files for part in re.split(r"[\n\t,;]", read_text(file, MAX_SETTINGS_BYTES)))
    return list(dict.fromkeys(term for part in parts if (term := " ".join(part.split()).strip('"'))))


def screen_terms(screenfuls: Iterable[Cue]) -> list[str]:
    """Those shown longest, in the spelling shown longest. A misreading seldom lasts."""
    shown_s: dict[str, float] = defaultdict(float)
    for screenful in screenfuls:
        for word in dict.fromkeys(_WORD.findall(screenful.text)):
            shown_s[word] += screenful.end_s - screenful.start_s
    terms: dict[str, str] = {}
    for word in sorted(shown_s, key=lambda word: -shown_s[word]):
        if shown_s[word] >= config.MIN_TERM_SHOWN_S and _is_rare(word):
            terms.setdefault(word.lower(), word)
    return list(terms.values())[: config.MAX_TERMS]


def _is_rare(word: str) -> bool:
    from wordfreq import zipf_frequency  # slow to import

    return zipf_frequency(word, "en") < config.MAX_TERM_ZIPF
