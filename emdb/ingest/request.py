"""What an ingest is asked to do, checked before any work."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from emdb.errors import InputError
from emdb.ingest.stages.speech import SpeechOptions
from emdb.ingest.stages.terms import Terms, checked_vocabulary
from emdb.schemas.tables import STAGE_TABLES

StageNames = str | Iterable[str] | None


@dataclass(frozen=True)
class Request:
    stages: Mapping[str, bool]  # those to run, each with whether it was asked for by name
    redo: frozenset[str]
    speech_options: SpeechOptions
    skip_forgotten: bool

    @classmethod
    def checked(
        cls,
        only: StageNames = None,
        skip: StageNames = None,
        redo: StageNames = None,
        language: str | None = None,
        audio_track: int | None = None,
        skip_forgotten: bool = False,
        vocabulary: Terms = None,
    ) -> Request:
        wanted = set(STAGE_TABLES) if only is None else _parse_stages(only)
        wanted -= _parse_stages(skip or ())
        again, speech_options = (
            _parse_stages(() if redo is None else redo),
            SpeechOptions(language, audio_track, checked_vocabulary(vocabulary)),
        )
        if not wanted:
            raise InputError(f"no stage is left to run; choose from {', '.join(STAGE_TABLES)}")
        if left_out := sorted(again - wanted):
            raise InputError(f"the {left_out[0]} stage cannot be both redone and left out")
        if redo == "":
            raise InputError(f"no stage is named to redo; choose from {', '.join(STAGE_TABLES)}")
        named = {stage: only is not None or stage in again for stage in STAGE_TABLES if stage in wanted}
        return cls(named, frozenset(again), speech_options, skip_forgotten)


def _parse_stages(names: str | Iterable[str]) -> set[str]:
    text = names if isinstance(names, str) else ",".join(names)
    stages = set(text.lower().replace(",", " ").split())
    if unknown := sorted(stages - STAGE_TABLES.keys()):
        raise InputError(f"there is no stage {unknown[0]!r}; choose from {', '.join(STAGE_TABLES)}")
    return stages
