"""The subtitle files beside a recording, and what their names say."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from emdb.config.media import SHARED_SUFFIXES, SOUND_SUFFIXES, SUBTITLE_SUFFIXES, VIDEO_SUFFIXES
from emdb.media.words.dialogue import names_no_dialogue
from emdb.media.words.languages import language_code

_LAYOUT = r"(?:_(?:avo|gvo|as|gallery|speaker|active|shared|screen|view|with))"  # Zoom's
_SIZE = r"(?:[_. -](?:\d{3,4}x\d{3,4}|\d{3,4}p))"
# What tells one rendering of a recording from another. The last is yt-dlp's number for a format.
_RENDERING = re.compile(rf"(?:{_LAYOUT}*{_SIZE}|(?<=_recording){_LAYOUT}+|\.f\d+)( ?\(\d+\))?$")
_RECORDINGS = (*VIDEO_SUFFIXES, *SHARED_SUFFIXES, *SOUND_SUFFIXES, ".gif")
_NOT_LANGUAGES = ("sdh",)  # for the deaf and hard of hearing, though also a language's code


@dataclass(frozen=True)
class Sidecar:
    path: Path
    tags: tuple[str, ...]  # what its name adds to the recording's

    @property
    def language(self) -> str | None:
        """The first that is named: `de-en` is German, from English."""
        named = (tag for tag in self.tags if tag not in _NOT_LANGUAGES)
        return next(filter(None, ("en" if tag == "english" else language_code(tag) for tag in named)), None)

    @property
    def is_original(self) -> bool:
        """yt-dlp marks the captions that the others were translated from."""
        return "orig" in self.tags


def sidecars(video: Path, language: str | None = None, beside: Iterable[Path] | None = None) -> list[Sidecar]:
    """Best first: in `language`, the original, untagged, English, then the others.

    `beside` avoids listing the folder: it holds at least the files that start with one of `recording_names`.
    """
    try:
        listed = list(video.parent.iterdir() if beside is None else beside)
    except OSError:
        return []
    found: dict[Path, Sidecar] = {}
    for name in recording_names(video):
        alike = [file for file in listed if folded_name(file.name).startswith(f"{name}.")]
        # talk.part2.srt belongs to talk.part2.mp4, not to talk.mp4.
        others = {folded_name(file.stem) for file in alike if file.suffix.lower() in _RECORDINGS}
        taken = tuple(f"{other}." for other in others - {name})
        for file in sorted(alike):
            if file.suffix.lower() in SUBTITLE_SUFFIXES and not folded_name(file.name).startswith(taken):
                parts = re.split(r"[._-]", folded_name(file.stem)[len(name) :])
                tags = tuple(part for part in parts if part not in ("", video.suffix[1:].lower()))
                found.setdefault(file, Sidecar(file, tags))

    def rank(sidecar: Sidecar) -> tuple[int, ...]:
        return (
            language is None or sidecar.language != language,
            not sidecar.is_original,
            bool(sidecar.tags),
            sidecar.language != "en",
            "transcript" not in sidecar.tags,  # Zoom's names the speakers, and its captions do not
            SUBTITLE_SUFFIXES.index(sidecar.path.suffix.lower()),
        )

    usable = (each for each in found.values() if not names_no_dialogue(" ".join(each.tags)))
    return sorted((each for each in usable if each.path.is_file()), key=rank)


def recording_names(video: Path) -> list[str]:
    """What the names of the files that go with it start with: its own, and that less its layout and size."""
    stem = folded_name(video.stem)
    return list(dict.fromkeys([stem, _RENDERING.sub(r"\1", stem) or stem]))


def folded_name(name: str) -> str:
    """For comparing names: macOS may store one in NFD and another in NFC."""
    return unicodedata.normalize("NFC", name.casefold())
