"""A server's address and credentials, and error messages that name the server without showing a secret."""

from __future__ import annotations

import base64
import os
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from emdb.config.profiles import Server
from emdb.errors import ModelError
from emdb.models.language.fitting import ContextError

_QUOTED_CHARS = 200


class Endpoint:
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
        self.key = key or "none"  # the client libraries want one, and local servers ignore it
        self.headers = {"Authorization": f"Basic {basic}" if basic else f"Bearer {self.key}"}
        self.query = dict(parse_qsl(url.query))
        # Frames go to the named server alone: not on to a redirect, nor out to a proxy when it is local.
        self.http_options: dict[str, Any] = {
            "follow_redirects": False,
            "trust_env": url.hostname not in ("localhost", "127.0.0.1", "::1"),
        }
        secrets = filter(None, [key, basic, *login, *self.query.values()])
        self._secrets = sorted(secrets, key=len, reverse=True)

    def error(self, problem: str, kind: type[ModelError] = ModelError) -> ModelError:
        return kind(f"The server at {self.server.address} {problem}")

    def overflow(self, symptom: str) -> ModelError:
        """The user sees this only when shortening the request has failed too."""
        advice = "Give the model a longer context, or choose one that has it."
        return self.error(f"{symptom}, and the request can be made no smaller. {advice}", ContextError)

    def quote(self, text: str) -> str:
        """The server's own words, on one short line and with no secret."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return "".join(filter(str.isprintable, " ".join(text.split())))[:_QUOTED_CHARS]
