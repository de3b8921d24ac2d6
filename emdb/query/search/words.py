"""The whole passages of speech and screen text that best answer some words."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from emdb.config import search as config
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.timeline import is_loop, spoken, spoken_run
from emdb.query.search.ranking import Focus
from emdb.schemas.footage import Floats, Passage
from emdb.text.spellings import has_another_number, index_queries, spelled_as_in
from emdb.text.words import (
    coverage,
    differ_in_script,
    is_wordy,
    length_in_words,
    specificities,
    without_repeats,
    words_of,
)

_RANK_OFFSET = 5  # of reciprocal rank fusion; small, as the lists are short
_LONGEST_PASSAGE_S = 60.0
_STRETCH_S = 20.0  # a word counts once in each, so a slide that OCR read ten times is no commoner for it
_ONE_TERM = re.compile(r"\b\w+(?:[.:'\u2019]\w\w+)+")  # to the index, as is an address


def find_words(
    library: Library,
    wordings: Sequence[str],
    scope: Scope,
    sources: Sequence[str],
    focus: Focus | None = None,
) -> list[Finding]:
    """Best first, and no two alike. A passage scores by the wording that fits it best."""
    query = " ".join(dict.fromkeys(" ".join(wordings).split()))
    passages = candidate_passages(library, query, scope, sources, focus)
    texts = [passage.text for passage in passages]
    weights = rarities(library, library.footage(scope.only_video), query) if scope.only_video else None
    scores = np.max([_topic_logits(library, wording, texts, weights) for wording in wordings], axis=0)
    scored = [replace(passage, score=float(score)) for passage, score in zip(passages, scores, strict=True)]
    scored.sort(key=lambda passage: -passage.rank)
    if scored and scored[0].source == "speech":
        scored = _with_its_screen(scored, scope.span)
    return sorted(scored, key=lambda passage: -passage.rank)


def candidate_passages(
    library: Library, query: str, scope: Scope, sources: Sequence[str], focus: Focus | None = None
) -> list[Finding]:
    """By the indexes alone, which is quick: best first, and not yet scored by the reranker."""
    merits = _line_merits(library, query, scope, sources)
    footages = {key: library.footage(key) for key in {line.content_hash for line in merits}}
    candidates = []
    for line, merit in merits.items():
        for passage in passages_around(footages[line.content_hash], line, scope.span):
            nearness = float(focus.boosts(passage.footage, *passage.span)) if focus else 0.0
            boost = nearness - _screen_penalty(passage)
            candidates.append((merit * 2 ** (boost / 2), replace(passage, boost=boost)))
    chosen: list[Finding] = []
    for _, passage in sorted(candidates, key=lambda pair: -pair[0]):
        if len(chosen) < config.PASSAGES_RERANKED and _adds_to(passage, chosen):
            chosen.append(passage)
    return chosen


def mentioning_videos(library: Library, query: str, scope: Scope) -> list[Footage]:
    if scope.only_video:
        return [library.footage(scope.only_video)]
    lines = library.store.search.match_passages(index_queries(query), config.LIBRARY_FRAMES, scope.videos)
    askable = {video.content_hash for video in library.askable(scope)}
    likeliest = dict.fromkeys(line.content_hash for line in lines if line.content_hash in askable)
    return list(map(library.footage, list(likeliest)[: config.VIDEOS_LISTED]))


def lines_by_words(
    library: Library, query: str, videos: frozenset[str] | None, count: int
) -> list[list[Passage]]:
    """Stored lines by full text, best first, for each source."""
    matched = library.store.search.match_passages(index_queries(query), count, videos)
    return [[line for line in matched if line.source == source] for source in ("speech", "text", "memory")]


def rarities(library: Library, footage: Footage, query: str) -> dict[str, float]:
    """How much each word tells in this video. One that it never uses weighs as one that it uses once."""
    videos, stretches = frozenset([footage.video.content_hash]), footage.span.end_s / _STRETCH_S + 2
    weights = specificities(query)
    for word in weights:
        speech, screens, _ = lines_by_words(library, word, videos, len(footage.passages))
        used = {line.start_s // _STRETCH_S for line in speech + screens}
        weights[word] *= math.log(1 + stretches / max(len(used), 1))
    return weights


def lines_by_meaning(
    library: Library, query: str, videos: frozenset[str] | None, count: int
) -> dict[Passage, float]:
    """Stored lines that may paraphrase the query, best first, with their cosines."""
    store, models = library.store, library.models
    records = (
        record for record in store.ledger.records() if videos is None or record.video.content_hash in videos
    )
    if not models.name("text_embedder") or not any(
        {"speech", "text"} & set(record.marks_s) for record in records
    ):
        return {}
    store.ledger.check_model("text_embedder", models.name("text_embedder"))
    return store.search.nearest_passages(models.text_embedder.embed([query])[0], count, videos)


def passage_logits(
    library: Library, query: str, texts: Sequence[str], weights: Mapping[str, float] | None = None
) -> Floats:
    """The log-odds that each text is what the query is after. One with another number is a weak match."""
    logits = _topic_logits(library, query, texts, weights)
    is_other = np.array([has_another_number(query, text) for text in texts], bool)
    # This keeps their order, and leaves room for the picture to add its odds.
    capped = -np.logaddexp(-logits, config.HIT_MARGIN - config.WEAK_LOG_ODDS)
    return np.where(is_other, capped, logits)


def _topic_logits(
    library: Library, query: str, texts: Sequence[str], weights: Mapping[str, float] | None
) -> Floats:
    """By the reranker and by shared words. A line with another number may be what answers a question."""
    shares = np.array([_shared(query, text, weights) for text in texts], np.float32)
    literal = config.LITERAL_LOG_ODDS * (2 * shares - 1)
    if not texts or not library.models.name("reranker"):
        return literal
    respelled = [spelled_as_in(query, " ".join(text.split())) for text in texts]
    return literal + library.models.reranker.rerank(query, respelled)


def passages_around(footage: Footage, line: Passage, bounds: Span) -> Iterator[Finding]:
    """A spoken line among its neighbours; a screenful for as long as it stays, in parts if it is long."""
    if line.source == "memory":
        if (span := Span(line.start_s, line.end_s)).within(
            bounds
        ) == span:  # or it tells of other footage too
            yield Finding(footage, span, sum(span) / 2, "memory", line.text)
        return
    if line.source == "speech":
        near = footage.words_in(
            Span(line.start_s, line.end_s).widened(_LONGEST_PASSAGE_S).within(bounds), "speech"
        )
        if line in (lines := [cue for cue in near if not is_loop(cue.text)]):
            run = spoken_run(lines, lines.index(line), both_ways=True)
            yield replace(spoken(footage, lines[run.start : run.stop]), time_s=line.start_s)
        return
    shown = _showing(footage, line).within(bounds)
    time_s = max(line.start_s, bounds.start_s)
    texts = line.text.splitlines()
    if len(words_of(line.text)) < config.PAGE_WORDS:
        shown, texts = _with_neighbours(footage, shown, bounds)
    elif line.end_s - line.start_s <= config.SEARCH_GAP_S:
        texts = _fullest(footage, line, shown)
    part: list[str] = []
    for text in [*texts, None]:
        if part and (text is None or length_in_words(" ".join([*part, text])) > 2 * config.PASSAGE_WORDS):
            yield Finding(footage, shown, time_s, "text", "\n".join(part))
            part = []
        part.append(text or "")


def _with_its_screen(scored: list[Finding], bounds: Span) -> list[Finding]:
    """What is on screen while the best passage is spoken is nearly as likely to hold the answer."""
    said, *rest = scored
    screens = said.footage.words_in(said.span, "text")
    screen = max(
        screens, key=lambda row: Span(row.start_s, row.end_s).within(said.span).length_s, default=None
    )
    if not screen or len(words_of(screen.text)) < config.PAGE_WORDS:
        return scored
    shown = next(passages_around(said.footage, screen, bounds))
    known = next((passage for passage in rest if _repeats(shown, passage)), None)
    backed = known or replace(shown, score=-math.inf)
    backed = replace(backed, score=max(backed.score, said.score - config.SCREEN_HANDICAP))
    return [said, backed, *(passage for passage in rest if passage is not known)]


def _line_merits(library: Library, query: str, scope: Scope, sources: Sequence[str]) -> dict[Passage, float]:
    count = config.LINES_FETCHED
    rankings = []
    if scope.only_video:
        footage = library.footage(scope.only_video)
        if not footage.passages:
            return {}
        rankings.append(_unindexed_matches(footage, query))
        # Lines outside the span must not take the places.
        count += sum(not scope.span.meets(Span(line.start_s, line.end_s)) for line in footage.passages)
    askable = {video.content_hash for video in library.askable(scope)}
    merits: dict[Passage, float] = defaultdict(float)
    rankings += lines_by_words(library, query, scope.videos, count)
    rankings.append(list(lines_by_meaning(library, query, scope.videos, count)))
    for ranking in rankings:
        usable = (
            line
            for line in ranking
            if line.source in sources
            and line.content_hash in askable
            and scope.span.meets(Span(line.start_s, line.end_s))
        )
        for place, line in zip(range(config.LINES_FETCHED), usable, strict=False):
            merits[line] += 1 / (_RANK_OFFSET + place)
    best_first = sorted(merits, key=lambda line: -merits[line])
    videos = list(dict.fromkeys(line.content_hash for line in best_first))[: config.VIDEOS_SEARCHED]
    return {line: merit for line, merit in merits.items() if line.content_hash in videos}


def _unindexed_matches(footage: Footage, query: str) -> list[Passage]:
    """Lines that hold a word where the index cannot see it: in the speaker's name, or inside an address."""
    weights = specificities(query)
    lines = (
        line
        for line in footage.passages
        if weights.keys() & (words_of(" ".join([line.speaker or "", *_ONE_TERM.findall(line.text)])))
    )
    return sorted(lines, key=lambda line: -coverage(query, f"{line.speaker or ''} {line.text}", weights))


