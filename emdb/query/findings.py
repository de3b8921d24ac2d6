"""What the tools take and give: spans, scopes and findings."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from emdb.query.footage import Footage


class Span(NamedTuple):
    start_s: float = 0.0
    end_s: float = math.inf

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def reach_s(self) -> float:
        """Its end. A span of no length covers the second that it starts."""
        return self.end_s if self.length_s else self.start_s + 1

    def meets(self, other: Span) -> bool:
        return self.start_s < other.reach_s and other.start_s < self.reach_s

    def within(self, bounds: Span) -> Span:
        start_s = min(max(self.start_s, bounds.start_s), bounds.end_s)
        return Span(start_s, max(min(self.end_s, bounds.end_s), start_s))

    def widened(self, by_s: float) -> Span:
        return Span(max(self.start_s - by_s, 0.0), self.end_s + by_s)


@dataclass(frozen=True)
class Scope:
    """All that a tool may read."""

    videos: frozenset[str] | None  # content hashes; None for the whole library
    span: Span = Span()  # noqa: RUF009 - a tuple

    @classmethod
    def of(cls, footage: Footage, span: Span) -> Scope:
        return cls(frozenset([footage.video.content_hash]), span)

    @property
    def only_video(self) -> str | None:
        return next(iter(self.videos)) if self.videos and len(self.videos) == 1 else None


@dataclass(frozen=True)
class Finding:
    """A moment of a video, with the words that stand for it."""

    footage: Footage
    span: Span
    time_s: float  # its best instant
    source: str = (
        "visual"  # or speech, text, memory, note, chapter, or reply: the vision model's, to a question
    )
    text: str = ""  # the whole passage; empty for a picture
    score: float = 0.0  # log-odds that it is what was sought, by search alone
    boost: float = 0.0  # added to the score for ranking only
    support: float = 0.0  # the same log-odds as the score, once the moment has been checked
    quote: str = ""  # the part of the passage that bears on the question
    option_odds: tuple[float, ...] = ()  # of a reply: the log-odds that its frames give each option

    @property
    def rank(self) -> float:
        return self.score + self.boost

    @property
    def is_words(self) -> bool:
        """Whether its text is the video's own."""
        return self.source in ("speech", "text")

    @property
    def peak(self) -> int:
        """The keyframe at its best instant."""
        return self.footage.frame_at(self.time_s)

    def over(self, span: Span) -> Finding:
        latest_s = max(span.end_s - 1, span.start_s)
        return replace(self, span=span, time_s=min(max(self.time_s, span.start_s), latest_s))

    def meets(self, other: Finding) -> bool:
        return self.footage.video == other.footage.video and self.span.meets(other.span)
