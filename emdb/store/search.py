"""Search by vector and by word, over one video, several or the whole library."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from emdb.config.store import INDEX_READ_S
from emdb.schemas.footage import Floats, Passage
from emdb.store.catalog import Catalog
from emdb.store.index.gpu import GpuSearch
from emdb.store.index.library import LibraryIndex, search_rows
from emdb.store.ledger import Ledger, with_keys
from emdb.store.reads import CUE_TABLES, VIDEO_COLUMNS, VideoReads, passages_of, vectors_of
from emdb.store.tables import TEXT_COLUMNS, of_videos
from emdb.text.stems import stem

VECTOR_TABLES = ("keyframes", *CUE_TABLES)
_TO_FULL_WIDTH = 0xFEE0  # from an ASCII letter's code

Hashes = str | frozenset[str] | None  # the content hash of one video, those of several, or the whole library


class LibrarySearch:
    def __init__(self, ledger: Ledger, reads: VideoReads) -> None:
        self._ledger = ledger
        self._reads = reads
        self.gpu = GpuSearch()
        self._indexes: dict[str, LibraryIndex] = {}
        self._cached_selection = lru_cache(len(VECTOR_TABLES))(self._read_selection)

    def nearest_keyframes(
        self, vector: Floats, k: int, content_hash: Hashes = None
    ) -> list[tuple[str, float, float, float]]:
        """Keyframes as (content hash, start, end, inner product), best first."""
        rows = self._nearest("keyframes", vector, k, content_hash)
        columns = ["content_hash", "time_s", "end_s", "score"]
        return [] if rows is None else list(zip(*rows.select(columns).to_pydict().values(), strict=True))

    def nearest_passages(self, vector: Floats, k: int, content_hash: Hashes = None) -> dict[Passage, float]:
        """The `k` passages of speech or screen text that are nearest in meaning, best first, with cosines."""
        scored: list[tuple[float, Passage]] = []
        for table in CUE_TABLES:
            if (rows := self._nearest(table, vector, k, content_hash)) is not None:
                scored += zip(rows["score"].to_pylist(), passages_of(table, rows), strict=True)
        return {passage: cosine for cosine, passage in sorted(scored, key=lambda pair: -pair[0])[:k]}

    def match_passages(self, text: str | Sequence[str], k: int, content_hash: Hashes = None) -> list[Passage]:
        """By BM25, up to `k` each of speech, screen text and memories; each kind best first.

        Of several wordings, a passage scores by the one that fits it best.
        """
        wordings = [text] if isinstance(text, str) else list(text)
        wordings[:1] = map(_with_whole_words, wordings[:1])
        catalog, found = self._ledger.catalog(), []
        for table in TEXT_COLUMNS:
            scored = [
                pair for wording in wordings for pair in self._match(catalog, table, wording, k, content_hash)
            ]
            found += list(dict.fromkeys(line for _, line in sorted(scored, key=lambda pair: -pair[0])))[:k]
        return found

    def match_speech(self, pattern: str, content_hashes: frozenset[str] | None, k: int) -> list[Passage]:
        """Up to `k` spoken lines that an RE2 pattern matches, without case. No index serves this."""
        where = None if content_hashes is None else of_videos(content_hashes)
        rows = self._ledger.committed("speech", ["start_s", "end_s", "text"], where)
        return passages_of(
            "speech", rows.filter(pc.match_substring_regex(rows["text"], pattern, ignore_case=True))[:k]
        )

    def speech_cosines(self, vector: Floats, content_hashes: frozenset[str]) -> dict[Passage, float]:
        """For every spoken line of these videos."""
        cosines: dict[Passage, float] = {}
        for content_hash in content_hashes:
            if len(rows := self._reads.video_rows("speech", content_hash)):
                cosines.update(
                    zip(passages_of("speech", rows), (vectors_of(rows) @ vector).tolist(), strict=True)
                )
        return cosines

    def refresh_index(self) -> None:
        """Cheap unless an index has fallen well behind, so it can follow every video."""
        with self._ledger.folder.writing():
            self._ledger.tables.index_new_text()
        for table in VECTOR_TABLES:
            self.index(table).refresh()

    def index(self, table: str) -> LibraryIndex:
        return self._indexes.get(table) or self._indexes.setdefault(
            table, LibraryIndex(self._ledger, table, self.gpu)
        )

    def _nearest(self, table: str, vector: Floats, k: int, content_hash: Hashes) -> pa.Table | None:
        if k < 1:
            return None
        if content_hash is None:
            return self.index(table).search(vector, k)
        known = self._ledger.catalog().entries
        entries = {key: known[key] for key in sorted(_hashes(content_hash) & known.keys())}
        if len(entries) <= 1:
            return search_rows(self._reads.video_rows(table, *entries), vector, k) if entries else None
        if sum(entry.record.video.duration_s for entry in entries.values()) > INDEX_READ_S:
            return self.index(table).search(vector, k, [entry.serial for entry in entries.values()])
        # Reading a few hours of video is faster than loading a large library's index.
        versions = tuple((entry.serial, entry.mark_s(table)) for entry in entries.values())
        return search_rows(self._cached_selection(table, tuple(entries), versions), vector, k)

    def _read_selection(self, table: str, content_hashes: tuple[str, ...], _cache_key: object) -> pa.Table:
        return self._ledger.committed(table, VIDEO_COLUMNS[table], of_videos(content_hashes))

    def _match(
        self, catalog: Catalog, table: str, text: str, k: int, content_hash: Hashes
    ) -> list[tuple[float, Passage]]:
        if content_hash == frozenset():
            return []
        columns = with_keys(table, ["start_s", "end_s", TEXT_COLUMNS[table]])
        where = None if content_hash is None else of_videos(_hashes(content_hash))
        wanted = k
        while wanted > 0:
            rows = self._ledger.tables.match(table, columns, where, text, wanted)
            committed = catalog.committed(table, rows)
            if len(committed) >= k or len(rows) < wanted:
                return list(zip(committed["_score"].to_pylist(), passages_of(table, committed), strict=True))
            wanted *= 4  # uncommitted rows took some of the results
        return []


def _with_whole_words(text: str) -> str:
    """The text, and those of its words that the index would cut, in a form that it looks up whole.

    The index cuts English endings before it drops accents, and an accent shields an ending: a name is
    under "celine" with its accent, where a query without is cut to "celin". A last letter in full width
    shields it likewise. A final s may still have been cut.
    """
    forms = {
        form: stem(word)
        for word in re.findall(r"\b[a-z]{3,}\b", text)
        for form in (word.removesuffix("s"), word)
    }
    whole = [form for form, cut in forms.items() if form != cut]
    whole += [f"i\u0307{form[1:]}" for form in forms if form[0] == "i"]  # how it keeps a Turkish capital I
    return " ".join([text, *(form[:-1] + chr(ord(form[-1]) + _TO_FULL_WIDTH) for form in whole)])


def _hashes(scope: str | frozenset[str]) -> frozenset[str]:
    return frozenset([scope]) if isinstance(scope, str) else scope
