"""The rare words on screen, which a transcriber is told to expect."""

import re
from collections import defaultdict
from collections.abc import Iterable

from emdb.config import speech as config
from emdb.schemas.footage import Cue

_WORD = re.compile(r"(?<![\w./@-])[A-Za-z]{4,20}(?![\w/@]|\.\w)")  # but no part of an address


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
