"""The subtitle files beside many videos, with one listing of each folder."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from emdb.config.limits import MAX_SUBTITLE_BYTES
from emdb.media.words.sidecars import folded_name, recording_names, sidecars


class SidecarIndex:
    """Caches each folder's listing, so make a new one for each scan."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[Path]]] = {}

    def subtitle_files(self, video: Path) -> list[Path]:
        if video.parent not in self._folders:
            self._folders[video.parent] = _by_leading_parts(video.parent)
        listed = self._folders[video.parent]
        beside = {file for name in recording_names(video) for file in listed.get(name, ())}
        return [sidecar.path for sidecar in sidecars(video, beside=beside)]

    def subtitles_stamp(self, video: Path) -> str:
        """A digest of their contents, so it survives a move or a copy; empty if there are none."""
        files, digest = self.subtitle_files(video), hashlib.sha256()
        for file in files:
            with suppress(OSError), file.open("rb") as opened:  # the speech stage says why it cannot be read
                digest.update(opened.read(MAX_SUBTITLE_BYTES + 1) + b"\0")
        return digest.hexdigest() if files else ""


def _by_leading_parts(folder: Path) -> dict[str, list[Path]]:
    """`talk.en.srt` is listed under `talk` and `talk.en`."""
    listed = defaultdict(list)
    with suppress(OSError):
        for file in folder.iterdir():
            for stem in accumulate(folded_name(file.stem).split("."), "{}.{}".format):
                listed[stem].append(file)
    return listed
