"""OpenAI's Responses API: the only one in which its models that always reason can call tools."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import openai

from emdb.models.language.calls import read_arguments
from emdb.models.language.chat_format import Entry, for_server
from emdb.models.language.conversation import Call
from emdb.models.language.server.reply import Reply, Request

_LEAST_OUTPUT_TOKENS = 16  # the API refuses fewer
_REASONING = "reasoning_items"  # the key of a turn's echo that holds its encrypted reasoning


def respond(client: openai.OpenAI, model: str, request: Request, reply: Reply) -> None:
    """Sends a request that has tools, and fills in `reply`."""
    items: Any = [item for entry in for_server(request.system, request.messages) for item in _items(entry)]
    tools: Any = [{"type": "function", **asdict(tool), "strict": False} for tool in request.tools]
    response = client.responses.create(
        model=model,
        input=items,
        tools=tools,
        tool_choice="auto" if request.may_call else "none",
        max_output_tokens=max(request.max_tokens, _LEAST_OUTPUT_TOKENS),
        store=False,  # by default the server keeps the frames
        include=["reasoning.encrypted_content"],
    )
    reply.text = response.output_text
    reason = response.incomplete_details and response.incomplete_details.reason
    reply.finish_reason = "stop" if response.status == "completed" else reason or str(response.status)
    if response.usage:
        reply.prompt_tokens, reply.reply_tokens = response.usage.input_tokens, response.usage.output_tokens
    for item in response.output:
        if item.type == "function_call":
            reply.calls.append(Call(item.call_id, item.name, read_arguments(item.arguments)))
        elif item.type == "reasoning":
            reply.reasoned = True
            reply.echo.setdefault(_REASONING, []).append(item.to_dict(exclude_none=True))


def _items(entry: Entry) -> Iterator[Entry]:
    """A Chat Completions message as input items."""
    role, content = entry["role"], entry["content"]
    if role == "tool":
        yield {"type": "function_call_output", "call_id": entry["tool_call_id"], "output": content}
        return
    yield from entry.get(_REASONING, ())
    if content:
        yield {"role": role, "content": content if isinstance(content, str) else list(map(_part, content))}
    for call in entry.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _part(part: Entry) -> Entry:
    if part["type"] == "text":
        return {"type": "input_text", "text": part["text"]}
    return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