def _showing(footage: Footage, screen: Passage) -> Span:
    """Ingest starts a new row at each chunk and each slip of OCR."""
    screens = footage.words_in(footage.span, "text")
    span = Span(screen.start_s, screen.end_s)
    if screen not in screens:
        return span
    place = screens.index(screen)
    for neighbours in (reversed(screens[:place]), screens[place + 1 :]):
        for other in neighbours:
            shown = Span(other.start_s, other.end_s)
            if not span.widened(config.SEARCH_GAP_S).meets(shown) or not _holds(other.text, screen.text):
                break
            span = Span(min(span.start_s, shown.start_s), max(span.end_s, shown.end_s))
    return span


def _with_neighbours(footage: Footage, shown: Span, bounds: Span) -> tuple[Span, list[str]]:
    """A title card or a caption says little without the brief ones just before and after it."""
    screens = footage.words_in(shown.widened(config.SEARCH_GAP_S).within(bounds), "text")
    brief = [screen for screen in screens if len(words_of(screen.text)) < config.PAGE_WORDS]
    spans = [shown, *(Span(screen.start_s, screen.end_s) for screen in brief)]
    span = Span(min(part.start_s for part in spans), max(part.end_s for part in spans))
    return span.within(bounds), without_repeats(line for screen in brief for line in screen.text.splitlines())


