"""Argument types that the JSON API and the MCP tools share."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from emdb.text.timecodes import read_seconds

Seconds = Annotated[
    float,
    Field(ge=0, allow_inf_nan=False, description="Seconds from the first frame, or a time like 12:30"),
    BeforeValidator(read_seconds, json_schema_input_type=float | str),
]
