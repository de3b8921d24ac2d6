"""Where OpenAI, Mistral and Gemini depart from the common API, replayed by a stand-in."""

import json
import time
from itertools import pairwise

import pytest

from emdb.config.profiles import Choices, Server
from emdb.errors import ModelError
from emdb.models.doctor import check_models
from emdb.models.language.conversation import Call, Result, Tool, Turn
from tests.models.samples import picture, plain
from tests.models.stand_in import Fail, Say, StandIn, call
from tests.models.stand_in import serve as serve

RED = picture(plain("red"))
TOOLS = [Tool("look", "Shows frames.", {"type": "object", "properties": {"at_s": {"type": "number"}}})]
ASKED = ["What colour is it?"]
LOOK = Call("c1", "look", {"at_s": 3})
LOOKED = [ASKED, Turn("", (LOOK,)), Result(LOOK, ["One frame.", RED])]
NO_TOOLS_WHILE_REASONING = Fail(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)
ALWAYS_REASONS = Fail(400, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")


def response(*output, **fields):
    usage = {"input_tokens": 20, "output_tokens": 50}
    return json.dumps({"status": "completed", "output": output, "usage": usage, **fields})


def output_text(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def gemini_error(status, message, *details):
    return Fail(status, body=[{"error": {"code": status, "message": message, "details": details}}])


def test_openai_is_told_not_to_reason_only_in_requests_with_tools(serve):
    def reply(request):
        if "tools" not in request:
            return Say("Red.")
        is_off = request.get("reasoning_effort") == "none"
        return (
            Say("", "tool_calls", calls=[call("look", '{"at_s": 3}')]) if is_off else NO_TOOLS_WHILE_REASONING
        )

    model, server = serve(reply)
    assert [model.converse("", [ASKED], TOOLS, 50) for _ in range(2)] == [Turn("", (LOOK,))] * 2
    assert model.generate([ASKED], 9) == ["Red."]
    assert [request.get("reasoning_effort") for request in server.requests] == [None, "none", "none", None]


def test_a_model_that_always_reasons_calls_tools_through_the_responses_api(serve):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"}
    looking = {"type": "function_call", "call_id": "c1", "name": "look", "arguments": '{"at_s": 3}'}
    model, server = serve(
        NO_TOOLS_WHILE_REASONING,
        ALWAYS_REASONS,
        response(thought, status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        response(thought, looking),
        response(output_text("Red.")),
    )
    turn = model.converse("Be brief.", [ASKED], TOOLS, 50)
    assert turn == Turn("", (LOOK,))
    assert model.converse("Be brief.", [ASKED, turn, LOOKED[2]], TOOLS, 50, may_call=False) == Turn("Red.")
    assert [request["path"] for request in server.requests[2:]] == ["/v1/responses"] * 3
    last = server.requests[-1]
    assert (last["store"], last["tool_choice"], last["tools"][0]["name"]) == (False, "none", "look")
    assert last["max_output_tokens"] > 4000
    *history, pictures = last["input"]
    assert history == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": ASKED[0]},
        thought,
        looking,
        {"type": "function_call_output", "call_id": "c1", "output": "One frame."},
    ]
    assert [part["type"] for part in pictures["content"]] == ["input_text", "input_image", "input_text"]


def test_a_filtered_response_is_no_reply(serve):
    filtered = response(
        output_text("A"), status="incomplete", incomplete_details={"reason": "content_filter"}
    )
    with pytest.raises(ModelError, match="content_filter"):
        serve(NO_TOOLS_WHILE_REASONING, ALWAYS_REASONS, filtered)[0].converse("", [ASKED], TOOLS, 50)


@pytest.mark.parametrize("messages", [LOOKED, [*LOOKED[:2], Result(LOOK, ["None."]), ["Answer now."]]])
def test_mistral_gets_no_user_turn_straight_after_a_tools(serve, messages):
    def reply(request):
        roles = [message["role"] for message in request["messages"]]
        is_refused = ("tool", "user") in pairwise(roles)
        return Fail(400, "Unexpected role 'user' after role 'tool'") if is_refused else Say(" ".join(roles))

    model, server = serve(reply)
    for _ in range(2):
        assert model.converse("", messages, TOOLS, 50).text == "user assistant tool assistant user"
    assert len(server.requests) == 3


def test_an_unrelated_refusal_does_not_change_later_turns(serve):
    model, server = serve(Fail(400), Fail(400), Say("Red."))
    with pytest.raises(ModelError, match="400"):
        model.converse("", LOOKED, TOOLS, 50)
    model.converse("", LOOKED, TOOLS, 50)
    assert server.requests[-1]["messages"] == server.requests[0]["messages"]


def test_mistrals_typed_parts_and_its_word_for_length_are_understood(serve):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Red."}]
    assert serve(Say(parts))[0].generate([ASKED], 9) == ["Red."]
    assert serve(Say("A man walks. He", "model_length", 6))[0].generate([ASKED], 6) == ["A man walks."]


def test_geminis_wait_is_taken_from_the_body(serve):
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1s"}
    model, _ = serve(gemini_error(429, "You exceeded your current quota.", wait), Say("Red."))
    start_s = time.monotonic()
    assert model.generate([ASKED], 9) == ["Red."]
    assert time.monotonic() - start_s >= 2  # the client's own first wait is half a second


def test_geminis_400_for_a_bad_key_names_the_variable(serve):
    model, _ = serve(gemini_error(400, "API key not valid.", {"reason": "API_KEY_INVALID"}))
    with pytest.raises(ModelError, match=r"\(API key not valid\.\)\. Put a valid key in OPENAI_API_KEY"):
        model.generate([ASKED], 9)


def test_a_call_that_gemini_withholds_is_a_malformed_call(serve):
    model, _ = serve(Say(None, "function_call_filter: MALFORMED_FUNCTION_CALL"))
    assert [call.arguments for call in model.converse("", [ASKED], TOOLS, 50).calls] == [None]


def test_doctor_finds_a_model_under_geminis_prefix():
    with StandIn() as server:
        server.models = ["models/gemini-flash"]
        checks = check_models(Choices("cpu", {"answerer": Server(server.url, "gemini-flash")}, device="cpu"))
    assert [check.ok for check in checks if check.name == "answerer"] == [True]
