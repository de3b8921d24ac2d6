"""Labels a video's voices once all of its speech is read."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow.compute as pc

from emdb.store.reads import vectors_of
from emdb.store.tables import of_video
from emdb.structure.speakers import group_voices, steady_labels

if TYPE_CHECKING:
    from emdb.store.store import Store


def label_speakers(store: Store, content_hash: str) -> None:
    speakers = store.reads.speakers
    rows = store.ledger.committed(
        "speech", ["start_s", "end_s", "speaker", "voiceprint"], of_video(content_hash)
    )
    given = rows["speaker"].drop_null().unique().to_pylist()
    rows = rows.filter(pc.is_valid(rows["voiceprint"])).sort_by(
        [("start_s", "ascending"), ("end_s", "ascending")]
    )
    starts_s, ends_s = rows["start_s"].to_numpy(), rows["end_s"].to_numpy()
    spans = list(zip(starts_s.tolist(), ends_s.tolist(), strict=True))
    voices = group_voices(vectors_of(rows, "voiceprint"), ends_s - starts_s)
    renamed = {label for label, name in speakers.names(content_hash).items() if name != label}
    labels = steady_labels(spans, voices, speakers.turns(content_hash), renamed)
    speakers.save_labels(content_hash, dict(zip(spans, labels, strict=True)), [*given, *labels])
