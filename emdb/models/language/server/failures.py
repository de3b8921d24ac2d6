"""Turns a failed request into an error that says what to change."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import ollama
import openai

from emdb.config.profiles import SETTINGS_FILE, Server
from emdb.models.language.conversation import NoToolsError
from emdb.models.language.server.endpoint import Endpoint

# Servers share no error code for these two, so their wording is matched.
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|maximum (model|prompt) length|(prompt|input) is too long"
    r"|input token count|too many (input )?tokens",
    re.I,
)
_NO_TOOLS = re.compile(
    r"support (tool|function)|tool.choice.? requires|tools param requires|argument supplied: tools"
    r"|(tools|tool use|(tool|function) call(s|ing))\W+((is|are) )?(not (supported|enabled)|unsupported)",
    re.I,
)
_OUTPUT_LIMIT = "output limit was reached"


class OutputLimitError(Exception):
    """OpenAI's refusal when a model spends every token on thinking."""


def is_overflow(message: str) -> bool:
    return bool(_OVERFLOW.search(message))


def error_fields(body: object) -> dict[str, Any]:
    """The error object of a response's JSON. Gemini wraps it in a list."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error", body)
    return body if isinstance(body, dict) else {}


@contextmanager
def explained(endpoint: Endpoint, has_images: bool = False, has_tools: bool = False) -> Iterator[None]:
    # Causes are dropped: the libraries' exceptions hold the request, and so the key.
    try:
        yield
    except (openai.APITimeoutError, httpx.TimeoutException):
        raise endpoint.error(f"did not answer in time. Raise timeout_s in {SETTINGS_FILE}.") from None
    except (openai.APIConnectionError, httpx.RequestError, ConnectionError):
        raise endpoint.error("cannot be reached. Start it, or check the URL.") from None
    except (openai.APIError, ollama.ResponseError) as error:
        raise _refusal(endpoint, error, has_images, has_tools) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        raise endpoint.error(
            "did not reply as the OpenAI API does. Check the URL; most end in /v1."
        ) from None


def _refusal(
    endpoint: Endpoint, error: openai.APIError | ollama.ResponseError, has_images: bool, has_tools: bool
) -> Exception:
    status = max(getattr(error, "status_code", 0), 0)  # none once a stream has begun
    body = error.error if isinstance(error, ollama.ResponseError) else error.body or error.message
    fields = error_fields(body)
    quoted = endpoint.quote(str(fields.get("message") or fields.get("detail") or body))
    symptom = f"answered {status} ({quoted})" if status else f"failed during its reply ({quoted})"
    if _OUTPUT_LIMIT in str(error):
        return OutputLimitError()
    if status == 413 or (status != 429 and is_overflow(str(error))):
        return endpoint.overflow(symptom)
    if has_tools and _NO_TOOLS.search(str(error)):
        return endpoint.error(f"{symptom}. Turn its tool calls on, or choose another model.", NoToolsError)
    advice = _advice(endpoint.server, status, quoted.lower(), has_images) if status else "Ask again."
    return endpoint.error(f"{symptom}. {advice}")


def _advice(server: Server, status: int, message: str, has_images: bool) -> str:
    is_bad_key = status == 400 and re.search("api.?key|authorization", message)  # Gemini sends no 401
    if status in (401, 403) or is_bad_key:
        return f"Put a valid key in {server.key_variable}."
    if status == 429:
        return f"Wait, or lower concurrency in {SETTINGS_FILE}."
    if has_images and re.search("image|vision|multi-?modal", message):
        return f"Choose a model that takes images, or lower max_images in {SETTINGS_FILE} (0 sends none)."
    if re.search("context|too long", message):
        return f"Give the model a longer context, or lower max_images in {SETTINGS_FILE}."
    if re.search("out of memory|more (system )?memory", message):
        return "Free some of its memory, or choose a smaller model."
    if status < 500:
        return f"Check the URL, and that the server has the model {server.model}."
    return "See its log."
