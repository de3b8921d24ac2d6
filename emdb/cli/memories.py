"""Commands that build and print the upper levels of memory."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Literal

import typer

from emdb.cli.options import FROM, TO, VIDEO_HELP, Json, Ray, Video, check_window
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.results import print_outline, print_remembered, print_timeline
from emdb.cli.render.text import print_json
from emdb.database import Database


def remember(
    db: Database,
    context: typer.Context,
    videos: Annotated[list[str] | None, typer.Argument(metavar="VIDEO...", help=VIDEO_HELP)] = None,
    whole_library: Annotated[bool, typer.Option("--all", help="Every video; name none.")] = False,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Build narratives, chapters, summaries and tracks ahead of time.

    A rerun resumes where it stopped.
    """
    if bool(videos) == whole_library:
        context.fail("Give VIDEO... or --all.")
    with ProgressDisplay() as display, redirect_stdout(sys.stderr):  # Ray prints a worker's death to stdout
        outlines = db.remember(*videos or (), ray=ray, on_progress=display.ingesting)
    (print_json if as_json else print_remembered)(outlines)


def summary(
    db: Database,
    video: Video,
    redo: Annotated[bool, typer.Option("--redo", help="Write them again.")] = False,
    as_json: Json = False,
) -> None:
    """Print a video's summary and chapters, building them if need be."""
    with ProgressDisplay() as display:
        outline = db.summary(video, redo=redo, on_progress=display.ingesting)
    (print_json if as_json else print_outline)(outline)


def timeline(
    db: Database,
    video: Video,
    start_s: Annotated[float | None, FROM] = None,
    end_s: Annotated[float | None, TO] = None,
    format: Annotated[Literal["text", "markdown"], typer.Option(help="Text, or notes to send on.")] = "text",
    as_json: Json = False,
) -> None:
    """Print what is seen, said and shown in each episode.

    It prints what is stored, and loads no model.
    """
    check_window(start_s, end_s)
    if as_json and format != "text":
        raise typer.BadParameter("it cannot be combined with --json", param_hint="'--format'")
    stored = db.timeline(video, start_s, end_s)
    if as_json:
        print_json(stored)
    else:
        print_timeline(stored, format)
