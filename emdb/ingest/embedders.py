"""Keeps the vectors of two models out of one table: an embedder can change only if all is read again."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from emdb.errors import StoreError
from emdb.media.finding.original import is_intact
from emdb.schemas.footage import VideoRecord
from emdb.schemas.tables import EMBEDDED_STAGES
from emdb.text.files import real_path

if TYPE_CHECKING:
    from emdb.models.registry import Models
    from emdb.store.store import Store


class Embedders:
    def __init__(self, store: Store, models: Models, redo: frozenset[str], files: Sequence[Path]) -> None:
        self._store = store
        self._models = models
        self._redo = redo
        self._files = files

    def check(self, stages: Iterable[str]) -> None:
        """Refuse, before any work, a model that `claim` would."""
        for role in _roles_of(stages):
            self._outdated_videos(role)

    def claim(self, stages: Iterable[str]) -> None:
        """Bind the database to this run's models, before their first rows are stored."""
        for role in _roles_of(stages):
            if records := self._outdated_videos(role):
                getattr(self._models, role)  # load it first, so that a failure drops no rows
                for record in records:
                    self._store.ledger.restart(record.video.content_hash, _read_with(role, record))
                self._store.search.refresh_index()  # the new vectors may be of another width
            self._store.ledger.claim_model(role, self._models.name(role))

    def _outdated_videos(self, role: str) -> list[VideoRecord]:
        """The videos that hold another model's vectors. Raises unless this run reads them all again."""
        try:
            self._store.ledger.check_model(role, self._models.name(role))
        except StoreError as error:
            records = [record for record in self._store.ledger.records() if _read_with(role, record)]
            stages = {stage for record in records for stage in _read_with(role, record)}
            files = {file.resolve() for file in self._files if file.is_file()}
            if stages <= self._redo and all(
                is_intact(record) and real_path(record.video.path).resolve() in files for record in records
            ):
                return records
            raise StoreError(
                f"{error}; to change it, ingest all its videos at once with --redo {','.join(sorted(stages))}"
            ) from None
        return []


def _roles_of(stages: Iterable[str]) -> list[str]:
    return [role for role, embedded in EMBEDDED_STAGES.items() if set(stages) & set(embedded)]


def _read_with(role: str, record: VideoRecord) -> frozenset[str]:
    return frozenset(stage for stage in EMBEDDED_STAGES[role] if record.marks_s.get(stage))
