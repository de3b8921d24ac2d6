"""Ollama's own API, against a stand-in that truncates as Ollama does."""

import base64
import json
import math
from contextlib import ExitStack

import pytest

from emdb.config.profiles import Server
from emdb.errors import ModelError
from emdb.models.language.conversation import NoToolsError, Result, Tool, Turn
from emdb.models.language.server.served import ServedModel
from emdb.models.roles import Label
from tests.models.samples import picture, plain
from tests.models.stand_in import KEY, Fail, Handler, StandIn

RED = picture(plain("red"))
TOOLS = [Tool("look", "Shows frames.", {"type": "object", "properties": {"at_s": {"type": "number"}}})]
DEFAULT_CONTEXT_TOKENS = 4096


def frames(count):
    return [*(part for index in range(count) for part in (Label(f"[{index}]"), RED)), "How many?"]


def tokens_in(messages):
    return sum(
        len(message.get("content", "")) // 4 + 1024 * len(message.get("images", ())) for message in messages
    )


class OllamaHandler(Handler):
    """Unless the script gives chunks or a failure, the reply is the number of pictures that were read."""

    def do_GET(self):
        loaded = [{"model": "m:latest", "context_length": self.server.loaded_tokens}]
        self.send(200, {"/": "Ollama is running", "/api/ps": json.dumps({"models": loaded})}[self.path])

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["model"] != "m":
            self.send(404, json.dumps({"error": f"model '{request['model']}' not found"}))
        elif self.path == "/api/show":
            facts = {"general.architecture": "qwen", "qwen.context_length": self.server.trained_tokens}
            self.send(200, json.dumps({"model_info": facts}))
        else:
            self.server.requests.append({**request, "path": self.path, "auth": self.headers["Authorization"]})
            self._chat(request)

    def _chat(self, request):
        reply = self.server.script.pop(0) if self.server.script else None
        if isinstance(reply, Fail):
            return self.send(reply.status, json.dumps({"error": reply.message}))
        context_tokens = request["options"].get("num_ctx", DEFAULT_CONTEXT_TOKENS)
        kept = list(request["messages"])
        while tokens_in(kept) > min(context_tokens, self.server.trained_tokens) and kept[1:]:
            del kept[0]
        count = sum(len(message.get("images", ())) for message in kept)
        chunks = reply or [chunk(content=str(count)), last_chunk(prompt_eval_count=tokens_in(kept))]
        self.send(200, "".join(f"{json.dumps(line)}\n" for line in chunks))


def chunk(**message):
    return {"message": {"role": "assistant", **message}, "done": False}


def last_chunk(**counts):
    return {**chunk(), "done": True, "done_reason": "stop", "eval_count": 1, **counts}


