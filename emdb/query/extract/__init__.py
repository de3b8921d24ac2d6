"""A table out of videos. Each model reply is stored as it comes, so a rerun does only what is new."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from emdb.config.memory import NARRATED_AT_ONCE
from emdb.errors import InputError
from emdb.query.extract.fields import Table
from emdb.query.extract.objects import seen_rows
from emdb.query.extract.plan import plan_rows
from emdb.query.extract.reading import lines_of, read_rows
from emdb.query.extract.replies import NotStored, Replies
from emdb.query.extract.rows import Row, as_arrow
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.memory.episodes import episode_spans
from emdb.schemas.results import Progress, Video

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extraction:
    library: Library
    table: Table
    stored_only: bool = False  # run no model, and give the rows that earlier runs reached
    on_progress: Callable[[Progress], None] | None = None
    workers: int = 1

    def rows(self, content_hashes: frozenset[str] | None, spans: Mapping[str, Span]) -> pa.Table:
        """By video, and then in time order. `spans`, by video id, limit the rows of streams."""
        videos = self.library.askable(Scope(content_hashes))
        known = content_hashes if content_hashes is not None else self.library.store.ledger.catalog().entries
        if (unread := len(known) - len(videos)) > 0 and not self.stored_only:
            log.warning("left out for not being ingested far enough: %d of %d videos", unread, len(known))
        rows = (it for it in self._all_rows(videos) if it[1].span.meets(spans.get(it[0], Span())))
        return as_arrow(self.table, rows)

    def _all_rows(self, videos: Sequence[Video]) -> Iterator[tuple[str, Row]]:
        for number, video in enumerate(videos, 1):
            report = self._reporter(video, number, len(videos))
            report(0.0)
            try:
                with suppress(NotStored):
                    rows = sorted(self._video_rows(video, report), key=lambda row: row.span)
                    yield from ((video.video_id, row) for row in rows)
            except InputError:
                if self.library.store.ledger.record(video.content_hash):  # else it was forgotten meanwhile
                    raise
            report(video.duration_s)

    def _video_rows(self, video: Video, report: Callable[[float], None]) -> list[Row]:
        footage = self.library.footage(video.content_hash)
        replies = Replies(self.library, video.content_hash, self.stored_only)
        plan = plan_rows(replies, self.table)
        narratives: list[Finding] = []
        # Where nobody speaks, even fields that sound like words may mean what goes by.
        if plan.source == "camera" or not footage.words_in(footage.span, "speech"):
            if rows := seen_rows(replies, plan.table, footage, plan.subject, report):
                return rows
            if rows is None and plan.source == "camera" and footage.video.has_picture:
                narratives = self._narratives(footage, report)
        return read_rows(replies, plan, lines_of(footage, narratives), self.workers, report)

    def _narratives(self, footage: Footage, report: Callable[[float], None]) -> list[Finding]:
        """One for each episode, as `remember` writes them."""
        builder = MemoryBuilder(self.library, lambda *_: None)
        sources = [builder.source(footage, span) for span in episode_spans(footage)]
        memories = builder.stored(sources)
        missing = [source for source in sources if source not in memories]
        if missing and self.stored_only:
            raise NotStored
        step = NARRATED_AT_ONCE * self.workers
        for batch in (missing[first : first + step] for first in range(0, len(missing), step)):
            report(batch[0].span.start_s)
            memories |= zip(batch, builder.memories(batch), strict=True)
        return [
            Finding(footage, source.span, source.span.start_s, "memory", memories[source].narrative)
            for source in sources
            if memories[source].narrative
        ]

    def _reporter(self, video: Video, number: int, count: int) -> Callable[[float], None]:
        def report(done_s: float) -> None:
            if self.on_progress:
                self.on_progress(
                    Progress(video.path, min(done_s, video.duration_s), video.duration_s, number, count)
                )

        return report
