import numpy as np
import pytest

from emdb.structure.speakers import group_voices, steady_labels


def lines_of(voices, lengths_s):
    """Voices 0.75 alike, as real ones are, in lines whose noise falls with their length."""
    random = np.random.default_rng(0)
    means = np.sqrt(0.75) * np.eye(256)[-1] + np.sqrt(0.25) * np.eye(256)[voices]
    rows = means + random.normal(size=means.shape) * np.sqrt(0.8 / lengths_s / 256)[:, None]
    return np.float32(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@pytest.mark.parametrize(("count", "lines"), [(1, 1), (1, 2500), (2, 12), (4, 40), (9, 300)])
def test_the_number_of_voices_is_found(count, lines):
    voices = np.arange(lines) // 2 % count
    lengths_s = np.random.default_rng(1).uniform(0.8, 6, lines)
    assert group_voices(lines_of(voices, lengths_s), lengths_s) == voices.tolist()


def test_a_stray_sound_is_no_speaker():
    lengths_s = np.array([5, 5, 2, 5, 5.0])
    voiceprints = lines_of([0] * 5, lengths_s)
    voiceprints[2] = np.eye(256)[7]
    assert group_voices(voiceprints, lengths_s) == [0] * 5


SPANS = [(0, 10), (10, 12), (12, 20)]
EARLIER = {(0, 9): "Speaker 1", (9, 12): "Speaker 2", (12, 20): "Speaker 3"}


@pytest.mark.parametrize(
    ("voices", "named", "numbers"),
    [
        ([0, 1, 2], {"Speaker 2"}, [1, 2, 3]),
        ([0, 0, 1], {"Speaker 3"}, [1, 1, 3]),
        ([0, 0, 1], {"Speaker 2"}, [1, 1, 3]),  # a name does not spread to the voice that swallowed its own
        ([0, 0, 1], set(), [1, 1, 2]),
    ],
)
def test_a_named_label_stays_with_its_voice(voices, named, numbers):
    assert steady_labels(SPANS, voices, EARLIER, named) == [f"Speaker {number}" for number in numbers]
