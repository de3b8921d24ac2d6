"""Ollama's own API. Its OpenAI-compatible one cannot set the context, whose default holds three frames."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import TypeVar

import httpx
import ollama

from emdb.config import models as config
from emdb.models.language.calls import read_arguments
from emdb.models.language.chat_format import for_ollama, tool_entries
from emdb.models.language.conversation import Call
from emdb.models.language.server.endpoint import Endpoint
from emdb.models.language.server.reply import Reply, Request

Outcome = TypeVar("Outcome")

_GREETING = "Ollama is running"
_FIRST_RETRY_S = 0.5  # doubled each time, as the OpenAI client does


def is_ollama(endpoint: Endpoint) -> bool:
    """Whether the page above the server's /v1 is Ollama's greeting. Raises if nothing is listening."""
    if not endpoint.server.address.endswith("/v1"):
        return False
    timeout = httpx.Timeout(config.SERVER_CHECK_TIMEOUT_S, connect=endpoint.server.timeout_s)
    with httpx.Client(headers=endpoint.headers, timeout=timeout, **endpoint.http_options) as client:

        def greets() -> bool:
            try:
                return client.get(_root(endpoint), params=endpoint.query).text.strip() == _GREETING
            except (httpx.ReadTimeout, httpx.RemoteProtocolError):
                return False

        return _retried(greets)


class OllamaApi:
    """Ollama reloads a model whenever the context changes, so `context_tokens` only ever grows."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._model = endpoint.server.model
        self._client = ollama.Client(
            _root(endpoint),
            headers=endpoint.headers,
            params=endpoint.query,
            timeout=endpoint.server.timeout_s,
            **endpoint.http_options,
        )
        wanted_tokens = max(config.OLLAMA_CONTEXT_TOKENS, self._loaded_context_tokens())
        self._most_tokens = self._trained_context_tokens() or wanted_tokens
        self.context_tokens = min(wanted_tokens, self._most_tokens)

    def outgrow(self, too_few_tokens: int) -> bool:
        """Doubles a context that overflowed, up to the model's own. False if it can be no longer."""
        self.context_tokens = max(self.context_tokens, min(2 * too_few_tokens, self._most_tokens))
        return self.context_tokens > too_few_tokens

    def receive(self, request: Request, reply: Reply, _is_streamed: bool) -> Iterator[None]:
        """Fills in `reply`, and yields whenever the stream adds to it."""
        context_tokens = self.context_tokens

        def start() -> Iterator[ollama.ChatResponse]:
            chunks = self._client.chat(
                self._model,
                for_ollama(request.system, request.messages),
                tools=tool_entries(request.tools),
                stream=True,
                logprobs=request.logprobs or None,
                top_logprobs=config.SERVER_TOP_LOGPROBS if request.logprobs else None,
                options={"num_ctx": context_tokens, "num_predict": request.max_tokens, "temperature": 0},
            )
            return chain(list(islice(chunks, 1)), chunks)  # the request is sent for the first chunk

        for chunk in _retried(start):
            _read(reply, chunk)
            yield
        if not reply.finish_reason:
            raise self._endpoint.error("broke off its reply. Ask again.")
        if reply.prompt_tokens + reply.reply_tokens > context_tokens:
            raise self._endpoint.overflow("dropped part of the request to make room for its reply")

    def _trained_context_tokens(self) -> int:
        facts = _retried(lambda: self._client.show(self._model)).modelinfo or {}
        return int(facts.get(f"{facts.get('general.architecture')}.context_length", 0))

    def _loaded_context_tokens(self) -> int:
        names = (self._model, f"{self._model}:latest")
        loaded = _retried(self._client.ps).models
        return max((entry.context_length or 0 for entry in loaded if entry.model in names), default=0)


def _root(endpoint: Endpoint) -> str:
    return endpoint.server.address.removesuffix("v1")


def _read(reply: Reply, chunk: ollama.ChatResponse) -> None:
    reply.is_from_ollama = True
    reply.text += chunk.message.content or ""
    if chunk.message.thinking:
        reply.reasoned = True
        reply.echo["thinking"] = reply.echo.get("thinking", "") + chunk.message.thinking
    for call in chunk.message.tool_calls or []:
        reply.calls.append(Call("", call.function.name, read_arguments(dict(call.function.arguments))))
    reply.add_steps(chunk.logprobs)
    if chunk.done:
        reply.finish_reason = chunk.done_reason or "stop"
        reply.prompt_tokens, reply.reply_tokens = chunk.prompt_eval_count or 0, chunk.eval_count or 0


def _retried(send: Callable[[], Outcome]) -> Outcome:
    """Ollama's client, unlike OpenAI's, does not retry a server that is down or busy."""
    for attempt in range(config.SERVER_RETRIES):
        try:
            return send()
        except ollama.ResponseError as error:
            if error.status_code != 429 and error.status_code < 500:
                raise
        except (ConnectionError, httpx.TransportError):
            pass
        time.sleep(_FIRST_RETRY_S * 2**attempt)
    return send()
