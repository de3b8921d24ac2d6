"""Recording a live stream, and alerts on new footage."""

import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from emdb.cli.options import VIDEO_HELP, Json, as_usage_error
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.text import note, print_json, say, single_line
from emdb.database import Database
from emdb.schemas.live import Alert
from emdb.schemas.results import Ingested
from emdb.text.durations import parse_duration
from emdb.text.timecodes import format_clock, format_time


def _duration(text: str) -> str:
    with as_usage_error():
        parse_duration(text)
    return text


Live = Annotated[bool, typer.Option("--live", help="Record the RTSP or HLS stream at a URL, until Ctrl-C.")]
Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="The stream's id; else made from its URL.")
]
Keep = Annotated[
    str | None,
    typer.Option(parser=_duration, metavar="DURATION", help="Drop a stream's older footage, such as 7d."),
]


def record(
    db: Database, urls: list[str], options: Mapping[str, Any], display: ProgressDisplay
) -> list[Ingested]:
    with _stopped_by_signal() as stop:
        return db.ingest(urls, **options, on_progress=display.recording, stop=stop)


def alert(
    db: Database,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="What to look or listen for, in quotes.")],
    videos: Annotated[
        list[str] | None, typer.Option("--video", metavar="VIDEO", help=f"{VIDEO_HELP} Repeatable.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a line each time new footage matches.

    It follows what `emdb ingest --live`, `watch` or any other ingest adds, until Ctrl-C.
    """
    alerts = db.alert(query, video=videos or None)
    note(f"Watching {', '.join(videos or ['every video'])} for new footage that matches; Ctrl-C stops.")
    for found in alerts:
        (print_json if as_json else _print_alert)(found)


def _print_alert(found: Alert) -> None:
    columns = format_clock(found.clock_time), found.video_id, format_time(found.time_s), f"{found.score:.3f}"
    say("  ".join(filter(None, [*columns, found.source, single_line(found.text)])))


@contextmanager
def _stopped_by_signal() -> Iterator[threading.Event]:
    """The first Ctrl-C or SIGTERM lets the last piece be saved. A second is a kill."""
    stop, numbers = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def on_signal(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # the interrupted code may hold the event's own lock

    before = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
