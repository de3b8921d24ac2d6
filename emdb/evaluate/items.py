"""A benchmark's question, split into what the pipeline may see and what only the scorer may."""

from dataclasses import dataclass

Span = tuple[float, float]  # start_s, end_s


@dataclass(frozen=True)
class Prompt:
    question: str
    options: tuple[str, ...]
    end_s: float | None = None  # where the benchmark cuts the video


@dataclass(frozen=True)
class Labels:
    answer: str  # the right option's letter; empty where it is not public
    types: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    duration: str | None = None  # Video-MME's short, medium or long


@dataclass(frozen=True)
class Item:
    question_id: str
    video_name: str  # the file's stem
    prompt: Prompt
    labels: Labels
    skip_reason: str | None = None  # set by the loader if the question cannot be asked


@dataclass(frozen=True)
class Outcome:
    """What scoring needs of an answer. Numbers only, since `forget` does not clear the journal."""

    option_index: int | None
    confidence: float
    found: bool
    frames: int
    memories_built: int
    memories_reused: int
    seconds: float
    spans: tuple[Span, ...]  # of the evidence, best first
