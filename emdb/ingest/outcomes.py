"""What became of each file, told as soon as it is known. Each problem is logged once."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.schemas.results import Ingested, Outcome
from emdb.text.files import printable_name

if TYPE_CHECKING:
    from emdb.ingest.inventory import Arrival
    from emdb.store.store import Store

log = logging.getLogger(__name__)


class Outcomes:
    def __init__(self, store: Store, on_result: Callable[[Ingested], None] | None) -> None:
        self._store = store
        self._on_result = on_result
        self._results: list[Ingested] = []
        self._warned: set[str] = set()  # hashes

    def refused(self, path: str, error: str) -> None:
        log.error("%s", error)
        self._tell(Ingested(path, "failed", error=error))

    def read(self, entry: Arrival, error: str | None) -> None:
        if error:
            log.error("%s", error)
        self._add(entry, "updated" if entry.record.marks_s else "ingested", error)

    def unchanged(self, entry: Arrival, error: str | None = None) -> None:
        """`error` is what another copy of it failed with."""
        self._add(entry, "duplicate" if entry.is_copy else "moved" if entry.is_moved else "unchanged", error)

    def stopped(self, entry: Arrival) -> None:
        self._add(entry, "stopped", None)

    def in_order_of(self, files: Sequence[Path]) -> list[Ingested]:
        """With each video as it is now."""
        videos = {record.video.content_hash: record.video for record in self._store.ledger.records()}
        places = {str(file): place for place, file in enumerate(files)}
        return [
            replace(result, video=videos.get(result.video.content_hash)) if result.video else result
            for result in sorted(self._results, key=lambda result: places[result.path])
        ]

    def _add(self, entry: Arrival, outcome: Outcome, error: str | None) -> None:
        record = self._store.ledger.record(entry.record.video.content_hash)
        video = record.video if record else None
        if video and not error and video.content_hash not in self._warned:
            self._warned.add(video.content_hash)
            for warning in video.warnings:
                log.warning("%s: %s", printable_name(Path(entry.path)), warning.message)
        self._tell(Ingested(entry.path, "failed" if error else outcome, video, error))

    def _tell(self, result: Ingested) -> None:
        self._results.append(result)
        if self._on_result:
            self._on_result(result)
