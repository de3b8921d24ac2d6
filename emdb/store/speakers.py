"""Who says each spoken line.

A line's label is its transcript's, in `speech`, or else that of its voice, in `turns`. `speakers` holds the
name that each label is shown by. Reading a stage again drops neither table, so the user's names stay.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence

import pyarrow as pa

from emdb.schemas.footage import Passage
from emdb.store.lance import col
from emdb.store.ledger import Ledger
from emdb.store.tables import as_rows, of_video, of_videos

LINE_COLUMNS = ["start_s", "end_s", "text", "speaker"]

Span = tuple[float, float]


class Speakers:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def version(self) -> tuple[int, int]:
        """Changes whenever a label or a name does, in any video."""
        return self._ledger.tables.newest("turns"), self._ledger.tables.newest("speakers")

    def turns(self, content_hash: str) -> dict[Span, str]:
        return {key[1:]: label for key, label in self._turns([content_hash]).items()}

    def names(self, content_hash: str) -> dict[str, str]:
        """By label."""
        return {label: name for (_, label), name in self.all_names([content_hash]).items()}

    def all_names(self, content_hashes: Collection[str] | None) -> dict[tuple[str, str], str]:
        """By content hash and label, for some videos or the whole library."""
        rows = self._ledger.committed_of("speakers", ["label", "name"], content_hashes).to_pylist()
        return {(row["content_hash"], row["label"]): row["name"] for row in rows}

    def named(self, rows: pa.Table) -> list[Passage]:
        """Rows of `speech`, with LINE_COLUMNS, as lines with their speakers' names."""
        if not len(rows):
            return []
        hashes = rows["content_hash"].unique().to_pylist()
        turns, names = self._turns(hashes), self.all_names(hashes)
        lines = []
        for row in rows.to_pylist():
            place = row["content_hash"], row["start_s"], row["end_s"]
            label = row["speaker"] or turns.get(place)
            lines.append(
                Passage(*place, row["text"], "speech", label and names.get((place[0], label), label))
            )
        return lines

    def speakers_of(self, lines: Sequence[Passage]) -> list[str | None]:
        """For lines from an index, which does not know who says them."""
        if not (spoken := [line for line in lines if line.source == "speech"]):
            return [None] * len(lines)
        where = of_videos({line.content_hash for line in spoken}) & col("start_s").isin(
            {line.start_s for line in spoken}
        )
        names = {
            line: line.speaker for line in self.named(self._ledger.committed("speech", LINE_COLUMNS, where))
        }
        return [names.get(line) for line in lines]

    def save_labels(self, content_hash: str, turns: Mapping[Span, str], labels: Iterable[str]) -> None:
        """`labels` are all that the video now has. A label that the user named is kept in any case."""
        with self._ledger.folder.writing():
            if not self._ledger.record(content_hash):
                return
            stored = self.names(content_hash)
            renamed = {label: name for label, name in stored.items() if name != label}
            if (names := {label: label for label in labels} | renamed) != stored:
                self._put_names(content_hash, names)
            # Without new turns the old ones stay, since a later reading finds each voice's label by them.
            if turns and turns != self.turns(content_hash):
                rows = (
                    {"content_hash": content_hash, "start_s": start_s, "end_s": end_s, "label": label}
                    for (start_s, end_s), label in turns.items()
                )
                keys = ["content_hash", "start_s", "end_s"]
                self._ledger.tables.replace("turns", content_hash, as_rows("turns", rows), keys)

    def rename(self, content_hash: str, labels: Iterable[str], name: str) -> None:
        """The summary goes too, as it speaks of the old name. It is written again when it is next needed."""
        with self._ledger.folder.writing():
            stored = self.names(content_hash)
            if (
                self._ledger.record(content_hash)
                and (names := stored | dict.fromkeys(labels, name)) != stored
            ):
                self._ledger.tables.delete("outlines", of_video(content_hash))
                self._put_names(content_hash, names)

    def _put_names(self, content_hash: str, names: Mapping[str, str]) -> None:
        rows = ({"content_hash": content_hash, "label": label, "name": name} for label, name in names.items())
        self._ledger.tables.replace(
            "speakers", content_hash, as_rows("speakers", rows), ["content_hash", "label"]
        )

    def _turns(self, content_hashes: Collection[str]) -> dict[tuple[str, float, float], str]:
        rows = self._ledger.committed_of("turns", ["start_s", "end_s", "label"], content_hashes).to_pylist()
        return {(row["content_hash"], row["start_s"], row["end_s"]): row["label"] for row in rows}
