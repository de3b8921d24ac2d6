"""Which frames are pages: slides, boards, screens and credits."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from emdb.config import search as config
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.schemas.footage import Floats
from emdb.text.words import words_of

_PAGES = (
    "a presentation slide with text",
    "a whiteboard with handwriting",
    "a screenshot of a computer screen",
    "film credits",
)
_SCENES = ("a photo", "a scene from a film", "a photo of people", "a cartoon scene")


def has_writing(moment: Finding) -> bool:
    around = Span(moment.time_s, moment.time_s).widened(config.SEARCH_GAP_S)
    return any(
        len(words_of(screen.text)) >= config.PAGE_WORDS for screen in moment.footage.words_in(around, "text")
    )


def is_page(library: Library, moment: Finding) -> bool:
    """A vision model that is shown a page answers from what it knows of the subject."""
    instant, footage = Span(moment.time_s, moment.time_s), moment.footage
    if has_writing(moment):
        return True
    around = instant.widened(config.MENTION_GAP_S)
    has_words = footage.words_in(around, "speech") or footage.words_in(around, "text")
    return bool(has_words and _look_like_pages(library, footage)[moment.peak])


def fairly_scored(library: Library, moment: Finding, scores: Floats) -> Finding:
    """A page scores by how far it stands out, since every page of a lecture matches its topic."""
    if not is_page(library, moment):
        return moment
    standing = config.EVEN_MATCH + moment.score - float(np.median(scores)) - config.PAGE_CONTRAST
    return replace(moment, score=min(moment.score, standing))


@lru_cache(config.VIDEOS_CACHED)
def _look_like_pages(library: Library, footage: Footage) -> np.ndarray:
    """For each keyframe, by the embedder, since OCR misses handwriting and small print."""
    page, scene = (
        np.max([library.match(footage, caption) for caption in captions], axis=0)
        for captions in (_PAGES, _SCENES)
    )
    return page - scene >= config.PAGE_MARGIN
