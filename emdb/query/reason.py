"""Step 5, CoT_Recurse: keep the events that suffice, split those that may, and drop the rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from emdb.config import ask as config
from emdb.config.ask import ENOUGH_CONFIDENCE, AskSettings
from emdb.query import prompts
from emdb.query.events import Event, cluster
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
        if self.settings.judge == "none" or not events:
            return [Judged(event, 1.0) for event in events]
        if self.settings.max_events is None:
            self.recollection.remember(events)  # all are needed, and a batch costs little more than one
        elif not self.plan.subject or not events[0].subject:
            return [self._judge(event, 0) for event in events]  # the plan chose each, and needs them all
        judged: list[Judged] = []
        for event in events[: self.settings.max_events]:
            if self._is_settled(judged, event):
                break
            judged.append(self.cot_recurse(event, depth=0))
        judged.sort(key=lambda one: -one.confidence)
        return [one for one in judged if one.suffices] or judged[
            : 1 if self.settings.max_events is None else None
        ]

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

    def _is_settled(self, judged: Sequence[Judged], upcoming: Event) -> bool:
        """Stop early once something suffices, unless another video has a close rival."""
        kept = [one.event for one in judged if one.suffices]
        if self.settings.max_events is None or not kept:
            return False
        is_rival = upcoming.score >= kept[0].score - config.HIT_MARGIN
        return not (is_rival and all(event.footage is not upcoming.footage for event in kept))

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
        if not event.subject:
            return 1.0
        if event.passage:
            return sigmoid(event.score)
        pictures = library.store.pictures(footage.video.content_hash, footage.times_of([event.peak]))
        yes = float(
            library.models.reasoner.choose([prompts.is_shown(pictures, event.subject)], prompts.YES_NO)[0, 0]
        )
        return sigmoid(logit(yes) + config.MATCH_WEIGHT * (event.score - config.EVEN_MATCH))


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def logit(probability: float) -> float:
    bounded = min(max(probability, 0.01), 0.99)  # a server without log-probabilities says only 0 or 1
    return math.log(bounded / (1 - bounded))
