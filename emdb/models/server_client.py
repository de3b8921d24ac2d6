"""One request to an OpenAI-compatible server, and what can go wrong with it."""

from __future__ import annotations

import base64
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import openai

from emdb.config import models as config
from emdb.config.profiles import SETTINGS_FILE, Server
from emdb.errors import ModelError

# Parts of a request that some servers refuse, by the word that their refusal holds.
_OPTIONAL = {
    "logprobs": ("logprobs", "top_logprobs"),
    "temperature": ("temperature",),
    "stream_options": ("stream_options",),
    "max_completion_tokens": ("max_tokens",),
}
_QUOTED_CHARS = 200


@dataclass
class Reply:
    text: str = ""
    finish_reason: str | None = None
    tokens_used: int | None = None
    reasoned: bool = False  # the server reported thinking apart from the text
    choices: list[tuple[str, list[tuple[str, float]]]] = field(default_factory=list)  # token, its rivals


class Client:
    def __init__(self, server: Server) -> None:
        self.server = server
        url = urlsplit(server.server)
        key = os.environ.get(server.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelError(
                f"The key in {server.key_variable} holds characters that no key has. Set it again."
            )
        login = [unquote(part or "") for part in (url.username, url.password)]
        basic = base64.b64encode(":".join(login).encode()).decode() if any(login) else ""
        query = dict(parse_qsl(url.query))
        self._secrets = sorted(filter(None, [key, basic, *login, *query.values()]), key=len, reverse=True)
        is_local = url.hostname in ("localhost", "127.0.0.1", "::1")
        self._openai = openai.OpenAI(
            base_url=server.address,
            api_key=key or "none",  # the client insists on one, and local servers ignore it
            default_headers={"Authorization": f"Basic {basic}"} if basic else None,
            default_query=query,
            timeout=server.timeout_s,
            max_retries=config.SERVER_RETRIES,
            # Frames go to the named server alone: not on to a redirect, nor out to a proxy when it is local.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local),
        )
        self._refused: set[str] = set()
        self._slots = threading.BoundedSemaphore(server.concurrency)

    def model_names(self) -> list[str]:
        quick = self._openai.with_options(timeout=config.SERVER_CHECK_TIMEOUT_S, max_retries=0)
        with self._explained():
            return [model.id for model in quick.models.list().data]

    def complete(
        self, content: Any, max_tokens: int, *, logprobs: bool, on_text: Callable[[str], None] | None = None
    ) -> Reply:
        """Send one user turn. `on_text` is given the whole text so far, as it grows."""
        options: dict[str, Any] = {"temperature": 0, "max_tokens": max_tokens}
        if logprobs:
            options |= {"logprobs": True, "top_logprobs": config.SERVER_TOP_LOGPROBS}
        if on_text:
            options |= {"stream": True, "stream_options": {"include_usage": True}}
        reply = Reply()
        with self._slots:
            for _ in self._receive(content, options, reply):
                if on_text:
                    on_text(reply.text)
        if on_text and reply.finish_reason is None:
            raise self.error("broke off its reply. Ask again.")
        return reply

    def error(self, problem: str) -> ModelError:
        return ModelError(f"The server at {self.server.address} {problem}")

    def _receive(self, content: Any, options: dict[str, Any], reply: Reply) -> Iterator[None]:
        # A generator, so that an error in the caller's on_text is not blamed on the server.
        with self._explained(has_images=not isinstance(content, str)):
            response = self._send(content, options)
            if not options.get("stream"):
                _absorb(reply, response, response.choices[0].message)
                return
            with response:
                for chunk in response:
                    _absorb(reply, chunk, chunk.choices[0].delta if chunk.choices else None)
                    yield

    def _send(self, content: Any, options: dict[str, Any]) -> Any:
        while True:
            sent = {key: value for key, value in options.items() if key not in self._refused}
            if "max_tokens" not in sent:
                sent["max_completion_tokens"] = options["max_tokens"]
            try:
                messages: Any = [{"role": "user", "content": content}]
                return self._openai.chat.completions.create(
                    model=self.server.model, messages=messages, **sent
                )
            except (
                openai.BadRequestError,
                openai.PermissionDeniedError,
                openai.UnprocessableEntityError,
            ) as error:
                named = {key for word, keys in _OPTIONAL.items() if word in error.message for key in keys}
                if not named & sent.keys():
                    raise
                self._refused |= named

    @contextmanager
    def _explained(self, has_images: bool = False) -> Iterator[None]:
        # Causes are dropped: the library's exceptions hold the request, and so the key.
        try:
            yield
        except openai.APITimeoutError:
            raise self.error(f"did not answer in time. Raise timeout_s in {SETTINGS_FILE}.") from None
        except openai.APIConnectionError:
            raise self.error("cannot be reached. Start it, or check the URL.") from None
        except openai.APIStatusError as error:
            said = self.quote(error.body or error.message)
            advice = self._advice(error.status_code, said.lower(), has_images)
            raise self.error(f"answered {error.status_code} ({said}). {advice}") from None
        except openai.APIError as error:
            raise self.error(f"failed during its reply ({self.quote(error.message)}). Ask again.") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self.error(
                "did not reply as the OpenAI API does. Check the URL; most end in /v1."
            ) from None

    def _advice(self, status: int, said: str, has_images: bool) -> str:
        if status in (401, 403):
            return f"Put a valid key in {self.server.key_variable}."
        if status == 429:
            return f"Wait, or lower concurrency in {SETTINGS_FILE}."
        if has_images and (status == 413 or re.search("image|vision|multi-?modal", said)):
            return f"Choose a model that takes images, or lower max_images in {SETTINGS_FILE} (0 sends none)."
        if re.search("context|too long", said):
            return f"Give the model a longer context, or lower max_images in {SETTINGS_FILE}."
        if status < 500:
            return f"Check the URL, and that the server has the model {self.server.model}."
        return "See its log."

    def quote(self, body: object) -> str:
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        text = str(body)
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return "".join(filter(str.isprintable, " ".join(text.split())))[:_QUOTED_CHARS]


def _absorb(reply: Reply, response: Any, message: Any) -> None:
    """Add a whole response, or one chunk of a stream."""
    if usage := response.usage:
        reply.tokens_used = usage.completion_tokens
        reply.reasoned |= bool(getattr(usage.completion_tokens_details, "reasoning_tokens", 0))
    for choice in response.choices[:1]:
        reply.text += getattr(message, "content", None) or ""
        reply.reasoned |= any(getattr(message, name, None) for name in ("reasoning", "reasoning_content"))
        reply.finish_reason = choice.finish_reason or reply.finish_reason
        for step in getattr(choice.logprobs, "content", None) or []:
            rivals = [(rival.token, float(rival.logprob)) for rival in step.top_logprobs or [step]]
            reply.choices.append((step.token, rivals))
