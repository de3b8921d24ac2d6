"""Lines on stdout and stderr that no file name, subtitle or model can turn into terminal commands."""

from __future__ import annotations

import json
import logging
import sys
from typing import TYPE_CHECKING

from emdb.text.addresses import without_secrets
from emdb.text.serialise import inert, plain

if TYPE_CHECKING:
    from rich.console import Console


def single_line(text: str) -> str:
    """Prose on one line."""
    return " ".join(text.split())


def counted(count: int, singular: str, plural: str | None = None) -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def say(line: str = "") -> None:
    print(inert(line), flush=True)


def note(line: str) -> None:
    print(inert(line), file=sys.stderr, flush=True)


def print_error(message: str) -> None:
    note(f"emdb: {without_secrets(message)}")


def print_json(value: object) -> None:
    """One line of ASCII, which is valid in any locale and holds no control code."""
    print(json.dumps(plain(value), allow_nan=False), flush=True)


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class LogHandler(logging.Handler):
    """Shows the library's warnings and errors on stderr, a line each."""

    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        if record.levelno >= logging.ERROR:
            print_error(f"{record.getMessage()}{cause}")
        else:
            note(f"warning: {record.getMessage()}{cause}")
