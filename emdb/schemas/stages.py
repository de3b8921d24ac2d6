"""The ingest stages, in the order that they run.

To add one, write a `PictureStage` in `emdb/ingest/stages/` and list it here. Its table, SQL view, checks
and name in `--only` all follow from the entry. The command line reads this file, so it imports nothing slow.
"""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    name: str
    table: str
    columns: Mapping[str, str]  # by name: an Arrow type's alias, or one of `tables.COLUMN_TYPES`
    row_name: str  # what messages call its rows
    picture_stage: str | None  # "module:class"; None for speech, which reads the sound
    derived_tables: tuple[str, ...] = ()  # built from its rows, and so dropped when it is read again
    embedder_role: str | None = None  # makes its vectors; those of two models cannot share a table


_LINE = {"start_s": "float64", "end_s": "float64", "text": "string"}

STAGES = [
    Stage(
        name="frames",
        table="keyframes",
        columns={"time_s": "float64", "end_s": "float64", "jpeg": "large_binary", "vector": "vector"},
        row_name="frames",
        picture_stage="emdb.ingest.stages.frames:FramesStage",
        derived_tables=("memories", "outlines"),
        embedder_role="embedder",
    ),
    Stage(
        name="change",
        table="changes",
        columns={"time_s": "float64", "spatial_diff": "float32", "flow_diff": "float32"},
        row_name="change scores",
        picture_stage="emdb.ingest.stages.change:ChangeStage",
        derived_tables=("outlines",),
    ),
    Stage(
        name="objects",
        table="sightings",
        columns={"time_s": "float64", "model": "string", "labels": "strings", "detections": "boxes"},
        row_name="detections",
        picture_stage="emdb.ingest.stages.objects:ObjectsStage",
        derived_tables=("memories",),
    ),
    Stage(
        name="speech",
        table="speech",
        columns={
            **_LINE,
            "origin": "string",
            "speaker": "string",
            "vector": "vector",
            "voiceprint": "vector",
        },
        row_name="spoken lines",
        picture_stage=None,
        derived_tables=("outlines",),
        embedder_role="text_embedder",
    ),
    Stage(
        name="text",
        table="screen_text",
        columns={**_LINE, "vector": "vector"},
        row_name="lines of screen text",
        picture_stage="emdb.ingest.stages.text:TextStage",
        derived_tables=("outlines",),
        embedder_role="text_embedder",
    ),
]
