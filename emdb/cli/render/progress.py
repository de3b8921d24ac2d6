"""Progress on stderr: bars on a terminal, and a plain line now and then anywhere else."""

from __future__ import annotations

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from emdb.cli.render.text import console, note
from emdb.schemas.results import Progress
from emdb.text.serialise import inert
from emdb.text.timecodes import format_time

if TYPE_CHECKING:
    import rich.progress

_LINE_INTERVAL_S = 15.0  # between lines when stderr is not a terminal; keeps an overnight log short
_LIVE_LINE_INTERVAL_S = 600.0  # likewise for a stream, whose log runs for months


def live_display(*columns: rich.progress.ProgressColumn) -> rich.progress.Progress:
    import rich.progress

    return rich.progress.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4
    )


@dataclass
class _Job:
    started_at_s: float
    started_from: float  # work done before a resume, which is left out of the speed estimate
    printed_at_s: float | None = None


class ProgressDisplay:
    """Shows how far each running job is, and the time left."""

    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}
        self._bars: rich.progress.Progress | None = None
        self._bar_ids: dict[str, rich.progress.TaskID] = {}

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.progress import BarColumn, TextColumn

            self._bars = live_display(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TextColumn("{task.fields[state]}", markup=False),
            )
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars is not None:
            self._bars.stop()

    def ingesting(self, progress: Progress) -> None:
        state = format_time(progress.done_s)
        if progress.duration_s:
            state += f" of {format_time(progress.duration_s)}"
        name = Path(progress.path).name
        if progress.file_count > 1:
            name += f" ({progress.file_number} of {progress.file_count})"
            name += f", {progress.stages[0]}" if len(progress.stages) == 1 else ""
        self._update(f"{progress.path}{progress.stages}", name, progress.done_s, progress.duration_s, state)

    def recording(self, progress: Progress) -> None:
        state = f"searchable up to {format_time(progress.done_s)}"
        self._update(progress.path, progress.path, progress.done_s, 0.0, state, _LIVE_LINE_INTERVAL_S)

    def reset(self) -> None:
        """Clear the display between the jobs of a long-running command."""
        self._jobs.clear()
        self._clear_bars()
        if self._bars is not None:
            self._bars.refresh()

    def asking(self, done: int, total: int) -> None:
        self._update("questions", "questions", done, total, f"{done} of {total}")

    def forgetting(self, progress: Progress) -> None:
        done, total = progress.file_number, progress.file_count
        if total > 1:
            self._update("forgetting", "forgetting", done, total, f"{done:,} of {total:,}")

    def _update(
        self, key: str, name: str, done: float, total: float, state: str, every_s: float = _LINE_INTERVAL_S
    ) -> None:
        now_s = time.monotonic()
        if key not in self._jobs:
            self._clear_bars()
        job = self._jobs.setdefault(key, _Job(now_s, done))
        name = inert(name)
        if job.started_from < done < total:
            left_s = (now_s - job.started_at_s) / (done - job.started_from) * (total - done)
            state += f", {format_time(left_s)} left"
        if self._bars is not None:
            if key not in self._bar_ids:
                self._bar_ids[key] = self._bars.add_task(name, total=total or None, state=state)
            self._bars.update(self._bar_ids[key], completed=done, state=state)
        elif job.printed_at_s is None or now_s - job.printed_at_s >= every_s:
            job.printed_at_s = now_s
            note(f"{name}: {state}")

    def _clear_bars(self) -> None:
        """Remove all bars, as no event marks a file's end. An active file gets its bar back."""
        while self._bars is not None and self._bar_ids:
            self._bars.remove_task(self._bar_ids.popitem()[1])
