"""Single lines from all over a recording. Passages are too long for a list, or for a second try."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emdb.config import search as config
from emdb.query.findings import Finding, Scope, Span
from emdb.query.library import Library
from emdb.query.memory import timeline
from emdb.query.memory.slides import is_furniture, is_slide
from emdb.query.search.words import lines_by_meaning, lines_by_words
from emdb.schemas.footage import Passage
from emdb.text.speakers import attributed
from emdb.text.words import coverage, letters


def skim(
    library: Library, wordings: Sequence[str], scope: Scope, most_bytes: int, read: Sequence[Finding] = ()
) -> list[Finding]:
    """The best lines that fit and have not been read, as entries of the timeline, best first."""
    known = {letters(text) for entry in read for text in entry.text.splitlines()}
    lines = _distinct_lines(library, _likely_rows(library, wordings, scope), scope.span)
    lines = _with_their_slides(_scored(library, wordings, lines))
    chosen: dict[tuple, list[int]] = {}
    for place in sorted(range(len(lines)), key=lambda place: -lines[place].rank):
        line = lines[place]
        size_bytes = timeline.size_bytes([line]) - timeline.LABEL_BYTES * (_row_of(line) in chosen)
        if size_bytes <= most_bytes and letters(line.text) not in known:
            chosen.setdefault(_row_of(line), []).append(place)
            most_bytes -= size_bytes
    return [
        replace(lines[places[0]], text="\n".join(lines[place].text for place in sorted(places)))
        for places in chosen.values()
    ]


def _scored(library: Library, wordings: Sequence[str], lines: Sequence[Finding]) -> list[Finding]:
    """A line scores by the wording that it is nearest to, in meaning and in words."""
    texts = [line.text for line in lines]
    shares = np.array([[coverage(wording, text) for wording in wordings] for text in texts])
    scores = config.SKIM_WORDS_WEIGHT * shares
    if texts and library.models.name("text_embedder"):
        embed = library.models.text_embedder.embed
        scores += embed(texts) @ embed(wordings).T
    return [replace(line, score=float(own.max())) for line, own in zip(lines, scores, strict=True)]


def _with_their_slides(lines: Sequence[Finding]) -> list[Finding]:
    """What stands under a heading that matches seldom matches too. A crowded screen gives its best alone."""
    rows = defaultdict(list)
    for line in lines:
        rows[_row_of(line)].append(line)
    kept = []
    for own in rows.values():
        if own[0].source == "speech" or is_slide(own[0].footage, own[0].span):
            least = max(line.score for line in own) - config.SKIM_SLIDE_HANDICAP
            kept += [replace(line, score=max(line.score, least)) for line in own]
        else:
            best = max(own, key=lambda line: line.score)
            kept.append(replace(best, boost=-config.SKIM_GLIMPSE_PENALTY))
    return kept


def _row_of(line: Finding) -> tuple:
    return line.footage, line.source, line.span


def _likely_rows(library: Library, wordings: Sequence[str], scope: Scope) -> list[Passage]:
    count, query = config.ROWS_SKIMMED, " ".join(wordings)
    rows = [row for found in lines_by_words(library, query, scope.videos, count) for row in found]
    for wording in wordings:
        rows += lines_by_meaning(library, wording, scope.videos, count)
    if scope.only_video:  # a slide of figures or addresses is near to no wording
        screens = library.footage(scope.only_video).words_in(scope.span, "text")
        rows += sorted(screens, key=lambda row: -_span(row).length_s)[:count]
    askable = {video.content_hash for video in library.askable(scope)}
    usable = [
        row
        for row in dict.fromkeys(rows)
        if row.source != "memory" and row.content_hash in askable and scope.span.meets(_span(row))
    ]
    videos = list(dict.fromkeys(row.content_hash for row in usable))[: config.VIDEOS_SEARCHED]
    return [row for row in usable if row.content_hash in videos]


def _distinct_lines(library: Library, rows: Sequence[Passage], bounds: Span) -> list[Finding]:
    """A screen's line stands where it stayed longest, which is where OCR most often read it right."""
    spoken, screens = list[Finding](), list[Finding]()
    for row in sorted(rows, key=lambda row: -_span(row).length_s):
        footage, span = library.footage(row.content_hash), _span(row).within(bounds)
        if not timeline.is_loop(row.text):
            text = attributed(footage.speakers.get(row), row.text)
            entry = Finding(footage, span, span.start_s, row.source, text)
            (spoken if row.source == "speech" else screens).append(entry)
    written = [
        replace(screen, text=text)
        for screen in timeline.only_new_text(screens)
        for text in screen.text.splitlines()
        if len(letters(text)) >= config.SKIMMED_LETTERS and not is_furniture(screen.footage, text)
    ]
    return [*spoken, *written[: config.LINES_SKIMMED]]


def _span(row: Passage) -> Span:
    return Span(row.start_s, row.end_s)
