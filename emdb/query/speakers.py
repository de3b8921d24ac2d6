"""Who speaks in a video, and giving them names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from emdb.errors import InputError
from emdb.schemas.results import Speaker, Video
from emdb.text.speakers import checked_name, names_holding, no_such_speaker

if TYPE_CHECKING:
    from emdb.store.store import Store


def speakers_of(store: Store, video: Video) -> list[Speaker]:
    """Whoever speaks longest comes first."""
    totals_s: dict[str, float] = defaultdict(float)
    for line in store.reads.speech(video.content_hash):
        if line.speaker:
            totals_s[line.speaker] += line.end_s - line.start_s
    speakers = (Speaker(video.video_id, name, round(total_s, 2)) for name, total_s in totals_s.items())
    return sorted(speakers, key=lambda speaker: (-speaker.seconds, speaker.speaker))


def rename_speaker(store: Store, video: Video, names: Sequence[str]) -> None:
    """`names` are the old and the new. The old may also be a label that was renamed, which undoes a merge."""
    if isinstance(names, str) or len(names) != 2:
        raise InputError("rename takes two names: the old one and the new")
    typed, new = map(checked_name, names)
    known = [speaker.speaker for speaker in speakers_of(store, video)]
    stored = store.reads.speakers.names(video.content_hash)
    found = [typed] if typed in known else names_holding(typed, known)
    if len(found) > 1:
        raise InputError(f"{typed!r} could be {' or '.join(found)}; give the whole name")
    if found:  # a video that is still being read has no rows yet
        labels = [label for label, name in stored.items() if name == found[0]] or found
    elif stored.get(typed) in known:
        labels = [typed]
    else:
        raise no_such_speaker(typed, known, video.video_id)
    store.reads.speakers.rename(video.content_hash, labels, new)
