"""Follows what ingest commits, and tells once of each run of footage that matches a query."""

from __future__ import annotations

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from emdb.config import alerts as config
from emdb.config import search as search_config
from emdb.config.ingest import MAX_HOLD_S
from emdb.errors import InputError
from emdb.query.ask.prompts import is_shown
from emdb.query.library import Library
from emdb.query.odds import sigmoid
from emdb.query.options import chance_of_yes
from emdb.query.question import check_length, tidy
from emdb.query.search.words import passage_logits
from emdb.schemas.footage import PREVIEWED, Floats
from emdb.schemas.live import Alert
from emdb.store.catalog import Catalog, CatalogEntry
from emdb.store.lance import col
from emdb.store.reads import CUE_TABLES, SOURCES, VIDEO_COLUMNS, vectors_of
from emdb.store.tables import of_video

_TABLES = ("keyframes", *CUE_TABLES)


class _Match(NamedTuple):
    time_s: float
    log_odds: float
    source: str = "visual"
    text: str = ""


class Alerter:
    def __init__(self, library: Library, query: str, videos: frozenset[str] | None) -> None:
        """Footage that is stored by now is not new."""
        check_length(query)
        self._library = library
        self._query = tidy(query, "the query")
        self._videos = videos
        self._catalog = library.store.ledger.catalog()
        self._read_s = {  # by content hash and table: rows that start before this have been read
            (content_hash, table): _stored_s(entry, table)
            for content_hash, entry in self._catalog.entries.items()
            for table in _TABLES
        }
        self._views: dict[str, _View] = {}
        self._said_until_s: dict[tuple[str, str], float] = {}

    def follow(self, stop: threading.Event) -> Iterator[Alert]:
        """Models load first, so that a missing one fails now and not at the first visitor."""
        self._library.text_vector(self._query)
        _ = self._library.models.narrator
        while not stop.is_set():
            yield from self.poll()
            stop.wait(config.POLL_S)

    def poll(self) -> Iterator[Alert]:
        before, catalog = self._catalog, self._library.store.ledger.catalog()
        self._catalog = catalog
        for content_hash in before.entries.keys() - catalog.entries.keys():
            self._forget(content_hash)
        if self._videos is not None and not self._videos & catalog.entries.keys():
            raise InputError("the video was forgotten meanwhile")
        for content_hash, entry in catalog.entries.items() if catalog is not before else ():
            if entry != before.entries.get(content_hash) and content_hash in (self._videos or [content_hash]):
                video = entry.record.video
                for match in self._matches(catalog, entry):
                    score = sigmoid(match.log_odds / search_config.SCORE_SPREAD)
                    when = match.time_s, video.clock_time(match.time_s)
                    yield Alert(self._query, video.video_id, *when, score, match.source, match.text)

    def _matches(self, catalog: Catalog, entry: CatalogEntry) -> Iterator[_Match]:
        content_hash = entry.record.video.content_hash
        for table in _TABLES:
            since_s = self._read_s.get((content_hash, table), 0.0)
            if entry.mark_s(table) == PREVIEWED or not len(
                rows := self._rows(catalog, entry, table, since_s)
            ):
                continue
            last_s = rows[VIDEO_COLUMNS[table][0]][-1].as_py()
            self._read_s[content_hash, table] = math.nextafter(last_s, math.inf)
            if table in CUE_TABLES:
                yield from self._in_words(content_hash, table, rows)
                continue
            if content_hash not in self._views:
                earlier_s = since_s - config.USUAL_FRAMES * MAX_HOLD_S
                earlier = self._rows(catalog, entry, table, earlier_s, since_s)
                self._views[content_hash] = _View(self._library, self._query, content_hash, earlier)
            yield from self._views[content_hash].new_matches(rows)

    def _in_words(self, content_hash: str, table: str, rows: pa.Table) -> Iterator[_Match]:
        lines = rows.select(["start_s", "end_s", "text"]).to_pylist()
        scores = passage_logits(self._library, self._query, [line["text"] for line in lines])
        for line, score in zip(lines, scores.tolist(), strict=True):
            if score >= config.WORDS_LOG_ODDS:
                until_s = self._said_until_s.get((content_hash, table), -math.inf)
                self._said_until_s[content_hash, table] = max(until_s, line["end_s"])
                if line["start_s"] >= until_s + config.QUIET_S:
                    yield _Match(line["start_s"], score, SOURCES[table], line["text"])

    def _rows(
        self, catalog: Catalog, entry: CatalogEntry, table: str, start_s: float, end_s: float | None = None
    ) -> pa.Table:
        columns = VIDEO_COLUMNS[table]
        where = of_video(entry.record.video.content_hash) & (col(columns[0]) >= start_s)
        where = where if end_s is None else where & (col(columns[0]) < end_s)
        return self._library.store.ledger.committed(table, columns, where, catalog).sort_by(columns[0])

    def _forget(self, content_hash: str) -> None:
        self._views.pop(content_hash, None)
        for table in _TABLES:
            self._read_s.pop((content_hash, table), None)
            self._said_until_s.pop((content_hash, table), None)


