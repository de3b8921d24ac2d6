"""Which frames are pages: slides, boards, screens and credits. They are read, not looked at."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from emdb.config import ask as config
from emdb.query import prompts
from emdb.query.findings import Finding, Span
from emdb.query.footage import Footage
from emdb.query.library import Library
from emdb.text.words import words_of


def is_page(library: Library, one: Finding) -> bool:
    """A small model that is shown one answers from what it knows of the subject."""
    instant, footage = Span(one.time_s, one.time_s), one.footage
    screens = footage.words_in(instant.widened(config.EVENT_GAP_S), "text")
    if any(len(words_of(screen.text)) >= config.PAGE_WORDS for screen in screens):
        return True
    around = instant.widened(config.EDGE_S)
    has_words = footage.words_in(around, "speech") or footage.words_in(around, "text")
    return bool(has_words and look_like_pages(library, footage)[one.peak])


@lru_cache(config.VIDEOS_CACHED)
def look_like_pages(library: Library, footage: Footage) -> np.ndarray:
    """For each keyframe, by the embedder, since OCR misses handwriting and small print."""
    page, scene = (
        np.max([library.match(footage, caption) for caption in captions], axis=0)
        for captions in (prompts.PAGE_CAPTIONS, prompts.SCENE_CAPTIONS)
    )
    return page - scene >= config.PAGE_MARGIN
