"""Runs the speech stage over pieces, from one pause to another so that no word is cut."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from emdb.config.live import PAUSE_SEARCH_S, SPEECH_BATCH_S
from emdb.config.media import SPEECH_RATE_HZ
from emdb.config.speech import PAUSE_S
from emdb.errors import MediaError
from emdb.ingest.reader import Chunk, stage_table
from emdb.ingest.stages.speech import SpeechChunk, SpeechOptions, read_speech
from emdb.media.live.pieces import piece_sound, write_sound
from emdb.schemas.footage import Floats
from emdb.schemas.live import Piece
from emdb.schemas.results import Video

if TYPE_CHECKING:
    from emdb.models.registry import Models


def read_sound(
    models: Models,
    video: Video,
    options: SpeechOptions,
    pieces: Sequence[Piece],
    start_s: float,
    scratch: Path,
    *,
    is_last: bool,
) -> Chunk:
    """`pieces` run on without a gap. Unless they are the last before one, the chunk ends at a pause."""
    first_s = max(start_s, pieces[0].start_s)
    sound = np.concatenate(list(map(_sound_of, pieces)))
    sound = sound[round((first_s - pieces[0].start_s) * SPEECH_RATE_HZ) :]
    end_s = float(pieces[-1].seconds.stop) if is_last else pieces[-1].end_s
    if not is_last or len(sound) > SPEECH_BATCH_S * SPEECH_RATE_HZ:
        sound = sound[: int(SPEECH_BATCH_S * SPEECH_RATE_HZ)]
        sound = sound[: _last_pause(sound)]
        end_s = first_s + len(sound) / SPEECH_RATE_HZ
    rows, warning = [], None
    if sound.any():
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            write_sound(sound, path := Path(folder, "sound.wav"))
            excerpt = replace(video, path=str(path), duration_s=len(sound) / SPEECH_RATE_HZ)
            for event in read_speech(excerpt, 0.0, models, options):
                if isinstance(event, SpeechChunk):
                    rows += event.rows or []
                    warning = warning or event.warning
    placed = [{**row, **{key: round(first_s + row[key], 2) for key in ("start_s", "end_s")}} for row in rows]
    return Chunk({"speech": stage_table("speech", start_s, placed)}, end_s, warning=warning)


def _sound_of(piece: Piece) -> Floats:
    with suppress(MediaError):  # the picture stages report it
        return piece_sound(piece)
    return np.zeros(round((piece.end_s - piece.start_s) * SPEECH_RATE_HZ), np.float32)


def _last_pause(sound: Floats) -> int:
    """The middle of the quietest stretch near the end; of equals, the latest."""
    width, search = int(PAUSE_S * SPEECH_RATE_HZ), min(int(PAUSE_SEARCH_S * SPEECH_RATE_HZ), len(sound) // 2)
    if search <= width:
        return len(sound)
    energy = np.cumsum(np.square(sound[: -search - 1 : -1], dtype=np.float64))
    return len(sound) - int(np.argmin(energy[width:] - energy[:-width])) - width // 2
