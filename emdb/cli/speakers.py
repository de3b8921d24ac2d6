"""The command that shows and names a video's speakers."""

from typing import Annotated

import typer

from emdb.cli.options import Json, Video
from emdb.cli.render.speakers import print_speakers
from emdb.cli.render.text import print_json
from emdb.database import Database


def speakers(
    db: Database,
    video: Video,
    rename: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="OLD NEW", help="Name a speaker. Two speakers with one name count as one."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show who speaks in a video, and for how long."""
    (print_json if as_json else print_speakers)(db.speakers(video, rename=rename))
