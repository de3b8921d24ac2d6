"""Setting a stored outline aside, so that it is written again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from emdb.query.library import Library
from emdb.schemas.results import Outline, Video


@contextmanager
def outline_set_aside(library: Library, video: Video) -> Iterator[None]:
    """If the work inside fails or is stopped, the old outline comes back."""
    derived = library.store.derived
    old = derived.outline(video.content_hash)
    if old is None:
        yield
        return
    with derived.required():
        derived.save_outline(video.content_hash, "", Outline(video.video_id, video.duration_s, "", (), ""))
    try:
        yield
    except BaseException:
        derived.save_outline(video.content_hash, *old)
        raise
