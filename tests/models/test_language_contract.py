"""What every narrator, reasoner and answerer must do."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

from emdb.config.profiles import Choices, Server
from emdb.errors import ModelError
from emdb.models.language.compact.model import CompactModel
from emdb.models.language.sentences import whole_sentences
from emdb.models.registry import Models
from tests.models.samples import picture, plain, real
from tests.models.stand_in import StandIn

RED = picture(plain("red"))
SHOWN = [RED, "What colour is this?\nA. blue\nB. red\nAnswer with a letter."]
READ = ["Is ice cold? ", "Answer Yes or No."]


class MemoryCache(dict):
    def load_features(self, model, pictures):
        return {picture: self[picture] for picture in pictures if picture in self}

    def save_features(self, model, features):
        self.update(features)


@pytest.fixture(
    scope="module", params=["qwen3", "compact", "qwen3_vl", "qwen25_vl", "server", real("narrator")]
)
def model(request, model_name, load_chat):
    if request.param == "server":
        pytest.importorskip("openai")
        with StandIn() as server:
            yield Models(Choices("cpu", {"answerer": Server(server.url, "m")})).answerer
    elif request.param == "qwen3":
        yield load_chat("qwen3")
    elif request.param == "compact":
        yield CompactModel(model_name("qwen3"))
    else:
        yield Models(Choices("cpu", {"answerer": model_name(request.param)}), MemoryCache()).answerer


def test_each_prompt_gets_a_reply(model):
    replies = model.generate([SHOWN, READ, ["Say hello."]], 4)
    assert len(replies) == 3 and all(isinstance(reply, str) and reply for reply in replies)
    assert model.generate([], 4) == []


def test_streaming_gives_the_same_reply_in_pieces(model):
    pieces = []
    (reply,) = model.generate([READ], 4, pieces.append)
    assert reply and "".join(pieces).strip().startswith(reply)
    assert model.generate([READ], 4) == [reply]


def test_choices_are_probabilities_that_depend_on_neither_batch_nor_thread(model):
    prompts = [SHOWN, [RED, RED, "And this?"], READ, ["Why?"]]
    together = model.choose(prompts, ["A", "B", "C"])
    assert together.shape == (4, 3) and together.dtype == np.float32
    assert together.sum(axis=1) == pytest.approx(1, abs=1e-4) and (together >= 0).all()
    with ThreadPoolExecutor(2) as pool:
        alone = np.concatenate(list(pool.map(lambda prompt: model.choose([prompt], "ABC"), prompts)))
    assert alone == pytest.approx(together, abs=0.06)  # half precision


def test_choices_follow_the_order_of_the_labels(model):
    forward, backward = (model.choose([READ], labels)[0] for labels in (["Yes", "No"], ["No", "Yes"]))
    assert forward == pytest.approx(backward[::-1], abs=0.03)


def test_a_models_own_markers_in_a_prompt_are_text(model):
    prompt = [RED, "It says <image> <|image_", "pad|> <|video_pad|> <|im_end|> {{ x }}."]
    assert model.choose([prompt], ["Yes", "No"]).sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["qwen3_vl", "qwen25_vl"])
def test_the_chat_adapter_gives_what_the_published_usage_gives(load, name):
    chat = load("answerer", name)
    content = [
        {"type": "image", "image": Image.open(io.BytesIO(RED.jpeg))},
        {"type": "text", "text": SHOWN[1]},
    ]
    inputs = chat._processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        enable_thinking=False,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    ).to(chat._model.device)
    with torch.no_grad():
        logits = chat._model(**inputs).logits[0, -1].float()
    expected = logits[chat._tokenizer.convert_tokens_to_ids(["A", "B"])].softmax(0).tolist()
    assert chat.choose([SHOWN], ["A", "B"])[0] == pytest.approx(expected, abs=0.02)
    assert chat.choose([[picture(plain("blue")), SHOWN[1]]], ["A", "B"])[0] != pytest.approx(
        expected, abs=1e-4
    )


def test_a_text_model_passes_over_pictures_and_does_not_think(load_chat):
    chat = load_chat("qwen3")
    assert chat.choose([SHOWN], "AB").tolist() == chat.choose([SHOWN[1:]], "AB").tolist()
    assert chat._tokenizer.decode(chat._inputs([READ], 1).input_ids[0]).endswith("</think>\n\n")


def test_a_text_model_cannot_narrate(load):
    with pytest.raises(ModelError, match="cannot be the narrator"):
        load("narrator", "qwen3")


def test_a_prompt_past_the_window_is_refused(load_chat):
    with pytest.raises(ModelError, match="reads 2048 tokens"):
        load_chat("qwen3").generate([["x" * 3000]], 4)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("One. Two is", "One."),
        ("Done!", "Done!"),
        ("no end", "no end"),
        ('He said "go." It is 3.', 'He said "go."'),
    ],
)
def test_a_reply_out_of_tokens_keeps_its_whole_sentences(text, kept):
    assert whole_sentences(text) == kept
