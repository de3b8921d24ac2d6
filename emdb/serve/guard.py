"""Keep other web sites and other accounts away from the server. Both can reach loopback."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from emdb.config import limits
from emdb.serve.login import Login, unauthorised
from emdb.serve.responses import error_response

# Any port, so that an SSH tunnel works. Other names are refused to stop DNS rebinding.
_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)

_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses foreign, anonymous and oversized requests before reading them, and sets security headers."""

    def __init__(self, app: ASGIApp, login: Login) -> None:
        self._app = app
        self._login = login

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        refusal = None
        if scope["type"] == "http":
            refusal = _foreign(scope) or _anonymous(scope, self._login) or _oversized(scope)
        await (refusal or self._app)(scope, receive, send_with_headers)


def _foreign(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return error_response(403, "emdb answers only at localhost, 127.0.0.1 or [::1]")
    # <img> and <video> send no Origin, but browsers mark them with Sec-Fetch-Site.
    own_origin = headers.get("origin") in (None, f"http://{host}")
    own_site = headers.get("sec-fetch-site") in (None, "none", "same-origin")
    follows_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
    if not (own_origin and (own_site or follows_link)):
        return error_response(403, "emdb refuses requests made by other sites")
    return None


def _anonymous(scope: Scope, login: Login) -> Response | None:
    # The page's own files hold no data, and it needs them to show the login form.
    is_public = scope["path"] in ("/", "/api/login") or scope["path"].startswith("/static/")
    if is_public or login.is_logged_in(HTTPConnection(scope)):
        return None
    return unauthorised(
        "not logged in; open the link that `emdb serve` printed, or send `Authorization: Bearer TOKEN` "
        "with the token from the file that it named"
    )


def _oversized(scope: Scope) -> Response | None:
    headers = Headers(scope=scope)
    if "transfer-encoding" in headers:
        return error_response(411, "send the body with a Content-Length")
    size_bytes = int(headers.get("content-length", 0))
    if scope["method"] == "PUT":
        if size_bytes > limits.MAX_UPLOAD_BYTES:
            limit = f"{limits.MAX_UPLOAD_BYTES / 2**30:g} GiB"
            return error_response(413, f"the file is over {limit}; add it by its path instead")
    elif size_bytes > limits.MAX_REQUEST_BYTES:
        return error_response(413, f"the request is over {limits.MAX_REQUEST_BYTES / 2**20:g} MiB")
    return None
