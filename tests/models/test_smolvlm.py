"""The converted networks and their caches, against transformers' own forward pass on the real weights."""

import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoTokenizer, SmolVLMImageProcessor

from emdb.config.profiles import PROFILES
from emdb.errors import InputError
from emdb.media.pictures.images import decode_jpeg, encode_jpeg
from emdb.models.language.smolvlm import SmolVlm
from emdb.models.runtime import hub, tensors
from emdb.schemas.footage import Picture

pytestmark = pytest.mark.weights
NAME = PROFILES["cpu"]["narrator"]
ORANGE = Picture("hash", 0.0, encode_jpeg(np.asarray(Image.new("RGB", (96, 64), "orange"))))
QUESTIONS = ["Is this a sunset? Answer yes or no.", "Is this paint? Answer yes or no."]


class Shelf:
    def __init__(self):
        self.features, self.saves = {}, 0

    def load_features(self, model, pictures):
        return {picture: self.features[picture] for picture in pictures if picture in self.features}

    def save_features(self, model, features):
        self.features |= features
        self.saves += len(features)


@pytest.fixture(scope="module")
def model():
    return SmolVlm(NAME, Shelf())


def test_shared_prefixes_give_the_librarys_probabilities_from_one_look_at_the_frame(model):
    ours = model.choose([[ORANGE, question] for question in QUESTIONS], ["Yes", "No"])
    again = model.choose([[ORANGE, QUESTIONS[1]]], ["Yes", "No"])
    assert model._feature_cache.saves == 1

    folder = hub.fetch(NAME)
    library, tokenizer = (
        tensors.load_model(AutoModelForImageTextToText, NAME),
        AutoTokenizer.from_pretrained(folder),
    )
    processor = SmolVLMImageProcessor.from_pretrained(folder, do_image_splitting=False)
    pixels = processor([[Image.fromarray(decode_jpeg(ORANGE.jpeg))]], return_tensors="pt")["pixel_values"]
    image = f"<fake_token_around_image><global-img>{'<image>' * 64}<fake_token_around_image>"
    text = f"<|im_start|>User:{image}{QUESTIONS[1]}<end_of_utterance>\nAssistant:"
    with torch.inference_mode():
        inputs = tokenizer(text, return_tensors="pt").to(library.device)
        chances = library(**inputs, pixel_values=pixels.to(library.device)).logits[0, -1].float().softmax(0)
    yes, no = (
        sum(chances[tokenizer.encode(f" {w}")[0]] for w in (word, word.lower())) for word in ("Yes", "No")
    )
    assert [ours[1, 0], again[0, 0]] == pytest.approx([float(yes / (yes + no))] * 2, abs=0.06)


def test_the_models_markers_in_a_subtitle_stay_text(model):
    assert model._tokenizer.token_to_id("<image>") not in model._tokens(["an <image> tag"], "")


def test_a_prompt_past_the_context_is_refused(model):
    with pytest.raises(InputError, match="8192 tokens"):
        model.choose([["word " * 9000]], ["Yes", "No"])
