import shutil
from itertools import pairwise

import numpy as np
import pytest

from emdb.config.profiles import Choices
from emdb.errors import ModelError
from emdb.models.registry import Models
from emdb.models.speech import resemblyzer_files
from emdb.structure.speakers import group_voices
from tests.models.test_whisper import RATE, run_without_torch, spoken

SENTENCES = [
    "Good morning everyone, let us begin with the plans for the spring.",
    "The catering is too expensive, so we should look for another firm.",
    "Last year the projector broke in the middle of the very first talk.",
]


@pytest.mark.weights
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng to speak")
def test_two_voices_are_told_apart_whatever_they_say_and_however_loudly(load, tmp_path):
    lines = [
        gain * spoken(tmp_path, words, voice)
        for words, gain in zip(SENTENCES, (1, 0.3, 0.6), strict=True)
        for voice in ("en-us", "en-us+f4")
    ]
    lines.append(np.zeros(2 * RATE, np.float32))
    edges_s = np.cumsum([0, *map(len, lines)]) / RATE
    spans = list(pairwise(edges_s))
    *voiceprints, silence = load("speaker_embedder", "resemblyzer").voiceprints(
        [np.concatenate(lines)[:, None]], spans
    )
    assert silence is None
    assert group_voices(np.array(voiceprints), np.diff(edges_s)[:-1]) == [0, 1] * 3


@pytest.mark.weights
def test_it_is_converted_and_run_without_torch(tmp_path):
    (tmp_path / "pretrained.pt").write_bytes(resemblyzer_files._released())
    run_without_torch(
        f"from emdb.models.speech.resemblyzer import Resemblyzer; Resemblyzer({str(tmp_path)!r})", tmp_path
    )


def test_a_failed_download_and_an_unknown_model_say_what_to_do(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", "")
    with pytest.raises(ModelError, match="pip install --no-deps resemblyzer"):
        resemblyzer_files._downloaded()
    with pytest.raises(ModelError, match="cannot be the speaker_embedder"):
        _ = Models(Choices("cpu", {"speaker_embedder": "some/model"})).speaker_embedder
