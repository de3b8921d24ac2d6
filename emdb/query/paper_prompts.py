"""The prompts of Algorithm 1. The paper's own are in an appendix that was not published with it."""

from __future__ import annotations

from collections.abc import Sequence

from emdb.models.language.conversation import Prompt
from emdb.query.memory.prompts import labelled
from emdb.schemas.footage import Picture
from emdb.text.timecodes import format_time


def cues(question: str) -> list[Prompt]:
    return [
        [f'Question: "{question}"\nWhich {part} does it mention? Give a very brief answer.']
        for part in ("object or person", "place")
    ]


def suffices(memory: str, question: str, *, thinks: bool) -> Prompt:
    reply = (
        "Think, then reply with only your confidence that it can, from 0 to 1."
        if thinks
        else "Answer yes or no."
    )
    return [
        f"Description: {memory}\n",
        f"Question: {question}\nCan the question be answered from this scene? {reply}",
    ]


def context(
    pictures: Sequence[Picture], notes: Sequence[str], duration_s: float | None
) -> list[str | Picture]:
    """What all of a question's prompts start with, so that a model can read it once."""
    length = f"a {format_time(duration_s)} long video" if duration_s else "videos"
    shown = "series of frames" if pictures else "notes"
    intro = [f"You are provided the following {shown} from {length}.\n", *labelled(pictures), "\n\n"]
    return [
        *(intro if pictures or notes else []),
        *(f"{note}\n" for note in notes),
        *(["\n"] if notes else []),
    ]


def is_supported(question: str, answer: str) -> str:
    return f"Question: {question}\nProposed answer: {answer}\nIs that answer correct? Answer yes or no."
