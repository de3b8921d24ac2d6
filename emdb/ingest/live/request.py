"""What a recording is asked to do, checked before any connection is made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from emdb.errors import InputError
from emdb.ingest.request import Request
from emdb.library.arguments import PathLike
from emdb.library.naming import new_id
from emdb.text.addresses import Address, has_url
from emdb.text.durations import parse_duration


@dataclass(frozen=True)
class LiveRequest:
    address: Address
    video_id: str | None  # None to know the stream by its address
    keep_s: float | None
    reading: Request

    @classmethod
    def checked(
        cls,
        urls: Sequence[PathLike],
        name: str | None,
        keep: str | timedelta | None,
        reading: Request,
        ray: str | None,
    ) -> LiveRequest:
        if len(urls) != 1 or not isinstance(urls[0], str):
            raise InputError("a live ingest takes one URL, as text; start another for each further stream")
        unfit = {"redo": reading.redo, "audio-track": reading.speech_options.audio_track, "ray": ray}
        for option, value in unfit.items():
            if value:
                raise InputError(f"--{option} cannot be combined with --live")
        if "frames" not in reading.stages:
            raise InputError("a live ingest needs the frames stage")
        if name is not None and (has_url(name) or not any(map(str.isalnum, name))):
            raise InputError("a stream's name is a word or two, such as front-door")
        video_id = None if name is None else new_id(name, ())
        return cls(
            Address.checked(urls[0]), video_id, None if keep is None else parse_duration(keep), reading
        )
