"""Every prompt. They follow the wording that small vision-language models were tuned on."""

from __future__ import annotations

from collections.abc import Sequence

from emdb.models.roles import Prompt
from emdb.query.question import LETTERS
from emdb.schemas.footage import Picture
from emdb.schemas.results import Evidence
from emdb.timecodes import format_span, format_time

MEMORY_VERSION = 1  # part of a memory's key: raise it when `narrative` or the relationships change
YES_NO = ("Yes", "No")


def cues(question: str) -> list[Prompt]:
    return [
        [f'Question: "{question}"\nWhich {part} does it mention? Give a very brief answer.']
        for part in ("object or person", "place")
    ]


def about_these_frames(category: str) -> str:
    return " ".join(filter(None, ("What", category, "is shown here?")))


def narrative(pictures: Sequence[Picture]) -> Prompt:
    return [*pictures, "Provide a short caption for this video, saying where it is and what happens."]


def is_shown(pictures: Sequence[Picture], subject: str) -> Prompt:
    return [*pictures, f"Does this show {subject}? Answer yes or no."]


def suffices(memory: Evidence, question: str) -> Prompt:
    return [
        f"Description: {recalled(memory)}\nQuestion: {question}\n"
        "Can the question be answered from this scene? Answer yes or no."
    ]


def recalled(memory: Evidence, names_video: bool = False) -> str:
    """A memory as text: when, then where and what, its words, and last its objects, which are cut first."""
    parts = {
        "": memory.narrative,
        "Speech: ": memory.speech,
        "Text on screen: ": memory.screen_text,
        "Object counts: ": memory.object_counts,
        "Positions: ": memory.relations,
    }
    lines = [label + text for label, text in parts.items() if text]
    video = f"video {memory.video_id}, " if names_video else ""
    return f"[{video}{format_span(memory.start_s, memory.end_s)}] " + "\n".join(lines) if lines else ""


def context(pictures: Sequence[Picture], notes: str) -> list[str | Picture]:
    """What all of a question's prompts start with, so that a model can read it once."""
    frames = [
        part for picture in pictures for part in (f"\nFrame from {format_time(picture.time_s)}:", picture)
    ]
    intro = [
        f"You are provided the following series of {len(pictures)} frames from a video.\n",
        *frames,
        "\n\n",
    ]
    return [*(intro if pictures else []), *([f"{notes}\n\n"] if notes else [])]


def multiple_choice(question: str, options: Sequence[str]) -> str:
    choices = "".join(f"{letter}. {option}\n" for letter, option in zip(LETTERS, options, strict=False))
    return f"Question: {question}\nChoices:\n{choices}Answer with the letter."


def open_question(question: str) -> str:
    return f"{question}\nAnswer in one or two sentences."
