"""A small OpenAI-compatible server on loopback, which misbehaves on request."""

import json
import math
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str = "B. It is red."
    finish: str | None = "stop"
    tokens: int | None = 5
    odds: dict | None = None  # of the first token
    reasoning: str | None = None
    stream_headers: dict = field(default_factory=dict)


@dataclass
class Fail:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)


class StandIn(ThreadingHTTPServer):
    """Gives the replies in `script` in turn, and repeats the last. A function is called with the request."""

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script) or [Say(odds={"B": 0.6, "A": 0.2, "Yes": 0.15, "No": 0.05})]
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, json.dumps({"object": "list", "data": [{"id": "m:latest"}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**request, "path": self.path, "auth": self.headers["Authorization"]})
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, str):
            self._send(200, reply, {"Content-Type": "application/json" if reply[0] == "{" else "text/html"})
        elif isinstance(reply, Fail):
            body = json.dumps({"error": {"message": reply.message}})
            self._send(reply.status, body, {"Retry-After-Ms": "1", **reply.headers})
        elif request.get("stream"):
            self._stream(reply)
        else:
            choice = {"message": {"content": reply.text, "reasoning": reply.reasoning}}
            if reply.odds:
                rivals = [{"token": token, "logprob": math.log(odds)} for token, odds in reply.odds.items()]
                choice["logprobs"] = {"content": [{**rivals[0], "top_logprobs": rivals}]}
            self._send(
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
            self._send(200, body + "data: [DONE]\n\n", {"Content-Type": "text/event-stream"})
        else:
            self._send(200, body, {"Content-Type": "text/event-stream", **reply.stream_headers})

    def _send(self, status, body, headers=None):
        with suppress(ConnectionError):  # the client may have timed out
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _usage(reply):
    return {"usage": {"completion_tokens": reply.tokens}} if reply.tokens else {}
