"""The `emdb` command. Each subcommand parses, calls `Database` and hands the result to `render`."""

from __future__ import annotations

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

import typer

from emdb.cli import asking, contents, extracting, library, live, memories, options, servers, speakers
from emdb.cli.render.text import LogHandler, print_error
from emdb.errors import EmdbError

_COMMANDS: dict[str, Callable[..., None]] = {
    "ingest": contents.ingest,
    "watch": contents.watch,
    "ask": asking.ask,
    "chat": asking.chat,
    "search": asking.search,
    "alert": live.alert,
    "remember": memories.remember,
    "summary": memories.summary,
    "timeline": memories.timeline,
    "extract": extracting.extract,
    "sql": library.sql,
    "export": library.export,
    "list": library.list_videos,
    "show": library.show,
    "transcript": library.transcript,
    "speakers": speakers.speakers,
    "tag": library.tag,
    "clip": library.clip,
    "forget": contents.forget,
    "compact": library.compact,
    "doctor": library.doctor,
    "eval": asking.evaluate,
    "serve": servers.serve,
    "mcp": servers.mcp,
}

# Plain help: Rich's would more than double the time that `emdb --help` takes.
app = typer.Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)
app.callback(invoke_without_command=True)(options.root)
for _name, _command in _COMMANDS.items():
    app.command(_name)(options.with_database(_command))


def main(args: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the terminal may lack a subtitle's alphabet
    logger = logging.getLogger("emdb")
    logger.handlers, logger.propagate = [LogHandler()], False
    atexit.register(gc.freeze)  # skips the collection at exit, which is slow with many modules loaded
    sys.exit(_run(args))


def _run(args: Sequence[str] | None) -> int:
    """Typer itself makes Ctrl-C and a closed pipe quiet."""
    try:
        return typer.main.get_command(app).main(args, "emdb", standalone_mode=False) or 0
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        print_error(f"{error.format_message()} (see `{context.command_path if context else 'emdb'} --help`)")
        return error.exit_code
    except Exception as error:
        if os.environ.get("EMDB_DEBUG"):
            raise
        print_error(_describe(error))
        return 1


def _describe(error: Exception) -> str:
    if isinstance(error, EmdbError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error} (set EMDB_DEBUG=1 to see where)"
