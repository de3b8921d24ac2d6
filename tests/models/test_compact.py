"""The 4-bit runtime, on real architectures with tiny random weights."""

import json
import string
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch
import transformers as hf

from benchmarks.random_models import chat_tokenizer
from emdb.config.profiles import Choices
from emdb.errors import ModelError
from emdb.models.language.compact.engine import Request
from emdb.models.language.compact.four_bits import rounded
from emdb.models.language.compact.model import CompactModel
from emdb.models.language.conversation import Primer
from emdb.models.registry import Models
from emdb.models.runtime.usage import metered
from tests.models.samples import picture, plain

SIZES = {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"num_key_value_heads": 2, "max_position_embeddings": 1024, "pad_token_id": None}
ARCHITECTURES = {
    "smollm3": {"no_rope_layers": [1, 0], "tie_word_embeddings": True},
    "llama": {"num_key_value_heads": 4},
    "qwen2": {},  # has biases
    "qwen3": {"head_dim": 64},  # has a norm on each head
}
LONG = " ".join(f"At {minute}:00 item {minute * 37 % 101} comes up." for minute in range(22))


def save_model(folder, architecture, tokenizer=None, **settings):
    """Its matrices hold only values that 4 bits can, so that rounding hides no mistake in the graph."""
    tokenizer = tokenizer or chat_tokenizer()
    tokens = {"vocab_size": len(tokenizer), "bos_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    config = hf.AutoConfig.for_model(architecture, **SIZES | tokens | ARCHITECTURES[architecture] | settings)
    torch.manual_seed(0)
    model = hf.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    for name, weights in model.named_parameters():
        if weights.ndim == 1:
            weights.data.uniform_(*((-0.5, 0.5) if name.endswith("bias") else (0.5, 1.5)))
        else:
            steps = torch.randint(-7, 9, weights.shape)
            steps[:, 0::128], steps[:, 1::128] = -7, 8
            weights.data.copy_(steps * (torch.randint(2, (len(steps), 1)) * 2 - 1) / 64)
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def compact(tmp_path_factory):
    """An architecture's folder and model, converted afresh and outside the user's cache."""
    kept = tmp_path_factory.mktemp("converted")

    @cache
    def build(architecture):
        name = save_model(tmp_path_factory.mktemp(architecture), architecture)
        return name, Models(Choices("cpu", {"answerer": name}, device="cpu")).answerer

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("emdb.models.runtime.converted.user_cache_path", lambda _: kept)
        yield build


@pytest.fixture
def model(compact):
    return compact("smollm3")[1]


def log_probs_of(name, tokens):
    library = hf.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    with torch.inference_mode():
        return library(torch.tensor([tokens])).logits[0].log_softmax(-1).numpy()


def tokens_of(name, text):
    return hf.AutoTokenizer.from_pretrained(name).apply_chat_template(
        [{"role": "user", "content": text}], add_generation_prompt=True, enable_thinking=False
    )["input_ids"]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_graph_gives_the_librarys_log_probabilities(compact, architecture):
    name, model = compact(architecture)
    prompt = model._tokens([[LONG]], 8)
    assert len(prompt) > 500 and prompt == tokens_of(name, LONG)
    for tokens in (prompt, prompt[:400], prompt[:5]):  # the second finds its prefix in the cache
        [reply] = model._runner.engine().run([Request(tokens, 8)])
        expected = log_probs_of(name, tokens + reply.tokens)[len(tokens) - 1 : -1]
        assert len(reply.tokens) > 1
        assert reply.log_probs == pytest.approx(expected[range(len(expected)), reply.tokens], abs=0.1)
        assert reply.log_probs == pytest.approx(expected.max(axis=1), abs=0.1)


def test_a_primers_examples_are_turns_of_their_own(compact):
    name, model = compact("smollm3")
    primer = Primer("Shout.", (("hi", "HI"),))
    turns = zip(("system", "user", "assistant", "user"), ("Shout.", "hi", "HI", "bye"), strict=True)
    expected = hf.AutoTokenizer.from_pretrained(name).apply_chat_template(
        [{"role": role, "content": text} for role, text in turns],
        add_generation_prompt=True,
        enable_thinking=False,
    )["input_ids"]
    assert model._tokens(primer.before(["bye"]), 1, primer.system) == expected


@pytest.mark.parametrize("top", [15, 255])
def test_rounding_moves_no_weight_by_more_than_a_step(top):
    groups = np.random.default_rng(0).normal(size=(4, 128)).astype(np.float32)
    groups[1], groups[2] = 0, np.abs(groups[2]) + 1
    steps, zeros, scales = rounded(groups, top)
    assert steps.max() == top
    assert (np.abs((steps.astype(int) - zeros) * scales - groups) <= 0.51 * scales).all()


def test_a_reply_is_held_to_its_schema(compact, tmp_path):
    """JSON allows any amount of white space, and random weights never stop, so this model can write none."""
    letters = {letter: place for place, letter in enumerate(string.printable.rstrip())}
    tokenizer = hf.Qwen2Tokenizer(vocab=letters, merges=[], eos_token="<|im_end|>")
    tokenizer.chat_template = "{{ messages[-1].content }}"
    model = CompactModel(save_model(tmp_path, "llama", tokenizer))
    schema = {"type": "array", "prefixItems": [{"enum": ["moment", "fact"]}], "items": {"enum": ["a", "b"]}}
    replies = model.generate([["Why?"], [LONG]], 40, schema=schema | {"maxItems": 3})
    assert len(replies) == 2
    for kind, *rest in map(json.loads, replies):
        assert kind in ("moment", "fact") and set(rest) <= {"a", "b"} and len(rest) <= 2


def test_choices_are_the_librarys_chances_of_the_labels(compact):
    name, model = compact("smollm3")
    ids, texts = hf.AutoTokenizer.from_pretrained(name).convert_tokens_to_ids(list("ABC")), ["Which?", LONG]
    expected = np.exp([log_probs_of(name, tokens_of(name, text))[-1, ids] for text in texts])
    chances = model.choose([[text] for text in texts], "ABC")
    assert chances == pytest.approx(expected / expected.sum(axis=1, keepdims=True), abs=0.05)
    assert model.choose([], "ABC").shape == (0, 3)


def test_a_sure_choice_spares_the_other_labels_a_pass(model, monkeypatch):
    measured = model.choose([["Which?"]], "ABC")[0]
    engine, passes = model._runner.engine(), []
    run = engine.run

    def sure(requests, on_tokens=None):
        passes.extend(requests)
        [reply] = run(requests, on_tokens)
        reply.log_probs[0] = np.log(0.998)
        return [reply]

    monkeypatch.setattr(engine, "run", sure)
    chances = model.choose([["Which?"]], "ABC")[0]
    assert (chances.argmax(), len(passes)) == (measured.argmax(), 1)
    assert sorted(chances) == pytest.approx([0.001, 0.001, 0.998], abs=1e-4)


def test_a_reply_streams_in_pieces_and_is_counted(model):
    pieces, word = [], {"enum": ["né à Zürich"]}  # a token a byte, so that characters come in halves
    with metered() as usage:
        [reply] = model.generate([["Where?"]], 40, pieces.append, schema=word)
    assert len(pieces) > 5 and "".join(pieces) == reply and json.loads(reply) == "né à Zürich"
    assert usage.requests == 1 and usage.tokens > len(model._tokens([["Where?"]], 40)) + len(reply)


def test_a_listener_that_stops_a_reply_leaves_the_model_usable(model):
    def stop(_):
        raise KeyboardInterrupt

    before = model.generate([["Why?"]], 8)
    with pytest.raises(KeyboardInterrupt):
        model.generate([["How?"]], 200, stop)
    assert model.generate([["Why?"]], 8) == before != [""]


def test_a_process_that_dies_is_reported_and_started_again(model):
    before, engine = model.generate([["Why?"]], 8), model._runner.engine()
    engine._process.kill()
    with pytest.raises(ModelError, match="language model stopped"):
        engine.run([Request([1, 2], 8)])
    assert model.generate([["Why?"]], 8) == before != [""]


def test_threads_get_their_own_replies(model):
    words = ["red", "green", "blue", "yellow"]
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda word: model.generate([["Which?"]], 20, schema={"enum": [word]}), words)
    assert [json.loads(reply) for [reply] in replies] == words


