"""Step 5, CoT_Recurse: keep the events that suffice, split those that may, and drop the rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from emdb.config import ask as config
from emdb.config.ask import ENOUGH_CONFIDENCE, AskSettings
from emdb.query import prompts
from emdb.query.events import Event, cluster
from emdb.query.kinds import Kind
from emdb.query.library import Library
from emdb.query.memory import Recollection
from emdb.query.plan import Plan
from emdb.timecodes import format_span


@dataclass(frozen=True)
class Judged:
    event: Event
    confidence: float

    @property
    def suffices(self) -> bool:
        return self.confidence >= ENOUGH_CONFIDENCE


@dataclass
class Reasoner:
    library: Library
    plan: Plan
    settings: AskSettings
    recollection: Recollection
    note: Callable[[str, str], None]

    def select(self, events: Sequence[Event]) -> list[Judged]:
        """The events to answer from, best first. If none suffices, the nearest."""
        if self.settings.judge == "none" or not (self.plan.subject or self.plan.items):
            return [Judged(event, config.UNCHECKED_CONFIDENCE) for event in events]
        if self.plan.items:
            return [self._judge(event, 0) for event in events]  # an option each, so all are needed
        if self.settings.max_events is None:
            self.recollection.remember(events)  # all will be judged, and a batch costs little more than one
        judged: list[Judged] = []
        for event in events:
            if self._is_needed(event, judged):
                judged.append(self.cot_recurse(event, depth=0))
        judged.sort(key=lambda one: -one.confidence)
        kept = [one for one in judged if one.suffices]
        if self.settings.max_events is not None:
            kept = [one for place, one in enumerate(kept) if not _is_beaten(one.event, kept[:place])]
        return kept or judged[: self.settings.nearest_events]

    def cot_recurse(self, event: Event, depth: int) -> Judged:
        """The first part of an event that suffices, earlier half first; failing that, its best part."""
        best = self._judge(event, depth)
        if best.suffices or depth >= self.settings.max_depth:
            return best
        halves = cluster(event)
        self.recollection.remember(halves)
        for half in halves:
            part = self.cot_recurse(half, depth + 1)
            if part.suffices:
                return part
            best = max(best, part, key=lambda one: one.confidence)
        return best

    def _is_needed(self, event: Event, judged: Sequence[Judged]) -> bool:
        """Once something suffices, only a close rival is worth a look."""
        if self.settings.max_events is None:
            return True
        if len(judged) == self.settings.max_events or any(_repeats(event, one.event) for one in judged):
            return False
        kept = [one for one in judged if one.suffices]
        if not kept:
            return True
        gap = kept[0].event.score - event.score
        if all(event.footage is not one.event.footage for one in kept):
            return gap <= config.HIT_MARGIN
        if self.plan.kind is Kind.WHEN and self.plan.side:  # the first or last time: rivals come too late
            return False
        is_settled = not event.passage and any(one.confidence >= config.SURE_CONFIDENCE for one in kept)
        return gap <= config.RIVAL_MARGIN and not is_settled

    def _judge(self, event: Event, depth: int) -> Judged:
        judged = Judged(event, self._confidence(event))
        verdict = "suffices" if judged.suffices else "falls short"
        span = format_span(event.start_s, event.end_s)
        self.note("reason", f"{'  ' * depth}{span} {verdict} (confidence {judged.confidence:.2f})")
        return judged

    def _confidence(self, event: Event) -> float:
        library, footage = self.library, event.footage
        if self.settings.judge == "memory":
            prompt = prompts.suffices(self.recollection.remember([event])[0], self.plan.text)
            return float(library.models.reasoner.choose([prompt], prompts.YES_NO)[0, 0])
        if event.passage:
            return sigmoid(event.score)
        pictures = library.store.pictures(footage.video.content_hash, footage.times_of([event.peak]))
        yes = float(
            library.models.reasoner.choose([prompts.is_shown(pictures, event.subject)], prompts.YES_NO)[0, 0]
        )
        return sigmoid(logit(yes) + config.MATCH_WEIGHT * (event.score - config.EVEN_MATCH))


def _repeats(event: Event, other: Event) -> bool:
    """Whether judging one of two events would tell nothing that judging the other did not."""
    if event.footage is not other.footage:
        return False
    if event.passage and other.passage:
        reach_s = config.SPEECH_CONTEXT_S if event.passage.source == "speech" else 0
        is_near = event.start_s < other.end_s + reach_s and other.start_s < event.end_s + reach_s
        return is_near and event.passage.source == other.passage.source
    vectors = event.footage.timeline.vectors
    is_alike = vectors[event.peak] @ vectors[other.peak] >= config.SAME_VIEW_SIMILARITY
    return not (event.passage or other.passage) and bool(is_alike)


def _is_beaten(event: Event, better: Sequence[Judged]) -> bool:
    """Frames of a second scene mislead a small answerer, where a second passage does not."""
    return not event.passage and any(one.event.footage is event.footage for one in better)


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def logit(probability: float) -> float:
    bounded = min(max(probability, 0.01), 0.99)  # a server without log-probabilities says only 0 or 1
    return math.log(bounded / (1 - bounded))
