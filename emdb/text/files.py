"""Text files that users hand in, in whatever encoding they were saved."""

import os
import re
from pathlib import Path

from emdb.errors import InputError

_ASCII_LOOKALIKES = ("utf-7", "hz")  # nobody saves in these, and plain text can pass for them


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, without a byte order mark and with every line ended by a line feed."""
    import chardet  # not at the top, as every command imports this module

    name = printable_name(path)
    try:
        with Path(path).open("rb") as file:
            saved = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}; check the path") from error
    if len(saved) > max_bytes:
        raise InputError(f"{name} is larger than the limit of {max_bytes:,} bytes; split it")
    found = chardet.detect(
        saved, max_bytes=max_bytes, prefer_superset=True, exclude_encodings=_ASCII_LOOKALIKES
    )
    try:
        text = saved.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not a text file; save it as UTF-8 text") from error
    return re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff"))


def storable(text: str) -> str:
    """Arrow holds UTF-8 only, and a file name or an argument may not be."""
    return text.encode(errors="backslashreplace").decode()


def real_path(stored: str) -> Path:
    """The file that a stored path stands for: `storable` undone."""
    if "\\udc" not in stored or os.path.lexists(stored):
        return Path(stored)
    return Path(re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda match: chr(int(match[1], 16)), stored))


def printable_name(path: Path) -> str:
    """A path for a one-line message: control characters and undecodable bytes are escaped."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(path))
