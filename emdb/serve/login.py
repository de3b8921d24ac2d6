"""Who is logged in. Scripts send the API token; a browser trades a token for a cookie and a page key.

A browser sends a cookie to every port of a host, including another account's server, so the cookie alone
is not accepted. The page key is in localStorage, which is separate for each port.
"""

import hmac
import secrets
from collections.abc import Callable

from starlette.requests import HTTPConnection
from starlette.responses import Response

from emdb.config.serve import LOGIN_LIFETIME_S
from emdb.serve.responses import JsonResponse, error_response


class Login:
    def __init__(self, token: str, on_new_link: Callable[[str], None] | None = None) -> None:
        """`on_new_link` gets each new `link_token`, when the one before it is used."""
        self._token = token
        self._on_new_link = on_new_link
        # Single use: clicking a link puts it on the browser's command line, which any account can read.
        self.link_token = secrets.token_hex(24)

    def is_logged_in(self, request: HTTPConnection) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return _equal(token.strip(), self._token)
        cookie = request.cookies.get(_cookie_name(request), "")
        # <img> and <video> cannot send a header.
        key = request.headers.get("x-emdb-key") or request.query_params.get("key", "")
        return _equal(cookie, self._derive("cookie", request)) and _equal(key, self._derive("key", request))

    def log_in(self, request: HTTPConnection, token: str) -> Response:
        """Sets the cookie and returns the page key, given the API token or the current link's."""
        if _equal(token, self.link_token):
            self.link_token = secrets.token_hex(24)
            if self._on_new_link:
                self._on_new_link(self.link_token)
        elif not _equal(token, self._token):
            return unauthorised("that token is wrong, or its link was already used")
        response = JsonResponse({"key": self._derive("key", request)}, headers={"Cache-Control": "no-store"})
        response.set_cookie(
            _cookie_name(request),
            self._derive("cookie", request),
            max_age=LOGIN_LIFETIME_S,
            path="/api",
            httponly=True,
            samesite="strict",
        )
        return response

    def _derive(self, purpose: str, request: HTTPConnection) -> str:
        """A secret that does not reveal the token, and stays valid after a restart on the same port."""
        _, port = request.scope["server"]
        return hmac.new(self._token.encode(), f"{purpose} {port}".encode(), "sha256").hexdigest()


def unauthorised(message: str) -> Response:
    response = error_response(401, message)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _cookie_name(request: HTTPConnection) -> str:
    """Named after the port that the browser sees, so that two servers or tunnels keep separate cookies."""
    return "emdb-" + request.headers["host"].rpartition(":")[2].strip("]")


def _equal(given: str, secret: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, secret)
