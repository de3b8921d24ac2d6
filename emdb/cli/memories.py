"""Commands that build and print the upper levels of memory."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from emdb.cli.options import VIDEO_HELP, Json, Ray, Video
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.results import print_outline, print_remembered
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


def summary(db: Database, video: Video, as_json: Json = False) -> None:
    """Print a video's summary and chapters, building them if need be."""
    with ProgressDisplay() as display:
        outline = db.summary(video, on_progress=display.ingesting)
    (print_json if as_json else print_outline)(outline)
