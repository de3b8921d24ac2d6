"""Step 6: answer from the kept memories and their frames, in time order."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from emdb.config import ask as config
from emdb.config.ask import AskSettings
from emdb.query import prompts
from emdb.query.counting import count_things
from emdb.query.events import Event
from emdb.query.footage import spread
from emdb.query.kinds import Kind
from emdb.query.library import Library
from emdb.query.phrasing import asks_about_position, asks_what_is_said
from emdb.query.plan import Plan
from emdb.query.question import LETTERS
from emdb.query.reason import Judged
from emdb.query.votes import option_votes, softmax
from emdb.schemas.footage import Floats, Picture
from emdb.schemas.results import Evidence
from emdb.timecodes import format_span

NOT_FOUND = "Nothing like that was found."


@dataclass(frozen=True)
class Reply:
    text: str
    choice: str | None
    confidence: float
    found: bool
    frames: int


@dataclass
class Answerer:
    library: Library
    plan: Plan
    settings: AskSettings
    names_videos: bool  # the question is about the whole library
    note: Callable[[str, str], None]

    def answer(
        self,
        options: Sequence[str],
        kept: Sequence[Judged],
        evidence: Sequence[Evidence],
        on_text: Callable[[str], None] | None,
    ) -> Reply:
        support = max((one.confidence for one in kept), default=0.0)
        found = bool(kept) and (not self.settings.planning or support >= self._least_support())
        if self.settings.words and asks_what_is_said(self.plan.text) and not self.plan.subject:
            found = found and any(one.speech or one.screen_text for one in evidence)
        if not options and kept and (not found or self.plan.kind in (Kind.WHEN, Kind.WHETHER)):
            text = self._whereabouts(kept[0].event, evidence[0]) if found else NOT_FOUND
            if on_text:
                on_text(text)
            return Reply(text, None, support, found, 0)

        pictures = self._pictures(kept)
        counted = (
            count_things(self.library, self.plan, kept[0].event) if self.plan.kind is Kind.COUNT else None
        )
        notes = self._notes(evidence)
        if counted:
            self.note("answer", "the detector counts {1} of: {0}".format(*counted))
            notes += "\nAn object detector counts {1} of: {0}.".format(*counted)
        context = prompts.context(pictures, notes)
        self.note("answer", f"frames shown: {len(pictures)}; characters of memory: {len(notes)}")
        if not options:
            prompt = [*context, prompts.open_question(self.plan.text)]
            (text,) = self.library.models.answerer.generate([prompt], config.ANSWER_TOKENS, on_text)
            return Reply(text, None, support, found, len(pictures))

        votes = {"answerer": self._option_scores(context, options)}
        if self.settings.votes and kept:
            votes |= option_votes(self.library, self.plan, options, kept, evidence, counted and counted[1])
        for source, scores in votes.items():
            self.note("answer", f"{source}: {' '.join(f'{score:.2f}' for score in scores)}")
        weights = config.VOTE_WEIGHTS | ({"answerer": config.OUTVOTED_WEIGHT} if "timeline" in votes else {})
        chances = softmax(np.sum([weights[source] * scores for source, scores in votes.items()], axis=0))
        best = int(chances.argmax())
        return Reply(options[best], LETTERS[best], float(chances[best]), found, len(pictures))

    def _least_support(self) -> float:
        """A question that only asks where a thing is hangs on its being there; others describe it loosely."""
        if self.plan.kind in (Kind.WHEN, Kind.WHETHER):
            return config.FOUND_CONFIDENCE
        return 0.0 if self.plan.is_instant else config.LOOSELY_FOUND_CONFIDENCE

    def _whereabouts(self, event: Event, evidence: Evidence) -> str:
        lead = "Yes, at" if self.plan.kind is Kind.WHETHER else "At"
        video = f" in {evidence.video_id}" if self.names_videos else ""
        account = f'"{" ".join(event.passage.text.split())}"' if event.passage else evidence.narrative
        return f"{lead} {format_span(evidence.start_s, evidence.end_s)}{video}. {account}".strip()

    def _pictures(self, kept: Sequence[Judged]) -> list[Picture]:
        """The kept events take turns: first each one's best frame, then frames spread over it."""
        most = self.settings.answer_frames
        each = max(most // max(len(kept), 1), 1) if self.settings.snap else most
        queues = [
            [(event.footage, frame) for frame in (event.peak, *spread(event.frames, each - 1))]
            for event in (one.event for one in kept)
        ]
        turns = (pair for turn in itertools.zip_longest(*queues) for pair in turn if pair)
        chosen = list(dict.fromkeys(turns))[:most]
        return [
            picture
            for footage in dict.fromkeys(footage for footage, _ in chosen)
            for picture in self.library.store.pictures(
                footage.video.content_hash, footage.times_of(sorted(f for own, f in chosen if own is footage))
            )
        ]

    def _notes(self, evidence: Sequence[Evidence]) -> str:
        if self.settings.planning and not asks_about_position(self.plan.text):  # long, and slow to read
            evidence = [replace(one, relations="") for one in evidence]
        in_order = sorted(evidence, key=lambda one: (one.video_id, one.start_s))
        recalled = {prompts.recalled(one, self.names_videos): None for one in in_order}
        texts = [text for text in recalled if text]
        return "\n".join(text[: config.CONTEXT_CHARS // len(texts)] for text in texts)

    def _option_scores(self, context: Sequence[str | Picture], options: Sequence[str]) -> Floats:
        """Each option's mean log-probability, over rotations of their order."""
        count = len(options)
        shifts = spread(range(count), self.settings.option_orders)
        orders = [[*range(shift, count), *range(shift)] for shift in shifts]
        asked = [[*context, prompts.multiple_choice(self.plan.text, [options[i] for i in o])] for o in orders]
        chances = self.library.models.answerer.choose(asked, list(LETTERS[:count]))
        by_option = [row[np.argsort(order)] for row, order in zip(chances, orders, strict=True)]
        return np.log(np.array(by_option) + 1e-4).mean(axis=0)
