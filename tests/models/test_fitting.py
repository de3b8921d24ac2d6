"""Requests that overflow a context."""

import traceback

import pytest

from emdb.errors import ModelError
from emdb.models.language.conversation import Call, Result, Tool, Turn
from emdb.models.language.fitting import pictures_in, shrunk, size_tokens
from emdb.models.roles import Label
from tests.models.samples import picture, plain
from tests.models.stand_in import KEY, Fail, Say, text_of, truncating, vllm
from tests.models.stand_in import serve as serve

RED = picture(plain("red"))
QUESTION = "Which is it? " * 20
FRAMES = [*(part for index in range(16) for part in (Label(f"[{index}]"), RED)), QUESTION]
TOOLS = [Tool("read", "Reads.", {"type": "object"})]


def rounds(*texts):
    calls = [Call(f"c{place}", "read", {}) for place in range(len(texts))]
    pairs = [(Turn("", (call,)), Result(call, [text])) for call, text in zip(calls, texts, strict=True)]
    return [message for pair in pairs for message in pair]


def test_pictures_go_first_then_old_results_then_the_longest_text():
    messages = [["n" * 8000, RED, RED, RED, QUESTION], *rounds("a" * 4000, "b" * 4000, "c" * 4000)]

    def kept(limit_tokens):
        fitted = shrunk(messages, limit_tokens)
        assert fitted[0][-1] == QUESTION and size_tokens(fitted) <= max(limit_tokens, 1300)
        texts = [fitted[0][0], *(result.content[0] for result in fitted[2::2])]
        return len(pictures_in(fitted)), [len(text) // 1000 for text in texts]

    assert kept(9000) == (3, [8, 4, 4, 4])
    assert kept(7500) == (2, [8, 4, 4, 4])
    assert kept(5500) == (1, [8, 0, 4, 4])
    assert kept(3500) == (1, [5, 0, 0, 4])
    assert kept(0) == (1, [0, 0, 0, 0])


@pytest.mark.parametrize("script", [vllm(4096), truncating(4096), truncating(4096, fingerprint=None)])
def test_frames_are_thinned_until_they_fit_and_the_size_is_remembered(serve, script, logged):
    model, server = serve(script)
    assert model.generate([FRAMES], 9) == ["B"]
    server.requests.clear()
    assert model.choose([FRAMES], "AB")[0].argmax() == 1
    assert [text_of(request["messages"][0]) for request in server.requests] == [
        f"[4]<img>[12]<img>{QUESTION}"
    ]
    assert ["too short a context, and was shown 2 of 16 frames" in message for message in logged] == [True]


@pytest.mark.parametrize("script", [vllm(4096), truncating(4096)])
def test_a_conversation_keeps_its_system_text_question_and_newest_result(serve, script):
    system, newest = "Be brief. " * 100, "new " * 1500
    model, server = serve(script)
    messages = [[QUESTION], *rounds("old " * 1500, "mid " * 1500, newest)]
    assert model.converse(system, messages, TOOLS, 50) == Turn("B")
    *_, answered = (request for request in server.requests if request["max_tokens"] > 1)
    texts = [text_of(message) for message in answered["messages"]]
    assert (texts[0], texts[1], texts[-1]) == (system, QUESTION, newest.strip())
    assert texts[3].startswith("old old") and texts[3].endswith("[...]")


def test_a_reply_that_the_context_cuts_short_is_asked_again_with_less(serve):
    def reply(request):
        is_full = text_of(request["messages"][0]).count("<img>") > 8
        return Say("A man", "length", 2) if is_full else Say("A man walks.")

    model, server = serve(reply)
    assert model.generate([FRAMES], 40) == ["A man walks."]
    assert server.requests[-1]["max_tokens"] == 40


@pytest.mark.parametrize("script", [truncating(32768), Say("B", usage={"prompt_tokens": 5000})])
def test_a_request_that_fits_is_sent_whole_and_checked_at_most_once(serve, script, logged):
    model, server = serve(script)
    assert [model.generate([FRAMES], 9) for _ in range(3)] == [["B"]] * 3
    assert len(server.requests) == (4 if callable(script) else 3) and not logged
    assert text_of(server.requests[-1]["messages"][0]).count("<img>") == 16


def test_a_count_that_is_round_by_chance_shrinks_nothing(serve, logged):
    model, _ = serve(Say("B", usage={"prompt_tokens": 4096}), Say("A", usage={"prompt_tokens": 4116}))
    assert model.generate([FRAMES], 9) == ["B"] and not logged


@pytest.mark.parametrize("script", [vllm(4096), truncating(4096), Fail(413, f"too large for {KEY}")])
def test_when_nothing_fits_the_error_says_what_to_set_and_later_requests_are_whole(serve, script):
    model, server = serve(script)
    with pytest.raises(ModelError, match=r"no smaller.*longer context") as caught:
        model.generate([[RED, RED, "Why? " * 5000]], 9)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    server.script = [Say()]
    model.generate([FRAMES], 9)
    assert text_of(server.requests[-1]["messages"][0]).count("<img>") == 16
