"""Spoken lines that the indexes cannot find: by who says them, and by how they sound."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from emdb.config import speech as config
from emdb.config.search import VIDEOS_SEARCHED, WEAK_LOG_ODDS
from emdb.config.speakers import SPEAKER_LINES_MATCHED
from emdb.query.library import Library
from emdb.query.search.words import passage_logits
from emdb.schemas.footage import Passage
from emdb.text.sounds import terms_in
from emdb.text.speakers import attributed, is_voice_label, name_words, names_holding, no_such_speaker
from emdb.text.spellings import index_queries
from emdb.text.words import STOP_WORDS, coverage, words_of

Videos = frozenset[str] | None


def lines_of_speaker(library: Library, videos: Videos, typed: str) -> list[Passage]:
    names = library.store.reads.speakers.all_names(videos)
    if not (wanted := names_holding(typed, names.values())):
        raise no_such_speaker(typed, names.values(), "the library" if videos is None else "the selection")
    return _said_by(library, {key for (key, _), name in names.items() if name in wanted}, wanted)


def nearest_of(library: Library, words: str, lines: Sequence[Passage], count: int) -> list[Passage]:
    """Up to `count` each of the lines that share most words, and of those that are nearest in meaning."""
    store, videos = library.store, frozenset(line.content_hash for line in lines)
    cosines = dict.fromkeys(lines, 0.0)
    if lines and library.models.name("text_embedder"):
        store.ledger.check_model("text_embedder", library.models.name("text_embedder"))
        every = store.search.speech_cosines(library.models.text_embedder.embed([words])[0], videos)
        cosines = {line: every.get(line, 0.0) for line in lines}
    by_words = store.search.match_passages(index_queries(words), SPEAKER_LINES_MATCHED, videos)
    rankings = [line for line in by_words if line in cosines], sorted(lines, key=lambda line: -cosines[line])
    return list(dict.fromkeys(line for found in rankings for line in found[:count]))


def named_speaker_scores(library: Library, videos: Videos, words: str, count: int) -> dict[Passage, float]:
    """The log-odds for lines whose speaker the search names. Each is read with that name before it."""
    asked = set(name_words(words)) - STOP_WORDS
    names = {
        key: name
        for key, name in library.store.reads.speakers.all_names(videos).items()
        if not is_voice_label(name) and any(len(word) > 2 and word in asked for word in name_words(name))
    }
    lines = _said_by(
        library, list(dict.fromkeys(key for key, _ in names))[:VIDEOS_SEARCHED], set(names.values())
    )
    texts = {line: attributed(line.speaker, line.text) for line in lines}
    best = sorted(lines, key=lambda line: -coverage(words, texts[line]))[:count]
    return dict(
        zip(best, passage_logits(library, words, [texts[line] for line in best]).tolist(), strict=True)
    )


def misheard_scores(
    library: Library, videos: Videos, words: str, count: int, among: Collection[Passage] | None = None
) -> dict[Passage, float]:
    """The log-odds for lines that sound like a rare word of the search. Each is read with that word."""
    heard: dict[Passage, tuple[float, str]] = {}
    for term in terms_in(words):
        lines = library.store.search.match_speech(term.pattern, videos, config.MAX_LINES_SOUNDED)
        lines = [line for line in lines if among is None or line in among]
        so_far = [heard.get(line, (1.0, line.text)) for line in lines]
        found = term.heard_in([text for _, text in so_far])
        for line, (earlier, text), (likeness, mended) in zip(lines, so_far, found, strict=True):
            if likeness >= config.MIN_SOUND_LIKENESS and term.word not in words_of(text):
                heard[line] = min(earlier, likeness), mended
    best = sorted(heard, key=lambda line: -heard[line][0])[:count]
    likenesses = np.array([heard[line][0] for line in best])
    logits = passage_logits(library, words, [heard[line][1] for line in best])
    most = WEAK_LOG_ODDS + config.SOUND_LOG_ODDS * (likenesses - config.SURE_SOUND_LIKENESS)
    return dict(zip(best, np.minimum(logits, most).tolist(), strict=True))


def _said_by(library: Library, content_hashes: Collection[str], names: Collection[str]) -> list[Passage]:
    lines = library.store.reads.spoken_lines(content_hashes)
    return [line for line in lines if line.speaker in names]
