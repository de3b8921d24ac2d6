"""Commands that read and tidy the database."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from emdb.cli.options import FROM, TO, Json, Video, check_window
from emdb.cli.render import results, tables
from emdb.cli.render.text import print_json, say
from emdb.database import Database


def sql(
    db: Database,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One DuckDB SELECT.")],
    format: Annotated[Literal["table", "csv", "json"], typer.Option(help="How to print the rows.")] = "table",
) -> None:
    """Query the database with read-only SQL.

    The views are videos, frames, detections, episodes, speech, speakers, screen_text, memories, answers,
    chapters and tracks. search('a red kite', 20) is a table of moments.
    """
    tables.print_query(db.sql_batches(query), format)


def export(db: Database, folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write each SQL view to a Parquet file."""
    for path in db.export(folder):
        say(str(path))


def list_videos(db: Database, as_json: Json = False) -> None:
    """List the videos."""
    (print_json if as_json else results.print_videos)(db.videos())


def show(db: Database, video: Video, as_json: Json = False) -> None:
    """Show a video's episodes, chapters and memories."""
    (print_json if as_json else results.print_summary)(db.show(video))


def transcript(
    db: Database,
    video: Video,
    format: Annotated[
        Literal["text", "srt", "vtt"], typer.Option(help="Text, or a subtitle format.")
    ] = "text",
    as_json: Json = False,
) -> None:
    """Print what is said in a video."""
    if as_json and format != "text":
        raise typer.BadParameter("it cannot be combined with --json", param_hint="'--format'")
    if as_json:
        print_json(db.speech(video))
    else:
        results.print_transcript(db.transcript(video, format), is_file=format != "text")


def tag(
    db: Database,
    video: Video,
    tags: Annotated[list[str], typer.Argument(metavar="TAG", help="Words to find the video by, with --tag.")],
    remove: Annotated[bool, typer.Option("--remove", help="Remove these tags instead.")] = False,
    as_json: Json = False,
) -> None:
    """Add tags to a video, or remove them."""
    (print_json if as_json else results.print_tags)(db.tag(video, tags, remove=remove))


def clip(
    db: Database,
    video: Video,
    start_s: Annotated[float, FROM],
    end_s: Annotated[float, TO],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", help="The file to write; its suffix sets the format."),
    ],
) -> None:
    """Cut a moment out of the source file."""
    check_window(start_s, end_s)
    say(str(db.clip(video, start_s, end_s, output)))


def compact(db: Database) -> None:
    """Erase forgotten videos and merge small files."""
    say(f"Freed {db.compact() / 1e6:,.1f} MB.")


def doctor(
    db: Database,
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend damaged tables. Nothing is deleted.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check the hardware, models and tables.

    A missing, damaged or stale search index is rebuilt.
    """
    checks = db.doctor(repair=repair)
    (print_json if as_json else results.print_checks)(checks)
    if not all(check.ok for check in checks):
        raise typer.Exit(1)
