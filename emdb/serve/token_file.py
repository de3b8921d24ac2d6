"""The API token: `EMDB_TOKEN`, or else a random one in a file that only its owner can read."""

import os
import re
import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path

from emdb.config.serve import MIN_TOKEN_CHARS
from emdb.errors import InputError


def token_path() -> Path:
    """The same on every system, and outside the database, which may be shared or copied."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "emdb", "token")


def load_token() -> str:
    """Creates the file on first use. It outlives the server, so scripts and browsers stay logged in."""
    if token := os.environ.get("EMDB_TOKEN"):
        return _checked(token, "EMDB_TOKEN", "unset it")
    path = token_path()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "x", opener=partial(os.open, mode=0o600)) as file:
            file.write(secrets.token_hex(24) + "\n")
        status, token = path.stat(), path.read_text("ascii", "replace").strip()
    except OSError as error:
        raise InputError(f"cannot keep a token in {path}: {error.strerror}; set EMDB_TOKEN") from error
    if status.st_mode & 0o077 or status.st_uid != os.getuid():
        raise InputError(f"other accounts have access to {path}; delete it to get a new token")
    return _checked(token, str(path), "delete it")


def _checked(token: str, source: str, remedy: str) -> str:
    if len(token) < MIN_TOKEN_CHARS or not re.fullmatch("[!-~]+", token):
        raise InputError(
            f"{source} must hold {MIN_TOKEN_CHARS} or more ASCII characters and no space; "
            f"{remedy} to get a random token"
        )
    return token
