"""What a transcriber is told to expect: the user's terms, and the rare words of the title and the screen."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from emdb.config import speech as config
from emdb.config.limits import MAX_SETTINGS_BYTES
from emdb.errors import InputError
from emdb.media.container import open_container
from emdb.schemas.footage import Cue
from emdb.text.files import printable_name, read_text, storable

Terms = str | os.PathLike[str] | Iterable[str] | None

_WORD = re.compile(r"(?<![\w./@-])[A-Za-z]{4,20}(?![\w/@]|\.\w)")  # but no part of an address

log = logging.getLogger(__name__)


def listed_terms(recording: Path) -> list[str]:
    """From the lists in its folder and in those above, nearest first. Lines or commas part the terms."""
    files = filter(os.path.isfile, (folder / config.TERMS_FILE for folder in recording.parents))
    return _distinct(part for file in files for part in _parts_of(file))


def checked_vocabulary(vocabulary: Terms) -> tuple[str, ...]:
    """From a file like those lists, or from the terms themselves."""
    if vocabulary is None:
        return ()
    if isinstance(vocabulary, str | os.PathLike):
        file = Path(vocabulary).expanduser()
        if not (terms := _distinct(_parts_of(file))):
            raise InputError(f"{printable_name(file)} holds no terms; write one a line")
    else:
        parts = list(vocabulary) if isinstance(vocabulary, Iterable) else [vocabulary]
        if not all(isinstance(part, str) for part in parts):
            raise InputError("the vocabulary must be a file, or a list of names and terms")
        terms = _distinct(map(storable, parts))
    sizes_bytes = accumulate(len(f"{term}, ".encode()) for term in terms)
    fitting = max(sum(size <= config.MAX_VOCABULARY_BYTES for size in sizes_bytes), 1)
    if fitting < len(terms):
        log.warning("the transcriber has room for only the first %d of the %d terms", fitting, len(terms))
    return tuple(term[: config.MAX_VOCABULARY_BYTES] for term in terms[:fitting])


def title_terms(recording: Path) -> list[str]:
    """The rare words of its title tag and of its name, less the id that yt-dlp adds."""
    with open_container(recording) as container:
        tags = {key.lower(): value for key, value in container.metadata.items()}
    title = re.sub(r"\[[\w-]+\]|[_.-]", " ", f"{tags.get('title', '')} {recording.stem}")
    return list(filter(_is_rare, dict.fromkeys(_WORD.findall(title))))[: config.MAX_TITLE_TERMS]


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


def _parts_of(file: Path) -> list[str]:
    return re.split(r"[\n\t,;]", read_text(file, MAX_SETTINGS_BYTES))


def _distinct(parts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(term for part in parts if (term := " ".join(part.split()).strip('"'))))


def _is_rare(word: str) -> bool:
    from wordfreq import zipf_frequency  # slow to import

    return zipf_frequency(word, "en") < config.MAX_TERM_ZIPF
