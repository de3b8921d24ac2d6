"""Some columns of one version of a table, in an Arrow file that is read without LanceDB.

The file starts with a digest of that version's manifest and of the rest of the file. So a copy that is
stale, damaged or from another database reads as missing, whoever changed the table.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from emdb.store.disk.files import replacing

# Every release's `compact` deletes a table's files that have a "#" in their names, so none leaves a copy
# of forgotten rows.
_NAME = "copy#.arrows"
_DIGEST_BYTES = hashlib.sha256().digest_size


class TableCopy:
    """Methods that change it need the folder's write lock."""

    def __init__(self, table_folder: Path) -> None:
        self._path = table_folder / _NAME

    def is_of(self, manifest: Path) -> bool:
        return self._content(manifest) is not None

    def read(self, manifest: Path) -> pa.Table | None:
        content = self._content(manifest)
        return None if content is None else pa.ipc.open_stream(content).read_all()

    def write(self, manifest: Path, rows: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
            out.write_table(rows.combine_chunks())
        content = sink.getvalue().to_pybytes()
        with replacing(self._path) as file:
            file.write(_digest(manifest, content) + content)

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    def _content(self, manifest: Path) -> bytes | None:
        with suppress(OSError):
            saved = self._path.read_bytes()
            digest, content = saved[:_DIGEST_BYTES], saved[_DIGEST_BYTES:]
            if digest == _digest(manifest, content):
                return content
        return None


def _digest(manifest: Path, content: bytes) -> bytes:
    return hashlib.sha256(manifest.read_bytes() + content).digest()
