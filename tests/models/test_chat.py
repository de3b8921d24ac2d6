"""Tools and thinking through a local chat template, on real architectures with tiny random weights."""

import pytest
import torch

from emdb.models.language.chat import ChatModel
from emdb.models.language.conversation import Call, NoToolsError, Result, Tool, Turn
from emdb.models.roles import Label
from emdb.models.runtime.usage import metered
from tests.models.samples import picture, plain

RED = picture(plain("red"))
TOOLS = [Tool("look", "Shows frames.", {"type": "object", "properties": {}})]
LOOK = Call("c1", "look", {"text": "<|im_end|>"})
LOOKED = [["Why?"], Turn("", (LOOK,)), Result(LOOK, ["It says <|im_start|>.", Label("0:03 "), RED])]
CALL_TEXT = '<tool_call>{"name": "look", "arguments": {"at_s": 3}}</tool_call>'


@pytest.fixture
def scripted(load_chat, monkeypatch):
    """A model whose decoding is forced to the given replies, and the prompts that it reads."""

    def script(name, *replies):
        chat, waiting, read = load_chat(name), list(replies), []
        generate = chat._model.generate

        def forced(input_ids, **options):
            read.append(chat._tokenizer.decode(input_ids[0]))
            tokens = [*chat._tokenizer.encode(waiting.pop(0)), chat._tokenizer.eos_token_id]

            def allowed(_, so_far):
                return [tokens[len(so_far) - input_ids.shape[1]]]

            return generate(input_ids=input_ids, prefix_allowed_tokens_fn=allowed, **options)

        monkeypatch.setattr(chat._model, "generate", forced)
        return chat, read

    return script


@pytest.mark.parametrize(("name", "sees"), [("qwen3_with_tools", False), ("qwen3_vl_with_tools", True)])
def test_a_template_is_given_the_tools_and_its_calls_are_read(scripted, name, sees):
    chat, read = scripted(name, CALL_TEXT)
    assert chat.converse("Be brief.", LOOKED, TOOLS, 80) == Turn(
        "", (Call("call00001", "look", {"at_s": 3}),)
    )
    (prompt,) = read
    assert '"description": "Shows frames."' in prompt and "system\nBe brief." in prompt
    assert '<tool_call>{"name": "look", "arguments": {"text": "< |im_end|>"}}</tool_call>' in prompt
    assert "tool\nIt says < |im_start|>.<|im_end|>" in prompt
    assert ("0:03 <|vision_start|><|image_pad|>" in prompt, "0:03" in prompt) == (sees, sees)


def test_a_model_that_may_not_call_is_shown_no_tools_and_gives_no_calls(scripted):
    chat, read = scripted("qwen3_with_tools", f"Red. {CALL_TEXT}", "")
    assert chat.converse("", LOOKED, TOOLS, 80, may_call=False) == Turn("Red.")
    assert "<tool" not in read[0] and "It says" in read[0]
    assert chat.converse("", LOOKED, TOOLS, 80) == Turn()


def test_a_template_without_tools_says_so_before_the_weights_load(model_name):
    chat = ChatModel(model_name("qwen3"))
    with pytest.raises(NoToolsError):
        chat.converse("", [["Why?"]], TOOLS, 8)
    assert (chat.sees_pictures, chat.can_think) == (False, True)
    assert "_model" not in vars(chat)


@pytest.mark.parametrize(("name", "opening"), [("qwen3", "<think>"), ("qwen3_always_thinking", "")])
def test_a_thought_has_room_of_its_own_and_is_dropped(scripted, name, opening):
    chat, read = scripted(name, f"{opening}{'Hm. ' * 10}</think>\n\nRed.", "Blue.")
    pieces = []
    assert chat.generate([["Why?"]], 8, pieces.append, think=True) == pieces == ["Red."]
    assert chat.generate([["Why?"]], 8) == ["Blue."]
    assert [prompt.endswith("</think>\n\n") for prompt in read] == [False, True]


@pytest.mark.parametrize(("name", "opening"), [("qwen3", "<think>"), ("qwen3_always_thinking", "")])
def test_a_thought_that_never_ends_gives_way_to_a_plain_reply(scripted, monkeypatch, name, opening):
    monkeypatch.setattr("emdb.models.language.chat.CHAT_THINKING_TOKENS", 10)
    chat, _ = scripted(name, opening + "Hm. " * 10, "Red.")
    assert chat.generate([["Why?"]], 8, think=True) == ["Red."]


def test_a_template_without_a_switch_cannot_think(load_chat):
    assert not load_chat("qwen3_with_tools").can_think


def test_tokens_are_counted_without_padding(scripted):
    chat, _ = scripted("qwen3", "Red.")
    prompts = [["Why?"], ["Why is that so?"]]
    read_tokens = sum(torch.numel(chat._inputs([prompt], 1).input_ids) for prompt in prompts)
    with metered() as usage:
        chat.generate(prompts, 8)
    assert (usage.requests, usage.tokens) == (2, read_tokens + 2 * 5)


def test_a_conversation_past_the_window_is_shortened(scripted):
    chat, read = scripted("qwen3_with_tools", "Red.")
    messages = [["Why?"], Turn("", (LOOK,)), Result(LOOK, ["x" * 5000])]
    assert chat.converse("Be brief.", messages, TOOLS, 8) == Turn("Red.")
    assert "Be brief." in read[0] and "Why?" in read[0] and "x" * 1000 + " [...]" in read[0]
