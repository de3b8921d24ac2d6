"""The speech stage: subtitles or transcribed sound, a chunk at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from emdb.config import ingest as config
from emdb.config.media import SPEECH_RATE_HZ
from emdb.models.roles import Transcriber
from emdb.schemas.footage import Cue, Floats

ROLES = ("transcriber", "text_embedder")

CueChunk = tuple[float, list[Cue]]  # the chunk's start, and what is said in it


def subtitle_chunks(cues: Sequence[Cue], start_s: float) -> list[CueChunk]:
    chunks = defaultdict(list)
    for cue in cues:
        chunks[max(cue.start_s, 0.0) // config.CHUNK_S * config.CHUNK_S].append(cue)
    return [(chunk_s, chunks[chunk_s]) for chunk_s in sorted(chunks) if chunk_s >= start_s]


def spoken_chunks(blocks: Iterable[Floats], start_s: float, transcriber: Transcriber) -> Iterator[CueChunk]:
    """Transcribe sound that begins at `start_s`.

    A chunk runs from the first pause after its start to the first after its end. Both neighbours find
    that pause from the same few seconds, so no word is cut, lost or doubled, wherever a run resumes.
    """
    rate = SPEECH_RATE_HZ
    length, search = config.CHUNK_S * rate, config.PAUSE_SEARCH_S * rate
    source = iter(blocks)
    sound = np.zeros(0, np.float32)
    for chunk_s in count(start_s, config.CHUNK_S):
        sound = _top_up(sound, source, length + search)
        if not len(sound):
            return
        first = _pause(sound[:search]) if chunk_s else 0
        last = length + _pause(sound[length : length + search])
        offset_s = chunk_s + first / rate
        cues = transcriber.transcribe(sound[first:last]) if first < len(sound) else []
        yield (
            chunk_s,
            [Cue(round(offset_s + c.start_s, 2), round(offset_s + c.end_s, 2), c.text) for c in cues],
        )
        sound = sound[length:]


def _top_up(sound: Floats, source: Iterator[Floats], samples: int) -> Floats:
    parts, held = [sound], len(sound)
    while held < samples and (block := next(source, None)) is not None:
        parts.append(block)
        held += len(block)
    return np.concatenate(parts)


def _pause(sound: Floats) -> int:
    """The middle of the quietest stretch; or the end, if the sound stops within the search."""
    if len(sound) < config.PAUSE_SEARCH_S * SPEECH_RATE_HZ:
        return len(sound)
    width = int(config.PAUSE_S * SPEECH_RATE_HZ)
    energy = np.cumsum(np.square(sound, dtype=np.float64))
    return int(np.argmin(energy[width:] - energy[:-width])) + width // 2
