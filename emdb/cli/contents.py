"""Commands that decide which videos the database holds."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from emdb.cli.live import Keep, Live, Name, record
from emdb.cli.options import AudioTrack, Json, Language, Only, Ray, Skip, ingest_options, refuse_empty
from emdb.cli.render import results
from emdb.cli.render.progress import ProgressDisplay
from emdb.cli.render.text import note, print_json
from emdb.database import Database
from emdb.schemas.results import Ingested

_NAMED_VIDEOS = 5  # ids listed in the confirmation prompt

Vocabulary = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Names and terms for the transcriber, one a line.")
]


def ingest(
    db: Database,
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH", help="Videos, sound files, folders to search for them, or a URL with --live."
        ),
    ],
    only: Only = None,
    skip: Skip = None,
    redo: Annotated[
        list[str] | None, typer.Option(metavar="STAGES", help="Read these again, as with a better model.")
    ] = None,
    language: Language = None,
    audio_track: AudioTrack = None,
    vocabulary: Vocabulary = None,
    ray: Ray = None,
    live: Live = False,
    name: Name = None,
    keep: Keep = None,
    as_json: Json = False,
) -> None:
    """Read videos into the database.

    A rerun resumes where it stopped, adds the missing stages, and picks up new or mended subtitles.
    """
    refuse_empty(paths, "PATH")
    reading = ingest_options(language, audio_track, only=only, skip=skip, redo=redo)
    with ProgressDisplay() as display, redirect_stdout(sys.stderr):  # Ray prints a worker's death to stdout
        reading |= {"vocabulary": vocabulary, "ray": ray, "live": live, "name": name, "keep": keep}
        if live:
            outcomes = record(db, paths, reading, display)
        else:
            outcomes = db.ingest(paths, **reading, on_progress=display.ingesting)
    (print_json if as_json else results.print_ingested)(outcomes)
    if any(outcome.outcome == "failed" for outcome in outcomes):
        raise typer.Exit(1)


def watch(
    db: Database,
    folders: Annotated[list[str], typer.Argument(metavar="DIR", help="Folders to watch, at any depth.")],
    only: Only = None,
    skip: Skip = None,
    language: Language = None,
    audio_track: AudioTrack = None,
    vocabulary: Vocabulary = None,
    as_json: Json = False,
) -> None:
    """Keep ingesting from folders, until Ctrl-C.

    New, changed and moved videos are ingested once they stop growing. A deleted file keeps its memories.
    """
    refuse_empty(folders, "DIR")
    reading = ingest_options(language, audio_track, only=only, skip=skip)
    if all(Path(folder).expanduser().is_dir() for folder in folders):  # otherwise db.watch raises the error
        note(f"Watching {', '.join(folders)}; Ctrl-C stops.")
    with ProgressDisplay() as display:

        def print_result(outcome: Ingested) -> None:
            display.reset()
            (print_json if as_json else results.print_watched)(outcome)

        db.watch(
            folders, **reading, vocabulary=vocabulary, on_progress=display.ingesting, on_result=print_result
        )


def forget(
    db: Database,
    videos: Annotated[
        list[str], typer.Argument(metavar="VIDEO", help="Videos, or folders that they were ingested from.")
    ],
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask about a folder of several videos.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Remove videos from the database.

    Their source files are left alone.
    """
    if not yes and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        videos = _confirmed_ids(db, videos)
    with ProgressDisplay() as display:
        forgotten = db.forget(videos, on_progress=display.forgetting)
    (print_json if as_json else results.print_forgotten)(forgotten)


def _confirmed_ids(db: Database, names: list[str]) -> list[str]:
    """Ask before forgetting a folder. Returns ids, so a video added during the prompt is not forgotten."""
    ids = [video.video_id for video in db.videos_named(names)]
    if any(len(db.videos_named(name)) > 1 for name in names if not os.path.isfile(name)):  # noqa: PTH113
        more = ", ..." if len(ids) > _NAMED_VIDEOS else ""
        note(f"Forget {len(ids):,} videos ({', '.join(ids[:_NAMED_VIDEOS])}{more})? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            note("Nothing was forgotten.")
            raise typer.Exit(1)
    return ids
