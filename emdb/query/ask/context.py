"""What the steps of one question share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from emdb.config.ask import FIRST_FRAMES
from emdb.config.budget import Budget
from emdb.query.findings import Finding, Scope, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.query.memory.builder import MemoryBuilder
from emdb.query.question import Question
from emdb.query.search.ranking import Focus


@dataclass(frozen=True)
class QueryContext:
    library: Library
    question: Question
    scope: Scope
    budget: Budget
    memories: MemoryBuilder | None  # None while they are withheld
    focus: Focus | None = None
    note: Callable[[str, str], None] = lambda *_: None  # gets each step, for --explain
    on_text: Callable[[str], None] | None = None
    on_found: Callable[[Sequence[Finding]], None] = lambda _: None  # gets the candidates so far
    read_before: Sequence[Finding] = ()  # the passages of the answer that is followed up
    looked_at: set[tuple[str, float]] = field(default_factory=set)  # frames, by content hash and time
    passages: dict[tuple, list[Finding]] = field(default_factory=dict)  # reranked once, for every try

    @property
    def footage(self) -> Footage | None:
        """The video, where the question is about one."""
        return self.library.footage(self.scope.only_video) if self.scope.only_video else None

    @property
    def sources(self) -> tuple[str, ...]:
        """The kinds of words that may be searched."""
        return ("speech", "text", "memory") if self.memories else ("speech", "text")

    @property
    def first_frame_count(self) -> int:
        """How many frames the first evidence may look at."""
        return min(self.budget.frames, FIRST_FRAMES)

    def seen_in(self, footage: Footage, span: Span) -> list[Finding]:
        """A span's stored narratives and notes. None draws on footage outside the question's span."""
        return self.memories.remembered(footage, span, self.question.span) if self.memories else []


@dataclass(frozen=True)
class Notes:
    """What the answerer is shown."""

    entries: Sequence[Finding]  # of the timeline, best first; one with no text is a frame
    remarks: Sequence[str] = ()  # what the index worked out
    # Where the index itself has the answer: its moments, and the log-odds that they are what was sought.
    moments: Sequence[Finding] = ()
    support: float | None = None
    prior: float = 0.0  # log-odds that they cover the question, by search, as a second opinion to the model's
    # Entries that were read for the last try or question. They come first, so the model's cache holds them.
    read_before: Sequence[Finding] = ()


@dataclass(frozen=True)
class Verdict:
    text: str
    found: bool
    confidence: float
    cited: tuple[Finding, ...] = ()  # where nothing was found, the nearest moments
    choice: str | None = None
    is_streamed: bool = False
    read: tuple[Finding, ...] = ()  # the passages that it was written from
