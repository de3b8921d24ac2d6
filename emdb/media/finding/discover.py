"""Find the recordings under files and folders."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from emdb.config import media as config
from emdb.config.speech import TERMS_FILE
from emdb.media.files import refusal
from emdb.media.finding.contents import kind_of, measured
from emdb.media.finding.sidecar_index import SidecarIndex
from emdb.media.words.sidecars import recording_names
from emdb.text.files import printable_name

# Tells a recording's sound from its picture: Zoom saves audio123.m4a beside video123.mp4.
_ROLE = re.compile(r"[ _.(-]*(?:audio[ _]only|zoom_\d+|audio|sound|video)\)?")


@dataclass(frozen=True)
class Found:
    files: list[Path]  # absolute, in order and without repeats
    passed_over: Counter[str]  # by suffix or reason

    @property
    def note(self) -> str | None:
        """What was passed over, in one line."""
        if not self.passed_over:
            return None
        listed = self.passed_over.most_common(config.KINDS_LISTED)
        rest = self.passed_over.total() - sum(count for _, count in listed)
        kinds = [f"{count:,} {kind}" for kind, count in [*listed, ("other", rest)] if count]
        return f"passed over {', '.join(kinds)}; name a file or folder to have it read"


def find_recordings(paths: Sequence[Path], with_sound: bool = True) -> Found:
    """A named file is always kept, so that its error is reported."""
    found: dict[str, Path] = {}
    skipped: dict[Path, str] = {}
    walked: set[str] = set()
    for named in paths:
        path = Path(named).absolute()
        if "\0" in str(path):
            raise refusal(path, "is not a file name: it holds a null character")
        if ".." in path.parts:
            path = Path(os.path.realpath(path.parent), path.name)
        is_folder = os.path.isdir(path)  # noqa: PTH112 (never raises)
        for file, reason in _walk(path, walked, with_sound) if is_folder else [(path, None)]:
            if reason:
                skipped[file] = reason
            else:
                found.setdefault(os.path.realpath(file), file)
    used = {*found.values(), *map(Path, walked)}
    return Found(list(found.values()), Counter(why for file, why in skipped.items() if file not in used))


def find_videos(paths: Sequence[Path]) -> list[Path]:
    return find_recordings(paths, with_sound=False).files


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in config.SYSTEM_FOLDERS


def _walk(folder: Path, walked: set[str], with_sound: bool) -> Iterator[tuple[Path, str | None]]:
    """Each file, with any reason to pass it over. A folder that cannot be listed is kept, to be reported."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append, followlinks=True):
        real = os.path.realpath(parent)
        if real in walked:
            folders.clear()
            continue
        walked.add(real)
        yield from (
            (Path(parent, name), "hidden or system") for name in (*folders, *names) if _is_hidden(name)
        )
        folders[:] = sorted(
            name
            for name in folders
            if not _is_hidden(name) and not Path(real).is_relative_to(os.path.realpath(Path(real, name)))
        )
        yield from _judged([Path(parent, name) for name in sorted(names) if not _is_hidden(name)], with_sound)
    yield from ((Path(error.filename), None) for error in unlisted)


def _judged(files: Sequence[Path], with_sound: bool) -> Iterator[tuple[Path, str | None]]:
    """Like `_walk`, for one folder's files, less those that are read along with a recording."""
    kinds = {file: kind_of(file) for file in files if file.suffix.lower() not in config.DOWNLOAD_SUFFIXES}
    videos: dict[str, list[Path]] = defaultdict(list)
    for file, kind in kinds.items():
        if kind == "video" and file.suffix.lower() not in config.PROXY_SUFFIXES:
            for name in recording_names(file):
                videos[_ROLE.sub("", name)].append(file)

    def reason(file: Path) -> str | None:
        suffix, kind = file.suffix.lower(), kinds.get(file)
        if (
            kind is None
            or (suffix in config.PROXY_SUFFIXES and videos)
            or (kind == "sound" and not with_sound)
        ):
            return printable_name(Path(suffix)) if suffix else "without a suffix"
        return "with a video's own sound" if kind == "sound" and _is_own_sound(file, videos) else None

    reasons = {file: reason(file) for file in files}
    index = SidecarIndex()
    used = {each for file in files if not reasons[file] for each in index.subtitle_files(file)}
    used |= {file for file in files if file.name == TERMS_FILE}
    yield from (pair for pair in reasons.items() if pair[0] not in used)


def _is_own_sound(file: Path, videos: dict[str, list[Path]]) -> bool:
    """Whether a video of its name and length has sound. A silent one's words are in this file alone."""
    names = accumulate(_ROLE.sub("", recording_names(file)[-1]).split("."), "{}.{}".format)
    for video in filter(None, (measured(each) for name in names for each in videos.get(name, ()))):
        sound = measured(file)
        if video.has_audio and sound and abs(sound.duration_s - video.duration_s) <= config.SAME_LENGTH_S:
            return True
    return False
