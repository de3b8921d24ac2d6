"""Sends one request to a server, through the API that suits it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import openai

from emdb.config import models as config
from emdb.models.language.conversation import Turn
from emdb.models.language.fitting import ContextError, pictures_in, text_in, text_tokens
from emdb.models.language.server.chat_api import ChatApi
from emdb.models.language.server.endpoint import Endpoint
from emdb.models.language.server.failures import OutputLimitError, error_fields, explained
from emdb.models.language.server.ollama_api import OllamaApi, is_ollama
from emdb.models.language.server.reply import Reply, Request
from emdb.models.runtime import usage


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._openai = openai.OpenAI(
            base_url=endpoint.server.address,
            api_key=endpoint.key,
            default_headers=endpoint.headers,
            default_query=endpoint.query,
            timeout=endpoint.server.timeout_s,
            max_retries=config.SERVER_RETRIES,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"response": [_copy_retry_delay]}, **endpoint.http_options
            ),
        )
        self._slots = threading.BoundedSemaphore(endpoint.server.concurrency)
        self._lock = threading.Lock()
        self._chosen_api: ChatApi | OllamaApi | None = None

    def model_names(self) -> list[str]:
        quick = self._openai.with_options(timeout=config.SERVER_CHECK_TIMEOUT_S, max_retries=0)
        with explained(self._endpoint):
            return [model.id for model in quick.models.list().data]

    def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Reply:
        """`on_text` is given the whole text so far, as it grows."""
        reply = Reply()
        try:
            with self._slots:
                for _ in self._receive(request, reply, is_streamed=on_text is not None):
                    if on_text:
                        on_text(reply.text)
        except OutputLimitError:
            reply = Reply(finish_reason="length", reply_tokens=request.max_tokens, reasoned=True)
        usage.record(requests=1, tokens=_spent_tokens(request, reply))
        if on_text and not reply.finish_reason:
            raise self._endpoint.error("broke off its reply. Ask again.")
        return reply

    def with_enough_context(self, attempt: Callable[[], Reply]) -> Reply:
        """Repeats an attempt that overflows, for as long as the server lets its context be made longer."""
        api = self._api()
        while isinstance(api, OllamaApi):
            context_tokens = api.context_tokens
            try:
                reply = attempt()
            except ContextError:
                with self._lock:
                    if not api.outgrow(context_tokens):
                        raise
            else:
                # If another request grew it meanwhile, this one may have been cut and yet passed its check.
                if api.context_tokens == context_tokens:
                    return reply
        return attempt()

    def _api(self) -> ChatApi | OllamaApi:
        with self._lock, explained(self._endpoint):
            if self._chosen_api is None:
                self._chosen_api = (
                    OllamaApi(self._endpoint)
                    if is_ollama(self._endpoint)
                    else ChatApi(self._openai, self._endpoint.server.model)
                )
            return self._chosen_api

    def _receive(self, request: Request, reply: Reply, is_streamed: bool) -> Iterator[None]:
        # A generator, so that an error in the caller's on_text is not blamed on the server.
        with explained(self._endpoint, bool(pictures_in(request.messages)), bool(request.tools)):
            yield from self._api().receive(request, reply, is_streamed)


def _copy_retry_delay(response: Any) -> None:
    """Gemini says how long to wait in the body of a 429. The OpenAI client looks only at the header."""
    if response.status_code != 429 or "Retry-After" in response.headers:
        return
    response.read()
    with suppress(ValueError, TypeError):
        for detail in error_fields(response.json()).get("details", ()):
            if "retryDelay" in detail:  # such as "27s", rounded down
                response.headers["Retry-After"] = str(float(str(detail["retryDelay"]).rstrip("s")) + 1)


def _spent_tokens(request: Request, reply: Reply) -> int:
    """As the server counted them, or else an estimate."""
    read_tokens = reply.prompt_tokens or (
        text_tokens(request.preamble + text_in(request.messages))
        + len(pictures_in(request.messages)) * config.PICTURE_TOKENS
    )
    return read_tokens + (reply.reply_tokens or text_tokens(text_in([Turn(reply.text, tuple(reply.calls))])))
