"""A stream's URL, and the form of it that may be stored and shown."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote, unquote, urlsplit

from emdb.config.live import MAX_URL_CHARS, PASSWORD_VARIABLE, PLAIN_PARAMETERS
from emdb.errors import InputError

_Path = TypeVar("_Path", bound=str | os.PathLike[str])
_KINDS = {"rtsp": "rtsp", "rtsps": "rtsp", "http": "hls", "https": "hls"}
_MASK = "***"
# A Path has made one slash of the two.
_URL = re.compile(r"\b[a-z][a-z0-9+.-]+://|\b(?:rtsps?|https?):/", re.IGNORECASE)
# Some cameras take their password in the path: /user=admin_password=hunter2_channel=1_stream=0.sdp
_SECRET_IN_PATH = re.compile(
    rf"((?:pass\w*|pwd?|user\w*|token|secret|key|auth\w*|sig\w*)=).*?(?=[_&;](?:{'|'.join(PLAIN_PARAMETERS)})=|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    kind: str  # rtsp or hls
    shown: str  # without user, password or token
    url: str = field(repr=False)

    @classmethod
    def checked(cls, typed: str) -> Address:
        """No message quotes the URL, as it is not yet known which part of it is secret."""
        url = typed.strip()
        scheme, _, rest = url.partition("://")
        scheme = scheme.lower()
        if scheme not in _KINDS or not rest:
            raise InputError("a stream's URL starts with rtsp:// or rtsps://, or for HLS http:// or https://")
        if len(url) > MAX_URL_CHARS or not url.isprintable():
            raise InputError(f"a stream's URL is one line of up to {MAX_URL_CHARS:,} printable characters")
        authority = re.split("[/?#]", rest)[0]
        login, _, host = authority.rpartition("@")
        tail = rest.removeprefix(authority)
        if "@" in tail and (login or ":" in host):
            raise InputError(
                "it is not clear where the URL's password ends; in it write / ? and # as %2F %3F and %23, "
                "and after the host write @ as %40"
            )
        if not _is_host(host):
            raise InputError("the URL has no valid host and port; write it like rtsp://192.168.1.20:554/live")
        user, _, password = map(unquote, login.partition(":"))
        if user:
            password = password or os.environ.get(PASSWORD_VARIABLE, "")
        login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if login else ""
        tail = tail.partition("#")[0].replace(" ", "%20")
        return cls(_KINDS[scheme], f"{scheme}://{host}{_masked(tail)}", f"{scheme}://{login}{host}{tail}")

    @property
    def is_partly_hidden(self) -> bool:
        """If so, two streams may be shown alike."""
        return _MASK in self.shown

    @property
    def words(self) -> str:
        """Its host and path, to name the video by."""
        parts = urlsplit(self.shown)
        path = re.sub(r"(/index)?\.m3u8$", "", unquote(parts.path))
        return f"{parts.hostname} {path}"


def has_url(text: str) -> bool:
    return bool(_URL.search(text))


def not_a_url(path: _Path) -> _Path:
    """For where a file is expected. A message about a missing file would quote the password."""
    if has_url(str(path)) and not os.path.lexists(path):
        raise InputError(
            "a URL is not a file or folder; to record a stream, run `emdb ingest URL --live` in a terminal"
        )
    return path


def without_secrets(message: str) -> str:
    """For a message that may quote what the user typed: any URL that could hold one is left out whole."""
    return re.sub(r"(?i)\b(rtsps?|https?):/\S*[@?=][^\s]*?(?=['\")]*(?:\s|$))", rf"\1://{_MASK}", message)


def _masked(tail: str) -> str:
    path, mark, query = tail.partition("?")
    return _SECRET_IN_PATH.sub(rf"\1{_MASK}", path) + mark + "&".join(map(_masked_pair, query.split("&")))


def _masked_pair(pair: str) -> str:
    name, equals, value = pair.partition("=")
    if not pair or (name.lower() in PLAIN_PARAMETERS and re.fullmatch(r"[\w.-]*", value)):
        return pair
    return f"{name}={_MASK}" if equals and value.strip("=") else _MASK


def _is_host(text: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(f"//{text}")
        return bool(parts.hostname) and parts.port != 0 and " " not in text
    return False
