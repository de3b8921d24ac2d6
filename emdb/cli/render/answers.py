"""Answers and search results."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from emdb.cli.render.progress import live_display
from emdb.cli.render.tables import print_table
from emdb.cli.render.text import counted, note, say, single_line
from emdb.schemas.results import Answer, Evidence, Moment, Step
from emdb.text.serialise import inert
from emdb.text.timecodes import format_clock, format_span, format_time
from emdb.text.words import shortened

if TYPE_CHECKING:
    import rich.progress

_DETAIL_CHARS = 400  # --json has the rest
_GLIMPSE_CHARS = 70


class AnswerPrinter:
    """Prints the likeliest moments at once, the answer as it is written, and then what it cites."""

    def __init__(self, explain: bool) -> None:
        self._explain = explain
        self._streamed = False
        self._has_shown_moments = False
        self._line_is_open = False
        self._spinner: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and not self._explain:
            from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

            self._spinner = live_display(
                SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
            )
            self._task = self._spinner.add_task("starting", total=None)
            self._spinner.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_spinner()
        self._end_line()

    def step(self, step: Step) -> None:
        if self._explain:
            self._end_line()
            say(f"{step.name:<9}{single_line(step.detail)}")
        elif self._spinner is not None:
            self._spinner.update(self._task, description=step.name)

    def moments(self, found: Sequence[Evidence]) -> None:
        """The first search's, unchecked. On stderr, so that a script that reads the answer gets only that."""
        if self._has_shown_moments or self._streamed:
            return
        self._has_shown_moments = True
        note("Looking at:")
        for moment in found:
            words = shortened(single_line(moment.speech or moment.screen_text), _GLIMPSE_CHARS)
            note(f"  {moment.video_id} {format_span(moment.start_s, moment.end_s)}  {words}".rstrip())

    def text(self, piece: str) -> None:
        if not self._streamed:
            piece = piece.lstrip()
        if not piece:
            return
        self._stop_spinner()
        if self._explain and not self._streamed:
            say()
        print(inert(piece, multiline=True), end="", flush=True)
        self._streamed = self._line_is_open = True

    def finish(self, answer: Answer) -> None:
        if not self._streamed:
            self.text(f"{answer.choice}. {answer.answer}" if answer.choice else answer.answer)
        self._stop_spinner()
        self._end_line()
        say()
        if answer.choice and not answer.found:
            say("Nothing like that was found, so this choice is a guess.")
        if answer.evidence:
            say("Evidence:" if answer.found else "The nearest moments:")
        for evidence in answer.evidence:
            print_evidence(evidence)
        stats = answer.stats
        say(
            f"Confidence {answer.confidence:.2f}; {counted(stats.frames, 'frame')}; "
            f"{counted(stats.memories_built, 'memory', 'memories')} built, {stats.memories_reused} reused; "
            f"{counted(stats.tokens, 'token')}; {stats.seconds:.1f} s"
        )

    def _stop_spinner(self) -> None:
        if self._spinner is not None:
            self._spinner.stop()
            self._spinner = None

    def _end_line(self) -> None:
        if self._line_is_open:
            self._line_is_open = False
            say()


def print_evidence(evidence: Evidence) -> None:
    span = format_span(evidence.start_s, evidence.end_s)
    span += f" ({format_clock(evidence.clock_time)})" if evidence.clock_time else ""
    say(f"  {evidence.video_id} {span}  {single_line(evidence.narrative)}".rstrip())
    words = {"said": evidence.speech, "on screen": evidence.screen_text}
    details = {"objects": evidence.object_counts} | ({"quote": evidence.quote} if evidence.quote else words)
    for label, detail in details.items():
        if detail:
            say(f"    {label}: {shortened(single_line(detail), _DETAIL_CHARS)}")


def print_moments(moments: Sequence[Moment]) -> None:
    if not moments:
        note("No moments found.")
        return
    if all(moment.weak for moment in moments):
        note("Nothing matches well. These are the nearest moments.")
    print_table(
        ("video", "span", "at", "score", "source", "text"),
        [
            (
                moment.video_id,
                format_span(moment.start_s, moment.end_s),
                format_clock(moment.clock_time) or format_time(moment.time_s),
                f"{moment.score:.3f}" + (" weak" if moment.weak else ""),
                moment.source,
                single_line(f"{moment.speaker}: {moment.text}" if moment.speaker else moment.text),
            )
            for moment in moments
        ],
    )