class _View:
    """One video's pictures. The embedder proposes frames and the narrator checks them.

    The embedder's score alone says little: a person in plain view may score below an absent parcel.
    """

    def __init__(self, library: Library, query: str, content_hash: str, earlier: pa.Table) -> None:
        self._library = library
        self._query = query
        self._hash = content_hash
        self._recent = deque(self._scores(earlier), maxlen=config.USUAL_FRAMES)
        self._matched_until_s = -math.inf
        self._lasting_score = math.inf  # from which the last match goes on unchecked
        self._checked_s = -math.inf
        self._refused: Floats | None = None  # the vector of the last frame that failed its check

    def new_matches(self, rows: pa.Table) -> Iterator[_Match]:
        scores = self._scores(rows)
        self._recent += scores
        usual = float(np.quantile(self._recent, config.USUAL_QUANTILE))
        times_s = rows["time_s"].to_pylist(), rows["end_s"].to_pylist()
        for time_s, end_s, score, vector in zip(*times_s, scores, vectors_of(rows), strict=True):
            is_open = time_s < self._matched_until_s + config.QUIET_S
            if is_open and score >= self._lasting_score:
                self._matched_until_s = end_s
            elif self._passes(time_s, score, usual, vector):
                self._matched_until_s = end_s
                self._lasting_score = score - max(config.LASTING_MARGIN, (score - usual) / 2)
                if not is_open:
                    yield _Match(time_s, score)

    def _passes(self, time_s: float, score: float, usual: float, vector: Floats) -> bool:
        stands_out = score >= min(usual + config.CONTRAST, search_config.WEAK_LOG_ODDS)
        is_due = time_s >= self._checked_s + (config.STANDOUT_CHECK_S if stands_out else config.PLAIN_CHECK_S)
        is_refused = (
            self._refused is not None and self._refused @ vector >= search_config.SAME_FRAME_SIMILARITY
        )
        if score < config.LEAST_SCORE or is_refused or not is_due:
            return False
        pictures = []
        with suppress(InputError):  # it has just been dropped or forgotten
            pictures = self._library.store.reads.pictures(self._hash, [time_s])
        chance = (
            chance_of_yes(self._library.models.narrator, is_shown(pictures, self._query)) if pictures else 0
        )
        if chance >= (config.STANDOUT_CHANCE if stands_out else config.PLAIN_CHANCE):
            return True
        self._checked_s, self._refused = time_s, vector
        return False

    def _scores(self, rows: pa.Table) -> list[float]:
        if not len(rows):
            return []
        return self._library.logits(vectors_of(rows) @ self._library.text_vector(self._query)).tolist()


def _stored_s(entry: CatalogEntry, table: str) -> float:
    """What a stream's dearer stages have yet to read is old footage all the same."""
    video = entry.record.video
    return video.duration_s if video.is_stream else min(entry.mark_s(table), video.duration_s)
