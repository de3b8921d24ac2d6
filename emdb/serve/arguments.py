"""Argument types that the JSON API and the MCP tools share."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from emdb.errors import InputError
from emdb.timecodes import parse_time


def _read_timecode(value: Any) -> Any:
    try:
        return parse_time(value) if isinstance(value, str) else value
    except InputError as error:
        raise ValueError(str(error)) from error  # the only kind that pydantic reports


Seconds = Annotated[
    float,
    Field(ge=0, allow_inf_nan=False, description="Seconds from the first frame, or a time like 12:30"),
    BeforeValidator(_read_timecode, json_schema_input_type=float | str),
]
