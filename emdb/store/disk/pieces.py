"""A stream's recorded pieces. Their names hold their times, so the files alone say what was recorded."""

from __future__ import annotations

import math
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from emdb.config.live import MAX_PIECE_S, PIECES_FOLDER_S, STREAMS_FOLDER
from emdb.schemas.live import Gap, Piece
from emdb.store.disk.faults import explained
from emdb.store.disk.files import flush, replacing

_NAME = re.compile(r"(\d+)-(\d+)\.mkv", re.ASCII)  # in milliseconds


class PieceFolder:
    def __init__(self, database: Path, content_hash: str) -> None:
        self._database = database
        self.path = database / STREAMS_FOLDER / content_hash

    def create(self) -> None:
        """Only this user can open it. Deletes what a killed recorder was writing."""
        with explained(self._database, "write to"):
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            flush(self.path.parent)
            for draft in self.path.glob("*/.*.draft"):
                draft.unlink()

    def add(self, start_s: float, end_s: float, content: bytes) -> Piece:
        """Whole or not at all. It fails if the stream has been forgotten."""
        start_ms, end_ms = round(start_s * 1000), round(end_s * 1000)
        folder = self.path / f"{start_ms // 1000 // PIECES_FOLDER_S:06}"
        piece = Piece(folder / f"{start_ms:012}-{end_ms:012}.mkv", start_ms / 1000, end_ms / 1000)
        with explained(self._database, "write to"):
            if not folder.exists():
                folder.mkdir()
                flush(self.path)
            with replacing(piece.path) as file:
                file.write(content)
        return piece

    def between(self, start_s: float = 0.0, end_s: float = math.inf) -> Iterator[Piece]:
        """Those that meet the span, in time order."""
        for folder in self._folders():
            first_s = int(folder.name) * PIECES_FOLDER_S
            if start_s < first_s + PIECES_FOLDER_S + 2 * MAX_PIECE_S and first_s < end_s:
                yield from (it for it in _pieces_in(folder) if start_s < it.end_s and it.start_s < end_s)

    def last(self) -> Piece | None:
        return next((found[-1] for folder in self._folders()[::-1] if (found := _pieces_in(folder))), None)

    def gaps(self, start_s: float = 0.0, end_s: float = math.inf) -> list[Gap]:
        """Between the pieces that meet a span."""
        pairs = pairwise(self.between(start_s, end_s))
        return [Gap(before.end_s, after.start_s) for before, after in pairs if before.end_s < after.start_s]

    def drop_before(self, time_s: float) -> None:
        """Delete the pieces that have ended by then."""
        with explained(self._database, "write to"):
            for piece in self.between(0.0, time_s):
                if piece.end_s <= time_s:
                    piece.path.unlink(missing_ok=True)
            for folder in self._folders():
                if (int(folder.name) + 1) * PIECES_FOLDER_S <= time_s:
                    with suppress(OSError):  # its last piece reaches past the time
                        folder.rmdir()

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def _folders(self) -> list[Path]:
        return sorted(self.path.glob("[0-9]" * 6))


def delete_forgotten(database: Path, library_hashes: Collection[str]) -> None:
    """Delete what a `forget` that was cut short left. Needs the folder's write lock."""
    for folder in (database / STREAMS_FOLDER).glob("*/"):
        if folder.name not in library_hashes:
            shutil.rmtree(folder, ignore_errors=True)


def _pieces_in(folder: Path) -> list[Piece]:
    named = ((path, _NAME.fullmatch(path.name)) for path in sorted(folder.glob("*.mkv")))
    return [Piece(path, int(times[1]) / 1000, int(times[2]) / 1000) for path, times in named if times]
