"""A small OpenAI-compatible server on loopback, which misbehaves on request."""

import json
import math
import re
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from emdb.config.profiles import Server
from emdb.models.language.server.served import ServedModel

KEY = "sk-very-secret"


@dataclass
class Say:
    text: str = "B. It is red."
    finish: str | None = "stop"
    tokens: int | None = 5
    odds: dict | None = None  # of the first token
    reasoning: str | None = None
    stream_headers: dict = field(default_factory=dict)
    steps: list | None = None  # the odds of every token, each led by the one that was written
    calls: list | None = None
    usage: dict = field(default_factory=dict)
    fingerprint: str | None = None


@dataclass
class Fail:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)
    body: object = None  # in place of OpenAI's


def call(name, arguments, call_id="c1", **extra):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}, **extra}


def text_of(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "<img>") for part in content)


def tokens_in(messages):
    """As Ollama counts for Qwen-VL."""
    texts = [text_of(message) for message in messages]
    return sum(len(text) // 4 + 1024 * text.count("<img>") for text in texts)


def vllm(context_tokens):
    """Refuses a request that is too long."""
    refusal = f"'max_completion_tokens' is too large. Maximum context length: {context_tokens}"

    def reply(request):
        fits = tokens_in(request["messages"]) + request["max_tokens"] <= context_tokens
        return Say("B") if fits else Fail(400, refusal)

    return reply


def truncating(context_tokens, fingerprint="fp_ollama"):
    """Ollama with only /v1 exposed. It silently drops the oldest turns, then cuts the last one."""

    def reply(request):
        kept = list(request["messages"])
        while tokens_in(kept) > context_tokens and (older := [m for m in kept[:-1] if m["role"] != "system"]):
            kept.remove(older[0])
        read = tokens_in(kept) if tokens_in(kept) <= context_tokens else context_tokens // 2 + 2
        is_whole = read == tokens_in(request["messages"])
        return Say("B" if is_whole else "A", usage={"prompt_tokens": read}, fingerprint=fingerprint)

    return reply


class StandIn(ThreadingHTTPServer):
    """Gives the replies in `script` in turn, and repeats the last. A function is called with the request."""

    def __init__(self, *script, handler=None):
        super().__init__(("127.0.0.1", 0), handler or Handler)
        self.script = list(script) or [Say(odds={"B": 0.6, "A": 0.2, "Yes": 0.15, "No": 0.05})]
        self.requests = []
        self.models = ["m:latest"]
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(200, json.dumps({"object": "list", "data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "auth": self.headers["Authorization"]})
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, str):
            self.send(200, reply, {"Content-Type": "application/json" if reply[0] == "{" else "text/html"})
        elif isinstance(reply, Fail):
            body = json.dumps(reply.body or {"error": {"message": reply.message}})
            self.send(reply.status, body, {} if reply.body else {"Retry-After-Ms": "1", **reply.headers})
        elif request.get("stream"):
            self._stream(reply)
        else:
            message = {"content": reply.text, "reasoning": reply.reasoning, "tool_calls": reply.calls}
            choice = {"message": message}
            if steps := reply.steps or (reply.odds and [reply.odds]):
                choice["logprobs"] = {"content": [_step(odds) for odds in steps]}
            self.send(
                200, json.dumps({"choices": [{**choice, "finish_reason": reply.finish}], **_usage(reply)})
            )

    def _stream(self, reply):
        chunks = [
            {"choices": [{"delta": {"content": piece}}]} for piece in re.findall("(?s).{1,3}", reply.text)
        ]
        body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        if reply.finish:
            for chunk in (
                {"choices": [{"delta": {}, "finish_reason": reply.finish}]},
                {"choices": [], **_usage(reply)},
            ):
                body += f"data: {json.dumps(chunk)}\n\n"
            self.send(200, body + "data: [DONE]\n\n", {"Content-Type": "text/event-stream"})
        else:
            self.send(200, body, {"Content-Type": "text/event-stream", **reply.stream_headers})

    def send(self, status, body, headers=None):
        with suppress(ConnectionError):  # the client may have timed out
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _step(odds):
    candidates = [{"token": token, "logprob": math.log(share)} for token, share in odds.items()]
    return {**candidates[0], "top_logprobs": candidates}


def _usage(reply):
    usage = {} if reply.tokens is None else {"usage": {"completion_tokens": reply.tokens, **reply.usage}}
    return {**usage, "system_fingerprint": reply.fingerprint}


@pytest.fixture
def serve(monkeypatch):
    """Starts a stand-in with a script, and gives its adapter and itself."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ExitStack() as servers:

        def start(*script, **settings):
            server = servers.enter_context(StandIn(*script))
            return ServedModel(Server(server.url, "m", **settings)), server

        yield start