@pytest.fixture
def ollama(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OLLAMA_API_KEY", "for another server")
    with ExitStack() as servers:

        def start(
            *script, trained_tokens=262_144, loaded_tokens=DEFAULT_CONTEXT_TOKENS, model="m", **settings
        ):
            server = servers.enter_context(StandIn(handler=OllamaHandler))
            server.script = list(script)
            server.trained_tokens, server.loaded_tokens = trained_tokens, loaded_tokens
            return ServedModel(Server(server.url, model, **settings)), server

        yield start


def contexts(server):
    return [request["options"]["num_ctx"] for request in server.requests]


def test_by_default_the_model_sees_every_frame_and_is_not_reloaded(ollama, logged):
    model, server = ollama()
    assert model.generate([frames(1), frames(16), frames(4)], 9) == ["1", "16", "4"]
    assert set(contexts(server)) == {32_768} and not logged
    assert {(request["path"], request["auth"]) for request in server.requests} == {
        ("/api/chat", f"Bearer {KEY}")
    }


def test_each_label_stays_before_its_picture(ollama):
    model, server = ollama()
    model.generate([frames(2)], 9)
    jpeg = [base64.b64encode(RED.jpeg).decode()]
    sent = [message.get("content") or message["images"] for message in server.requests[0]["messages"]]
    assert sent == ["[0]", jpeg, "[1]", jpeg, "How many?"]


def test_a_longer_context_that_is_already_loaded_is_kept(ollama):
    model, server = ollama(loaded_tokens=131_072)
    model.generate([frames(1)], 9)
    assert contexts(server) == [131_072]


def test_the_context_grows_before_any_frame_is_dropped_and_stays_grown(ollama, logged):
    model, server = ollama(max_images=48)
    assert model.generate([frames(48)] * 3, 9) + model.generate([frames(1)], 9) == ["48", "48", "48", "1"]
    assert set(contexts(server)) == {32_768, 65_536} and contexts(server)[-1] == 65_536 and not logged


def test_a_reply_that_pushes_the_prompt_out_is_asked_for_again(ollama):
    model, server = ollama([chunk(content="Cut."), last_chunk(prompt_eval_count=32_760, eval_count=9)])
    assert model.generate([frames(1)], 9) == ["1"] and contexts(server) == [32_768, 65_536]


def test_a_model_whose_own_context_is_too_short_is_not_silently_shown_less(ollama, logged):
    model, server = ollama(trained_tokens=8192)
    assert model.generate([frames(16)], 9) == ["7"] and set(contexts(server)) == {8192}
    assert ["was shown 7 of 16 frames" in message for message in logged] == [True]


def test_text_is_streamed_and_choices_come_from_log_probabilities(ollama):
    odds = [{"token": "B", "logprob": math.log(0.7)}, {"token": "A", "logprob": math.log(0.3)}]
    choice = {**chunk(content="B"), "logprobs": [{**odds[0], "top_logprobs": odds}]}
    streamed = [chunk(thinking="Hm."), chunk(content="It is"), chunk(content=" red."), last_chunk()]
    model, server = ollama([choice, last_chunk()], streamed)
    assert model.choose([frames(1)], "AB")[0] == pytest.approx([0.3, 0.7])
    assert server.requests[0]["logprobs"] and server.requests[0]["top_logprobs"] == 20
    pieces = []
    assert model.generate([frames(1)], 9, pieces.append) == ["It is red."] and pieces == ["It is", " red."]


def test_calls_go_back_with_their_thought_and_results_name_their_tool(ollama):
    calls = [{"function": {"name": "look", "arguments": {"at_s": 3}}}]
    model, server = ollama([chunk(thinking="Hm."), chunk(tool_calls=calls), last_chunk()])
    turn = model.converse("Be brief.", [["Why?"]], TOOLS, 50)
    result = Result(turn.calls[0], ["One frame.", RED])
    assert model.converse("Be brief.", [["Why?"], turn, result], TOOLS, 50) == Turn("1")
    assert server.requests[1]["tools"][0]["function"]["parameters"] == TOOLS[0].parameters
    assert server.requests[1]["messages"][2:4] == [
        {"role": "assistant", "thinking": "Hm.", "tool_calls": calls},
        {"role": "tool", "content": "One frame.", "tool_name": "look"},
    ]


def test_a_busy_server_is_tried_again(ollama):
    model, server = ollama(Fail(503, "server busy"))
    assert model.generate([frames(1)], 9) == ["1"] and len(server.requests) == 2


@pytest.mark.parametrize(
    ("fault", "kind", "said"),
    [
        (Fail(400, f"m does not support tools {KEY}"), NoToolsError, "choose another model"),
        ([chunk(content="A man")], ModelError, "broke off"),
        ([chunk(content="A man"), {"error": "the runner stopped"}], ModelError, "the runner stopped"),
    ],
)
def test_a_fault_names_the_server_and_not_the_key(ollama, fault, kind, said):
    model, server = ollama(fault)
    with pytest.raises(kind, match=f"{server.url}.*{said}") as caught:
        model.converse("", [["Why?"]], TOOLS, 50)
    assert KEY not in str(caught.value)


def test_a_model_that_is_not_pulled_is_named(ollama):
    with pytest.raises(ModelError, match="has the model absent"):
        ollama(model="absent")[0].generate([["Why?"]], 9)
