import numpy as np
import pytest

from emdb.ingest.speech import spoken_chunks, subtitle_chunks
from emdb.schemas.footage import Cue

RATE = 16_000


class Words:
    """Hears each unbroken run of sound as a word."""

    def transcribe(self, sound):
        edges_s = np.flatnonzero(np.diff(sound > 0, prepend=False, append=False)).reshape(-1, 2) / RATE
        return [Cue(start_s, end_s, "word") for start_s, end_s in edges_s]


def talk(duration_s):
    """Words of 1.4 s every 1.7 s, so that one lies across each chunk's end."""
    return (np.arange(duration_s * RATE) % (17 * RATE // 10) < 14 * RATE // 10).astype(np.float32)


@pytest.mark.parametrize("duration_s", [17, 119, 136, 255, 122 + 14 * 17])
def test_no_word_is_cut_lost_or_doubled(duration_s):
    sound = talk(duration_s)
    heard = [cue for _, cues in spoken_chunks(np.array_split(sound, 7), 0.0, Words()) for cue in cues]
    assert np.allclose(
        [(cue.start_s, cue.end_s) for cue in heard],
        [(cue.start_s, cue.end_s) for cue in Words().transcribe(sound)],
    )


@pytest.mark.parametrize("duration_s", [123, 300])
def test_resuming_hears_the_same(duration_s):
    sound = talk(duration_s)
    whole = list(spoken_chunks([sound], 0.0, Words()))
    assert list(spoken_chunks(np.array_split(sound[120 * RATE :], 3), 120.0, Words())) == whole[1:]


def test_subtitles_go_to_the_chunk_they_start_in_and_empty_chunks_cost_nothing():
    early, across, late = Cue(1, 2, "a"), Cue(119, 123, "b"), Cue(360_000, 360_001, "c")
    assert subtitle_chunks([early, across, late], 0) == [(0, [early, across]), (360_000, [late])]
    assert subtitle_chunks([early, across, late], 120) == [(360_000, [late])]
