"""OpenAI's Chat Completions API, which nearly every server offers, each with its own limits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import openai

from emdb.config import models as config
from emdb.models.language.calls import read_arguments
from emdb.models.language.chat_format import for_server, tool_entries, with_strict_turns
from emdb.models.language.conversation import Call
from emdb.models.language.server.failures import is_overflow
from emdb.models.language.server.reply import Reply, Request
from emdb.models.language.server.responses_api import respond

# Options that some servers refuse, by the word that the refusal holds.
_OPTIONAL = {
    "logprobs": ("logprobs", "top_logprobs"),
    "temperature": ("temperature",),
    "stream_options": ("stream_options",),
    "tool_choice": ("tool_choice",),
    "max_completion_tokens": ("max_tokens",),
}
_REFUSALS = (openai.BadRequestError, openai.PermissionDeniedError, openai.UnprocessableEntityError)
_THOUGHT_FIELDS = ("reasoning", "reasoning_content", "reasoning_details")
_SIGNATURE_FIELDS = ("extra_content",)  # Gemini refuses a history without its thought signatures
_MALFORMED_CALL = "malformed_function_call"  # Gemini withholds such a call, and gives this finish reason


class ChatApi:
    """Learns from each refusal, so that the server is not sent the same thing again."""

    def __init__(self, client: openai.OpenAI, model: str) -> None:
        self._client = client
        self._model = model
        self._refused_options: set[str] = set()
        self._needs_strict_turns = False
        # OpenAI's reasoning models take tools here only with reasoning off, and some cannot turn it off.
        self._tools_need_reasoning_off = False
        self._tools_need_responses_api = False

    def receive(self, request: Request, reply: Reply, is_streamed: bool) -> Iterator[None]:
        """Fills in `reply`, and yields whenever a stream adds to it."""
        response = self._send(request, is_streamed)
        if response is None:
            respond(self._client, self._model, request, reply)
        elif is_streamed:
            with response:
                for chunk in response:
                    _read(reply, chunk, chunk.choices[0].delta if chunk.choices else None)
                    yield
        else:
            _read(reply, response, response.choices[0].message)

    def _send(self, request: Request, is_streamed: bool) -> Any:
        """None where the request has to go to the Responses API."""
        plain = for_server(request.system, request.messages)
        strict = with_strict_turns(plain)
        messages: Any = strict if self._needs_strict_turns else plain
        while not (request.tools and self._tools_need_responses_api):
            options = self._options(request, is_streamed)
            try:
                response = self._client.chat.completions.create(
                    model=self._model, messages=messages, **options
                )
            except _REFUSALS as error:
                if is_overflow(error.message):  # tested first, since vLLM's overflow names options too
                    raise
                if self._learn_from(error.message.lower(), options):
                    continue
                if messages == strict:
                    raise
                messages = strict  # each host of Mistral's models words this refusal its own way
            else:
                self._needs_strict_turns |= messages != plain
                return response
        return None

    def _learn_from(self, refusal: str, options: dict[str, Any]) -> bool:
        """Adapts later requests to a refusal. Returns whether anything changed."""
        if "reasoning_effort" in refusal and "tools" in options:
            self._tools_need_responses_api |= "reasoning_effort" in options
            self._tools_need_reasoning_off = True
            return True
        named = {key for word, keys in _OPTIONAL.items() if word in refusal for key in keys}
        if not named & options.keys():
            return False
        self._refused_options |= named
        return True

    def _options(self, request: Request, is_streamed: bool) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused_options else "max_tokens"
        options: dict[str, Any] = {"temperature": 0}
        if request.logprobs:
            options |= {"logprobs": True, "top_logprobs": config.SERVER_TOP_LOGPROBS}
        if request.tools:
            options["tools"] = tool_entries(request.tools)
            if not request.may_call:
                options["tool_choice"] = "none"
            if self._tools_need_reasoning_off:
                options["reasoning_effort"] = "none"
        if is_streamed:
            options |= {"stream": True, "stream_options": {"include_usage": True}}
        accepted = {key: value for key, value in options.items() if key not in self._refused_options}
        return {**accepted, limit: request.max_tokens}


def _read(reply: Reply, response: Any, message: Any) -> None:
    """Adds a whole response, or one chunk of a stream. Requests with tools are never streamed."""
    reply.is_from_ollama |= response.system_fingerprint == "fp_ollama"
    if usage := response.usage:
        reply.prompt_tokens, shown_tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
        # Gemini counts its thought in the total alone.
        rest_tokens = (usage.total_tokens or 0) - reply.prompt_tokens if reply.prompt_tokens else 0
        reply.reply_tokens = max(shown_tokens, rest_tokens)
        reply.reasoned |= rest_tokens > shown_tokens
        reply.reasoned |= bool(getattr(usage.completion_tokens_details, "reasoning_tokens", 0))
    for choice in response.choices[:1]:
        content = getattr(message, "content", None) or ""
        if isinstance(content, list):  # Mistral's reasoning models reply in typed parts
            reply.reasoned |= any(part["type"] == "thinking" for part in content)
            content = "".join(part["text"] for part in content if part["type"] == "text")
        reply.text += content
        reply.reasoned |= bool(_fields(message, _THOUGHT_FIELDS))
        reply.echo |= _fields(message, _THOUGHT_FIELDS + _SIGNATURE_FIELDS)
        reply.finish_reason = (choice.finish_reason or reply.finish_reason).lower()
        reply.calls += map(_call, getattr(message, "tool_calls", None) or [])
        reply.add_steps(getattr(choice.logprobs, "content", None))
        if _MALFORMED_CALL in reply.finish_reason:
            reply.finish_reason, reply.text, reply.calls = "tool_calls", "", [Call("", "", None)]


def _call(entry: Any) -> Call:
    function = getattr(entry, "function", None)
    name, arguments = getattr(function, "name", None), getattr(function, "arguments", None)
    return Call(
        str(entry.id or ""), str(name or ""), read_arguments(arguments), _fields(entry, _SIGNATURE_FIELDS)
    )


def _fields(source: Any, names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(source, name, None))}
