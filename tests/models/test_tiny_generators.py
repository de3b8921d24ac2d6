"""SmolVLM and Whisper with random weights, for a machine that cannot fetch the real ones."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForImageTextToText

from emdb.config.media import SPEECH_RATE_HZ
from emdb.errors import InputError
from emdb.models.language.compact.engine import PICTURED
from emdb.models.language.conversation import NoToolsError
from emdb.models.language.smolvlm import SmolVlm
from emdb.models.roles import Transcript
from emdb.models.runtime.usage import metered
from emdb.models.speech.whisper_model import Decoding
from tests.models.samples import picture, plain

RED = picture(plain("red"))


def test_smolvlms_replies_in_one_batch_get_the_librarys_chances(load, model_name):
    model = load("narrator", "smolvlm")
    library = AutoModelForImageTextToText.from_pretrained(model_name("smolvlm"), dtype=torch.float32)
    requests = model._requests([[RED, "Is it red?"], [picture(plain("blue")), "Is it red?"]], "", 3)
    for channel, request, reply in zip((0, 2), requests, model._runner.run(requests), strict=True):
        pixels = -torch.ones(1, 1, 3, *[library.config.vision_config.image_size] * 2)
        pixels[:, :, channel] = 1
        ids = [library.config.image_token_id if token == PICTURED else token for token in request.tokens]
        with torch.inference_mode():
            logits = library(input_ids=torch.tensor([ids + reply.tokens[:-1]]), pixel_values=pixels).logits
        expected = logits[0, -3:].log_softmax(-1)[range(3), reply.tokens]
        assert reply.log_probs == pytest.approx(expected.tolist(), abs=0.15)


def test_smolvlm_says_what_it_is_without_its_weights(tmp_path):
    model = SmolVlm(str(tmp_path / "absent"), None)
    assert (model.sees_pictures, model.can_think) == (True, False)
    with pytest.raises(NoToolsError):
        model.converse("", [["Why?"]], [], 8)


def test_smolvlm_counts_its_tokens(load):
    model = load("narrator", "smolvlm")
    with metered() as usage:
        model.generate([[RED, "Why?"]] * 2, 3)
    assert (usage.requests, usage.tokens) == (2, 2 * (len(model._tokens([RED, "Why?"], "")) + 3))


def test_smolvlm_shortens_all_but_the_question(load):
    model = load("narrator", "smolvlm")
    with metered() as usage:
        model.choose([["x" * 3000, "Why?"]], "AB")
    assert 1000 < usage.tokens <= 2048
    with pytest.raises(InputError, match="reads 2048 tokens"):
        model.choose([["x" * 3000]], "AB")


def test_whisper_converts_from_a_folder_and_times_its_words_within_the_speech(load, monkeypatch):
    whisper = load("transcriber", "whisper")
    sound = np.random.default_rng(0).normal(0, 0.05, (6 * SPEECH_RATE_HZ, 1)).astype(np.float32)
    assert list(whisper.transcribe([sound])) == [Transcript([])]
    decode = whisper._model.decode

    def legible(*arguments):
        """The network's own first timestamps. Its words are random, and may be dropped as a loop."""
        return [
            Decoding([replace(decoding.segments[0], text="Hello.")], 0.0, 0.0, False)
            for decoding in decode(*arguments)
        ]

    monkeypatch.setattr(whisper._model, "decode", legible)
    monkeypatch.setattr(whisper._vad, "chances", lambda _: np.repeat(np.float32([0, 1, 0]), [30, 120, 38]))
    *_, transcript = whisper.transcribe([sound])
    assert {cue.text for cue in transcript.cues} == {"Hello."} and not transcript.lost
    assert all(0.7 <= cue.start_s <= cue.end_s <= 5.1 for cue in transcript.cues)
