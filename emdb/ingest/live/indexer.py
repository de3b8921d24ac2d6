"""Indexes the pieces. New frames always go first, and the dearer stages take the time that is left."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from emdb.config import live as config
from emdb.errors import MediaError, ModelError
from emdb.ingest.live.pictures import PictureReader
from emdb.ingest.live.sound import read_sound
from emdb.ingest.reader import Chunk
from emdb.ingest.stages.speech import SpeechOptions
from emdb.schemas.footage import VideoRecord
from emdb.schemas.live import Piece
from emdb.text.languages import language_of
from emdb.text.timecodes import format_span

if TYPE_CHECKING:
    from emdb.models.registry import Models
    from emdb.store.streams import StreamStore

_FIRST = ("change", "speech")  # the cheapest, then the one that is missed most; the rest keep their order

log = logging.getLogger(__name__)


class Indexer:
    """Holds no place of its own: the record's marks and the pieces on the disk say what is left."""

    def __init__(
        self,
        stream: StreamStore,
        models: Models,
        stages: Sequence[str],
        speech_options: SpeechOptions,
        scratch: Path,
    ) -> None:
        self._stream = stream
        self._models = models
        self._dear_stages = sorted(
            (stage for stage in stages if stage != "frames"), key=lambda stage: stage not in _FIRST
        )
        self._speech_options = speech_options
        self._scratch = scratch
        self._pictures = PictureReader(models)
        self._heard: tuple[float, float] | None = None  # the speech's and the frames' marks when last level

    def index_frames(self) -> bool:
        """Make the next few pieces searchable. False if none is waiting."""
        record = self._stream.record
        chunks: list[Chunk] = []
        mark_s, recorded_s = record.marks_s["frames"], 0.0
        while recorded_s < config.FRAMES_BATCH_S and (piece := self._piece_at(mark_s)):
            if piece.seconds.start > mark_s:
                chunks.append(self._pictures.read_gap("frames", mark_s, piece.seconds.start, record.video))
            chunks.append(self._read("frames", piece, record))
            mark_s, recorded_s = piece.seconds.stop, recorded_s + len(piece.seconds)
        self._commit(chunks)
        return bool(chunks)

    def index_rest(self, *, is_over: bool = False) -> bool:
        """Take each other stage one step towards the frames. False if all are level with them.

        `is_over` says that no piece is coming. It stops as soon as a new piece waits.
        """
        record = self._stream.record
        level_s, chunks = record.marks_s["frames"], list[Chunk]()
        for stage in self._dear_stages:
            if chunks and self._piece_at(level_s):
                break
            if chunk := self._step(stage, record, is_over):
                chunks.append(chunk)
                if level_s - chunk.mark_s > config.PIECE_S:
                    break  # a cheaper stage catches up before a dearer one gets time
        self._commit(chunks)
        return bool(chunks)

    def stages_behind(self, by_s: float) -> list[str]:
        """Those that have more recorded footage than this left to read."""
        marks_s = self._stream.record.marks_s

        def is_behind(mark_s: float) -> bool:
            lengths_s = (it.end_s - max(it.start_s, mark_s) for it in self._stream.pieces.between(mark_s))
            return any(total_s > by_s for total_s in accumulate(lengths_s))

        return [stage for stage in ("frames", *self._dear_stages) if is_behind(marks_s[stage])]

    def _step(self, stage: str, record: VideoRecord, is_over: bool) -> Chunk | None:
        mark_s, level_s = record.marks_s[stage], record.marks_s["frames"]
        if mark_s >= level_s:
            return None
        if stage == "speech":
            return self._hear(record, is_over)
        piece = self._piece_at(mark_s)
        if piece and piece.seconds.start < level_s:
            return self._read(stage, piece, record)
        return self._pictures.read_gap(stage, mark_s, level_s, record.video)  # its pieces were deleted

    def _hear(self, record: VideoRecord, is_over: bool) -> Chunk | None:
        """The sound after the last pause waits for the next piece, if one is coming."""
        mark_s, level_s = record.marks_s["speech"], record.marks_s["frames"]
        if self._heard == (mark_s, level_s) and not is_over:
            return None
        run: list[Piece] = []
        is_last = is_over
        for piece in self._stream.pieces.between(mark_s, level_s):
            if piece.seconds.stop > level_s:
                break
            if run and (piece.start_s > run[-1].end_s or run[-1].end_s > mark_s + config.SPEECH_BATCH_S):
                is_last = piece.start_s > run[-1].end_s
                break
            run.append(piece)
        if not run:
            return self._pictures.read_gap("speech", mark_s, level_s, record.video)
        hear = partial(read_sound, self._models, record.video, self._speech_options, run, mark_s)
        chunk = self._or_left_out(
            "speech", mark_s, run[-1], record, lambda: hear(self._scratch, is_last=is_last)
        )
        if run[-1].seconds.stop == level_s and run[-1].end_s - mark_s <= config.SPEECH_BATCH_S:
            self._heard = chunk.mark_s, level_s
        return chunk

    def _read(self, stage: str, piece: Piece, record: VideoRecord) -> Chunk:
        read = partial(self._pictures.read, stage, piece, record.video)
        return self._or_left_out(stage, piece.seconds.start, piece, record, read)

    def _or_left_out(
        self, stage: str, start_s: float, last: Piece, record: VideoRecord, read: Callable[[], Chunk]
    ) -> Chunk:
        """One bad piece must not end the recording, and end it again at every restart."""
        try:
            return read()
        except ModelError:
            raise
        except Exception as error:
            cause = str(error) if isinstance(error, MediaError) else repr(error)
            span = format_span(start_s, last.end_s)
            log.warning("%s of %s is left out of the %s stage: %s", span, record.video.video_id, stage, cause)
            return self._pictures.read_gap(stage, start_s, last.seconds.stop, record.video)

    def _piece_at(self, mark_s: float) -> Piece | None:
        """The first that has a second left to read."""
        pieces = self._stream.pieces.between(mark_s)
        return next((piece for piece in pieces if piece.seconds and piece.seconds.start >= mark_s), None)

    def _commit(self, chunks: Sequence[Chunk]) -> None:
        if not chunks:
            return
        marks_s = {stage: float(chunk.mark_s) for chunk in chunks for stage in chunk.rows}
        rows = {
            stage: pa.concat_tables(chunk.rows[stage] for chunk in chunks if stage in chunk.rows)
            for stage in marks_s
        }
        said = rows["speech"]["text"].to_pylist() if "speech" in rows else []

        def advanced(record: VideoRecord) -> VideoRecord:
            video = replace(
                record.video,
                duration_s=marks_s.get("frames", record.video.duration_s),
                language=record.video.language or language_of(said),
            )
            warnings = [*video.warnings, *(chunk.warning for chunk in chunks if chunk.warning)]
            return replace(record, video=video, marks_s={**record.marks_s, **marks_s}).with_warnings(warnings)

        self._stream.commit(rows, advanced)