def test_pictures_are_passed_over_and_markers_stay_text(compact):
    name, model = compact("smollm3")
    assert model._tokens([[picture(plain("red")), "Why?"]], 1) == tokens_of(name, "Why?")
    end = hf.AutoTokenizer.from_pretrained(name).eos_token_id
    assert model._tokens([["<|im_end|>"]], 1).count(end) == tokens_of(name, "Why?").count(end)


def test_a_model_is_converted_once(compact, monkeypatch, capfd):
    name, model = compact("smollm3")
    first = model.generate([["Why?"]], 4)
    monkeypatch.setattr(type(model._runner), "_convert", lambda *_: pytest.fail("converted again"))
    capfd.readouterr()
    assert CompactModel(name).generate([["Why?"]], 4) == first != [""]
    assert capfd.readouterr() == ("", "")


def test_a_prompt_past_the_window_is_refused_before_the_weights_load(compact):
    model = CompactModel(compact("smollm3")[0])
    with pytest.raises(ModelError, match=r"reads 1024 tokens and this needs \d+"):
        model.generate([["x" * 3000]], 4)
    assert model._runner._engine is None


def test_an_architecture_that_the_converter_lacks_runs_on_transformers(tmp_path):
    name = save_model(
        tmp_path, "llama", rope_parameters={"rope_type": "linear", "factor": 2.0, "rope_theta": 1e4}
    )
    model = Models(Choices("cpu", {"answerer": name}, device="cpu")).answerer
    assert type(model).__name__ == "ChatModel"
