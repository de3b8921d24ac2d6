"""What `emdb speakers` prints."""

from collections.abc import Sequence

from emdb.cli.render.tables import print_table
from emdb.cli.render.text import note
from emdb.schemas.results import Speaker
from emdb.text.timecodes import format_time


def print_speakers(speakers: Sequence[Speaker]) -> None:
    if not speakers:
        note(
            "No speaker is known. If someone speaks in this video, ingest it with `--redo speech`. "
            "A stream gets its speakers when its recorder is stopped."
        )
        return
    total_s = sum(speaker.seconds for speaker in speakers) or 1
    rows = [(each.speaker, format_time(each.seconds), f"{each.seconds / total_s:.0%}") for each in speakers]
    print_table(("speaker", "speaks", "share"), rows)
