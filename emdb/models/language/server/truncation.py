"""Notices when a server drops part of a prompt without saying so, as Ollama does."""

from __future__ import annotations

from dataclasses import replace

from emdb.config import models as config
from emdb.models.language.conversation import parts_of
from emdb.models.language.fitting import ContextError, pictures_in, size_tokens, text_in, text_tokens
from emdb.models.language.server.client import Client
from emdb.models.language.server.reply import Reply, Request

_PADDING = "Read all of this. " * 4
_KEPT_TOKENS = 8  # a truncated prompt's length is within this of a power of two


class TruncationCheck:
    """Resends a request with a longer first turn. If the token count does not grow, it was cut."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._read_whole: list[tuple[int, int]] = []  # text tokens, pictures

    def was_truncated(self, request: Request, reply: Reply) -> bool:
        tokens = text_tokens(request.preamble + text_in(request.messages))
        pictures = len(pictures_in(request.messages))
        is_known = any(tokens <= known[0] and pictures <= known[1] for known in self._read_whole)
        if is_known or not _is_suspect(request, reply):
            return False
        first, *rest = request.messages
        longer = replace(request, messages=[[_PADDING, *parts_of(first)], *rest], max_tokens=1)
        try:
            counted_tokens = self._client.complete(longer).prompt_tokens
        except ContextError:
            return True
        if 0 < counted_tokens <= reply.prompt_tokens:
            return True
        self._read_whole.append((tokens, pictures))
        return False


def _is_suspect(request: Request, reply: Reply) -> bool:
    sent_tokens = size_tokens(request.messages) + text_tokens(request.preamble)
    if not reply.prompt_tokens or sent_tokens < config.SERVER_SAFE_TOKENS:
        return False
    if reply.is_from_ollama:  # it drops the oldest turns, which may be too short to show in the count
        return True
    if reply.prompt_tokens < config.SERVER_SAFE_TOKENS // 2:  # smaller than any context, so not a cut
        return False
    below, above = reply.prompt_tokens - _KEPT_TOKENS, reply.prompt_tokens + _KEPT_TOKENS
    is_round = below.bit_length() < above.bit_length()
    return is_round or reply.prompt_tokens < len(text_in(request.messages).split())
