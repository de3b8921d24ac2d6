"""The library's distinct moments that best match words or an example picture."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np

from emdb.config import search as config
from emdb.config.limits import MAX_RESULTS
from emdb.errors import InputError
from emdb.media.pictures.images import read_image
from emdb.query.library import Library
from emdb.query.odds import sigmoid
from emdb.query.question import check_length, tidy
from emdb.query.search import spoken
from emdb.query.search.words import lines_by_meaning, lines_by_words, passage_logits
from emdb.schemas.footage import Passage, Pixels
from emdb.schemas.results import Moment
from emdb.text.words import coverage


@dataclass(frozen=True)
class _Hit:
    content_hash: str
    time_s: float
    start_s: float
    end_s: float
    score: float
    source: str = "visual"
    text: str = ""

    @property
    def passage(self) -> Passage:
        return Passage(self.content_hash, self.start_s, self.end_s, self.text, self.source)


@dataclass
class _Group:
    """Hits that are one moment, led by the best."""

    lead: _Hit
    start_s: float
    end_s: float
    scores: dict[str, float] = field(default_factory=dict)  # the best of each source

    @property
    def score(self) -> float:
        """Odds add, so sources that agree lift a moment."""
        best = self.lead.score
        return best + math.log(sum(math.exp(score - best) for score in self.scores.values()))


def search(
    library: Library,
    videos: frozenset[str] | None,
    text: str | None,
    image: Path | None,
    k: int,
    speaker: str | None = None,
) -> list[Moment]:
    """Reads no video's timeline, so that it stays quick in any library."""
    if not 1 <= k <= MAX_RESULTS:
        raise InputError(f"k must be from 1 to {MAX_RESULTS:,}")
    if speaker is not None and image is not None:
        raise InputError("a speaker filters spoken words, so it cannot go with a picture")
    check_length(text or "")
    words = tidy(text or "", "the search") if text or image is None else ""
    example = read_image(image) if image else None
    known = {record.video.content_hash: record.video for record in library.store.ledger.records()}
    if not known or videos == frozenset():
        return []
    count = max(k, config.PASSAGE_CANDIDATES)
    if speaker is not None:
        hits = _speaker_hits(library, videos, words, count, speaker)
    else:
        hits = _picture_hits(library, videos, words, example, config.SEARCH_FRAMES_EACH * k)
    if speaker is None and example is None:
        to_beat = max([config.WEAK_LOG_ODDS, *(hit.score for hit in hits)]) - config.GUESS_MARGIN
        hits += _word_hits(library, videos, words, count, to_beat)
    groups = sorted(
        _grouped([hit for hit in hits if hit.content_hash in known]), key=lambda group: -group.score
    )[:k]
    speakers = library.store.reads.speakers.speakers_of([group.lead.passage for group in groups])
    return [
        Moment(
            video_id=known[group.lead.content_hash].video_id,
            start_s=group.start_s,
            end_s=group.end_s,
            time_s=group.lead.time_s,
            score=sigmoid(group.score / config.SCORE_SPREAD),
            source=group.lead.source,
            text=group.lead.text,
            weak=group.score < config.WEAK_LOG_ODDS,
            speaker=name,
            clock_time=known[group.lead.content_hash].clock_time(group.lead.time_s),
        )
        for group, name in zip(groups, speakers, strict=True)
    ]


def _picture_hits(
    library: Library, videos: frozenset[str] | None, words: str, example: Pixels | None, count: int
) -> list[_Hit]:
    if example is None:
        vector = library.text_vector(words)
    else:
        library.store.ledger.check_model("embedder", library.models.name("embedder"))
        vector = library.models.embedder.embed_images([example])[0]
        vector = vector + config.IMAGE_WORDS_WEIGHT * library.text_vector(words) if words else vector
    nearest = library.store.search.nearest_keyframes(vector, count, videos)
    cosines = np.array([cosine for *_, cosine in nearest], np.float32)
    # Two pictures are far more alike than a picture and its caption, so they get a scale of their own.
    scores = (
        library.logits(cosines)
        if example is None
        else config.IMAGE_SCALE * (cosines - config.SAME_SCENE_SIMILARITY)
    )
    return [
        _Hit(content_hash, at_s, at_s, end_s, float(score))
        for (content_hash, at_s, end_s, _), score in zip(nearest, scores, strict=True)
    ]


def _word_hits(
    library: Library, videos: frozenset[str] | None, words: str, count: int, to_beat: float
) -> list[_Hit]:
    """The reranker is most of a search's time, so it reads only the lines that could come near `to_beat`."""
    cosines = lines_by_meaning(library, words, videos, count)
    lines = list(dict.fromkeys(chain(*lines_by_words(library, words, videos, count), cosines)))
    least_cosine = min(cosines.values(), default=1.0)  # no line that is left out is nearer
    guesses = [_guess(words, line.text, cosines.get(line, least_cosine)) for line in lines]
    hopeful = {line.text: None for line, guess in zip(lines, guesses, strict=True) if guess >= to_beat}
    known = dict(zip(hopeful, passage_logits(library, words, list(hopeful)), strict=True))
    scores = {
        line: float(known.get(line.text, min(guess, config.WEAK_LOG_ODDS) - config.GUESS_MARGIN))
        for line, guess in zip(lines, guesses, strict=True)
    }
    named = spoken.named_speaker_scores(library, videos, words, count)
    return _line_hits(scores, named, spoken.misheard_scores(library, videos, words, count))


def _speaker_hits(
    library: Library, videos: frozenset[str] | None, words: str, count: int, speaker: str
) -> list[_Hit]:
    own = spoken.lines_of_speaker(library, videos, speaker)
    lines = spoken.nearest_of(library, words, own, count)
    scores = dict(
        zip(lines, passage_logits(library, words, [line.text for line in lines]).tolist(), strict=True)
    )
    return _line_hits(scores, spoken.misheard_scores(library, videos, words, count, set(own)))


def _line_hits(*scorings: Mapping[Passage, float]) -> list[_Hit]:
    hits = []
    for line, score in (pair for scores in scorings for pair in scores.items()):
        # A narrative is a model's loose account of a whole episode: it backs other hits more than it leads.
        score = score / 2 - config.MEMORY_HANDICAP if line.source == "memory" else score
        middle_s = (line.start_s + line.end_s) / 2
        hits.append(
            _Hit(line.content_hash, middle_s, line.start_s, line.end_s, score, line.source, line.text)
        )
    return hits


def _guess(words: str, text: str, cosine: float) -> float:
    """Roughly the most that `passage_logits` would give. A paraphrase or a translation shares no words."""
    bias, by_words, by_meaning = config.PASSAGE_GUESS
    return bias + by_words * max(coverage(words, text), cosine) + by_meaning * cosine


def _grouped(hits: Sequence[_Hit]) -> list[_Group]:
    groups: dict[str, list[_Group]] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        start_s, end_s = hit.start_s, hit.end_s
        own = groups.setdefault(hit.content_hash, [])
        gap_s = config.SEARCH_GAP_S
        group = next((g for g in own if start_s <= g.end_s + gap_s and end_s >= g.start_s - gap_s), None)
        if group is None:
            own.append(group := _Group(hit, start_s, end_s))
        elif (
            hit.source == group.lead.source == "visual" and hit.score >= group.lead.score - config.HIT_MARGIN
        ):
            group.start_s, group.end_s = min(group.start_s, start_s), max(group.end_s, end_s)
        group.scores.setdefault(hit.source, hit.score)
    return [group for own in groups.values() for group in own]
