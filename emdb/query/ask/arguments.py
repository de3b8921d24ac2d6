"""What a model may pass to each tool. Each class's docstring is the tool's description."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, WithJsonSchema

from emdb.config.ask import LOOK_FRAMES
from emdb.config.limits import MAX_DURATION_S, MAX_QUESTION_CHARS
from emdb.errors import InputError
from emdb.models.language.conversation import Tool
from emdb.text.timecodes import read_seconds

Time = Annotated[
    float,
    Field(ge=0, le=MAX_DURATION_S),
    BeforeValidator(read_seconds),
    WithJsonSchema({"type": "string", "description": "A time such as 2:05 or 1:02:05.5"}),
]
Text = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARS)]


class OfVideo(BaseModel):
    video: str = Field(default="", description="A video's id")


class Outline(OfVideo):
    """A video's length, summary and chapters."""


class InSpan(OfVideo):
    start: Time | None = None
    end: Time | None = None


class Search(InSpan):
    """The moments that best match a short phrase, by what is seen, said, written or remembered."""

    text: Text


class Occurrences(InSpan):
    """Every span that may show or mention something, in time order, unchecked. Look at doubtful ones."""

    text: Text


class Read(InSpan):
    """The timeline of a span: what is said, what is new on the screen, and what is remembered as seen."""


class Look(InSpan):
    """Frames spread over a span."""

    frames: int = Field(default=LOOK_FRAMES[0], ge=1, description=f"How many, up to {LOOK_FRAMES[1]}")
    question: str = Field(
        default="",
        max_length=MAX_QUESTION_CHARS,
        description="A short question about the frames, if you cannot see pictures",
    )
    closer: bool = Field(
        default=False, description="At full resolution and between seconds, for a span of up to a minute"
    )


class Recall(InSpan):
    """Short narratives of a span's episodes. They can be wrong in detail."""


class Citation(OfVideo):
    start: Time
    end: Time
    quote: str = Field(default="", description="The spoken or written words, if they support the answer")
    shows: str = Field(
        default="", description="What you established of this moment, in full; it is kept for later"
    )


class Answer(BaseModel):
    """Give the final answer."""

    text: str = Field(description="The answer, in the question's language; with choices, the letter")
    found: bool = Field(default=True, description="False if the video does not give the answer")
    confidence: float = Field(
        default=0.7, ge=0, le=1, description="The chance that this is right, found or not"
    )
    citations: list[Citation] = Field(
        default=[],
        description="The moments that support it, best first; for every time, one each in time order",
    )


ARGUMENTS: dict[str, type[BaseModel]] = {
    kind.__name__.lower(): kind for kind in (Search, Occurrences, Read, Look, Recall, Outline, Answer)
}


def checked(name: str, given: Mapping[str, Any] | None) -> BaseModel:
    if name not in ARGUMENTS:
        raise InputError(f"the tools are {', '.join(ARGUMENTS)}")
    if given is None:
        raise InputError("the arguments are not a JSON object")
    try:
        return ARGUMENTS[name].model_validate(
            {key: value for key, value in given.items() if value is not None}
        )
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:3])
        raise InputError("; ".join(problems)) from None


def tools(*, names_videos: bool) -> list[Tool]:
    described = []
    for name, kind in ARGUMENTS.items():
        schema = kind.model_json_schema()
        described.append(Tool(name, schema.pop("description"), _plain(schema, schema, names_videos)))
    return described


def _plain(schema: dict[str, Any], root: dict[str, Any], names_videos: bool) -> dict[str, Any]:
    """Without references, unions and titles, which some servers refuse and all pay tokens for."""
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    schema = schema.get("anyOf", [schema])[0]
    plain = {key: schema[key] for key in ("type", "description", "required") if key in schema}
    if "items" in schema:
        plain["items"] = _plain(schema["items"], root, names_videos)
    if "properties" in schema:
        fields = (name for name in schema["properties"] if names_videos or name != "video")
        plain["properties"] = {
            name: _plain(schema["properties"][name], root, names_videos) for name in fields
        }
    return plain