def _fullest(footage: Footage, screen: Passage, shown: Span) -> list[str]:
    """A slide builds up, and credits scroll in, so the rest of a sentence may come a moment later."""
    later = (other for other in footage.words_in(shown, "text") if other.start_s >= screen.start_s)
    return max([screen, *later], key=lambda other: len(other.text)).text.splitlines()


def _screen_penalty(passage: Finding) -> float:
    """For a slide that is flicked past, and for formulas, which the reranker half likes for any query."""
    if passage.source != "text":
        return 0.0
    brevity = max(1 - passage.span.length_s / config.STEADY_SCREEN_S, 0)
    return config.BRIEF_SCREEN_PENALTY * brevity + config.FORMULA_PENALTY * (not is_wordy(passage.text))


def _adds_to(passage: Finding, chosen: Sequence[Finding]) -> bool:
    beside = sum(other.source == passage.source == "text" and other.meets(passage) for other in chosen)
    return beside < config.SCREENS_AT_ONCE and not any(_repeats(passage, other) for other in chosen)


def _repeats(passage: Finding, other: Finding) -> bool:
    if passage.source != other.source or passage.footage is not other.footage:
        return False
    if passage.source == "speech":
        return passage.span.within(other.span).length_s > passage.span.length_s / 2
    # While a slide is being changed, it is read with menus and pointers over it.
    is_glimpse = passage.span.length_s <= config.SEARCH_GAP_S
    return _holds(other.text, passage.text) or (is_glimpse and _holds(passage.text, other.text))


def _holds(text: str, part: str) -> bool:
    words = set(words_of(part))
    return len(words & set(words_of(text))) >= config.SAME_PASSAGE_SHARE * len(words)


def _shared(query: str, text: str, weights: Mapping[str, float] | None) -> float:
    """Texts in different scripts share no words, which says nothing against them."""
    share = coverage(query, text, weights)
    return max(share, 0.5) if differ_in_script(query, text) else share
