"""Watch folders for videos that are new or changed, and have stopped growing.

The system's events only prompt a search. They are lost when too many come at once, and a network share
sends none, so what has changed is always told from the files themselves.
"""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import watchfiles
from watchfiles._rust_notify import WatchfilesRustInternalError

from emdb.config import media as config
from emdb.errors import InputError, MediaError
from emdb.media.container import CutOffError
from emdb.media.finding.contents import kind_of
from emdb.media.finding.discover import find_recordings
from emdb.media.finding.fingerprint import written_bytes
from emdb.media.finding.sidecar_index import SidecarIndex
from emdb.media.probe import is_cut_off
from emdb.text.files import printable_name

_Stamp = tuple[tuple[int, int, int], ...]  # of a video and then its subtitle files: size, and times of change

log = logging.getLogger(__name__)


def settled_files(folders: Sequence[Path], stop: threading.Event) -> Iterator[list[Path]]:
    """Batches of videos until `stop` is set: first those that are there, then each that changes.

    A change to a video's subtitle files is a change to the video. Files that changed together come together.
    """
    if not folders:
        raise InputError("name a folder to watch")
    for folder in folders:
        if not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            raise InputError(f"{printable_name(folder)} is not a folder; name a folder to watch")
    return _batches([Path(folder).absolute() for folder in folders], stop)


class ChangeTracker:
    """Which files have changed since they were last handed out, and since when they have been still."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._handed: dict[Path, _Stamp] = {}
        self._waiting: dict[Path, tuple[_Stamp, float]] = {}
        self._unfinished: dict[Path, _Stamp] = {}  # so that each is looked into once
        self._has_scanned = False

    def is_waiting(self, file: Path) -> bool:
        return file in self._waiting

    def scan(self, now_s: float) -> None:
        # A folder that has gone, like an unplugged disk, is searched again once it is back.
        found = find_recordings(list(filter(os.path.isdir, self._folders)))
        if found.note and not self._has_scanned:
            log.warning("%s", found.note)
        self._has_scanned = True
        stamps = _stamps(found.files)
        self._handed = {file: stamp for file, stamp in self._handed.items() if file in stamps}
        self._wait_for(stamps, now_s)

    def take_settled(self, now_s: float) -> list[Path]:
        self._wait_for(_stamps(list(self._waiting)), now_s)
        still = [file for file, (_, since_s) in self._waiting.items() if now_s - since_s >= config.SETTLE_S]
        settled = [file for file in still if not self._may_go_on(file, now_s)]
        self._unfinished = {file: self._unfinished[file] for file in set(still) - set(settled)}
        self._handed |= {file: self._waiting.pop(file)[0] for file in settled}
        return settled

    def _may_go_on(self, file: Path, now_s: float) -> bool:
        """Whether it looks like a copy that has stalled, and has not yet been given up."""
        stamp, since_s = self._waiting[file]
        if now_s - since_s >= config.UNFINISHED_SETTLE_S:
            return False
        if self._unfinished.get(file) != stamp:
            is_recent = time.time() - max(stamp[0][1:]) / 1e9 < config.UNFINISHED_SETTLE_S
            if not is_recent or not _is_unfinished(file):
                return False
            self._unfinished[file] = stamp
        return True

    def _wait_for(self, stamps: dict[Path, _Stamp], now_s: float) -> None:
        before, self._waiting = self._waiting, {}
        for file, stamp in stamps.items():
            if stamp != self._handed.get(file):
                is_still = file in before and before[file][0] == stamp
                self._waiting[file] = before[file] if is_still else (stamp, now_s)


def _batches(folders: Sequence[Path], stop: threading.Event) -> Iterator[list[Path]]:
    tracker = ChangeTracker(folders)
    is_prompted, allowed_s, due_s = True, 0.0, 0.0
    with closing(_events(folders, stop)) as ticks:
        for changed in ticks:
            is_prompted |= any(_may_matter(path) and not tracker.is_waiting(path) for path in changed)
            now_s = time.monotonic()
            if now_s >= allowed_s and (is_prompted or now_s >= due_s):
                tracker.scan(now_s)
                allowed_s = now_s + (time.monotonic() - now_s) / config.MAX_SCAN_SHARE
                is_prompted, due_s = False, now_s + config.RESCAN_S
            if settled := tracker.take_settled(now_s):
                yield settled


def _events(folders: Sequence[Path], stop: threading.Event) -> Generator[Sequence[Path], None, None]:
    """At each tick, the paths that have changed; the folders themselves where that is not known."""
    tick_ms = round(1000 * config.WATCH_TICK_S)
    while not stop.is_set():
        try:
            for changes in watchfiles.watch(
                *folders,
                watch_filter=None,
                debounce=tick_ms,
                rust_timeout=tick_ms,
                yield_on_timeout=True,
                stop_event=stop,
                ignore_permission_denied=True,
            ):
                yield [Path(path) for _, path in changes]
        except (OSError, UnicodeError, WatchfilesRustInternalError):
            # watchfiles raises the last two for a file name that is not UTF-8. Searching misses nothing.
            if not stop.wait(config.SETTLE_S):
                yield folders


def _may_matter(path: Path) -> bool:
    is_subtitles = path.suffix.lower() in config.SUBTITLE_SUFFIXES
    return is_subtitles or os.path.isdir(path) or kind_of(path) is not None  # noqa: PTH112


def _is_unfinished(file: Path) -> bool:
    try:
        return written_bytes(file) < file.stat().st_size or is_cut_off(file)
    except (MediaError, OSError) as error:
        return isinstance(error, CutOffError)


def _stamps(videos: Sequence[Path]) -> dict[Path, _Stamp]:
    """Without the files that have gone, and those that are still empty."""
    sidecar_index, stamps = SidecarIndex(), {}
    for video in videos:
        with suppress(OSError):
            states = [file.stat() for file in (video, *sidecar_index.subtitle_files(video))]
            if states[0].st_size:
                stamps[video] = tuple(
                    (state.st_size, state.st_mtime_ns, state.st_ctime_ns) for state in states
                )
    return stamps
