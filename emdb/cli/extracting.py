"""`emdb extract`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

import typer

from emdb.cli.options import VIDEO_HELP, Folder, Json, Ray, Since, Tag, Until
from emdb.cli.render import tables
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.text import counted, note, print_json
from emdb.database import Database

_FIELDS_HELP = 'The columns, such as "task, owner, due: a date". The first says what a row is.'


def extract(
    db: Database,
    context: typer.Context,
    videos: Annotated[
        list[str] | None, typer.Argument(metavar="[VIDEO]...", help=f"{VIDEO_HELP} With none, all.")
    ] = None,
    fields: Annotated[list[str] | None, typer.Option(metavar="NAMES", help=_FIELDS_HELP)] = None,
    schema: Annotated[Path | None, typer.Option(metavar="FILE", help="Or a JSON Schema of one row.")] = None,
    video: Annotated[list[str] | None, typer.Option("--video", hidden=True)] = None,  # as `search` takes them
    folder: Folder = None,
    tag: Tag = None,
    since: Since = None,
    until: Until = None,
    format: Annotated[Literal["table", "csv", "json"], typer.Option(help="How to print the rows.")] = "table",
    save: Annotated[str | None, typer.Option(metavar="NAME", help="Keep the rows as an SQL view.")] = None,
    drop_view: Annotated[str | None, typer.Option(metavar="NAME", help="Remove a saved view.")] = None,
    stored_only: Annotated[
        bool, typer.Option("--stored-only", help="Run no model; print the rows of earlier runs.")
    ] = False,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Read a table out of videos, with each row's time and quote.

    What a video does not give is null. A rerun resumes, and reads only what is new.
    """
    if sum(given is not None for given in (fields or None, schema, drop_view)) != 1:
        context.fail('Give one of --fields "task, owner, due", --schema FILE and --drop-view NAME.')
    if as_json and format == "csv":
        raise typer.BadParameter("it cannot be combined with --json", param_hint="'--format'")
    if drop_view is not None:
        db.drop_view(drop_view)
        return print_json({"dropped": drop_view}) if as_json else note(f"Dropped the view {drop_view}.")
    with ProgressDisplay() as display, redirect_stdout(sys.stderr):  # Ray prints a worker's death to stdout
        rows = db.extract(
            *(videos or ()),
            *(video or ()),
            fields=",".join(fields) if fields else None,
            schema=schema,
            folder=folder,
            tag=tag,
            since=since,
            until=until,
            save=save,
            stored_only=stored_only,
            ray=ray,
            on_progress=display.ingesting,
        )
    tables.print_extracted(rows, "json" if as_json else format)
    if save:
        note(f'Saved {counted(len(rows), "row")}: emdb sql "SELECT * FROM {save.lower()}"')
    elif not len(rows):
        note("No rows were found." if db.videos() else "No videos yet. Add some with `emdb ingest`.")
