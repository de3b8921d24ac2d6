"""A narrative from a caption of each frame, for a narrator that blends frames when it sees several."""

from __future__ import annotations

import re
from collections.abc import Sequence

from emdb.config import memory as config
from emdb.query.library import Library
from emdb.query.memory import prompts
from emdb.query.memory.cast import with_usual_name
from emdb.query.memory.objects import sight
from emdb.schemas.footage import Picture
from emdb.text.words import coverage

_THEN = " Then "
_SURMISE = re.compile(r",? (?:possibly|likely|probably|perhaps|suggesting|indicating|which appears)\b.*")
_AFTERTHOUGHT = re.compile(
    r", (?:with|while|surrounded|looking)\b[^.]*| with (?:[\w,-]+ ){1,6}in the background[^.]*"
)
_READING = re.compile(r"(?:,? (?:with|that|titled|called|and|showing|displaying)(?: [\w-]+){0,3})?:? \".*")
_NOBODY = re.compile(r"\b(?:empty|deserted|unoccupied|nobody|no (?:one|people|person))\b", re.IGNORECASE)
_OPENING = re.compile(r"^(?:the|this) (?:image|picture) (?:shows|depicts|features|is) ", re.IGNORECASE)


def told_in_captions(library: Library, episodes: Sequence[Sequence[Picture]]) -> list[str]:
    asked = [prompts.caption(picture) for pictures in episodes for picture in pictures]
    captions = map(_plain, library.models.narrator.generate(asked, config.CAPTION_TOKENS))
    return [
        _told(library, {picture: _checked(library, picture, next(captions)) for picture in pictures})
        if pictures
        else ""
        for pictures in episodes
    ]


def main_clauses(report: str) -> str:
    """A small narrator embroiders the end of a sentence."""
    return _AFTERTHOUGHT.sub("", report)


def _checked(library: Library, picture: Picture, caption: str) -> str:
    footage, caption = library.footage(picture.content_hash), _uncontradicted(library, picture, caption)
    return with_usual_name(library, footage, footage.frame_at(picture.time_s), caption)


def _uncontradicted(library: Library, picture: Picture, caption: str) -> str:
    """A small narrator overlooks a small figure, which the detector finds."""
    if not _NOBODY.search(caption):
        return caption
    boxes = sight(library, picture.content_hash, [picture.time_s]).get(picture.time_s, ())
    return "" if any(box.label == "person" for box in boxes) else caption


def _tells_more(caption: str, others: Sequence[str]) -> bool:
    return 1 - coverage(caption, " ".join(others)) >= config.NEW_CAPTION_SHARE


def _told(library: Library, captions: dict[Picture, str]) -> str:
    """In time order, those that the embedder bears out and that add something to the better ones."""
    fits = {
        picture: _fit(library, picture, text) if len(captions) > 1 else 0
        for picture, text in captions.items()
    }
    best, *rest = sorted(captions, key=lambda picture: (not captions[picture], -fits[picture]))
    kept = [best]
    for picture in rest:
        is_new = _tells_more(captions[picture], [captions[other] for other in kept])
        if captions[picture] and is_new and fits[picture] >= max(fits[best] - config.CAPTION_MARGIN, 0):
            kept.append(picture)
    first, *later = (text for picture, text in captions.items() if picture in kept)
    return _THEN.join([first, *(text[:1].lower() + text[1:] for text in later)])


def _fit(library: Library, picture: Picture, caption: str) -> float:
    footage = library.footage(picture.content_hash)
    return float(library.match(footage, caption)[footage.frame_at(picture.time_s)])


def _plain(caption: str) -> str:
    """The first sentence, without what it only surmises, or claims to read: OCR does that."""
    sentence = _OPENING.sub("", caption.partition(". ")[0])
    sentence = _READING.sub("", _SURMISE.sub("", sentence)).rstrip(". ")
    return sentence and f"{sentence[:1].upper()}{sentence[1:]}."
