"""Recognise a file by its content: whole, partly copied, or grown."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from emdb.config import media as config
from emdb.media.files import open_file
from emdb.schemas.footage import Fingerprint, VideoRecord

_BLOCK_BYTES = 2**18
_PREFIX_DIGITS = 8


def take_fingerprint(path: Path, size_bytes: int | None = None) -> Fingerprint:
    """Of the whole file, or of its first `size_bytes`. A sample of it would miss an edit in place."""
    digest, prefix_hashes = hashlib.sha256(), []
    with open_file(path) as file:
        size_bytes = os.fstat(file.fileno()).st_size if size_bytes is None else size_bytes
        for end in _prefix_sizes(size_bytes):
            for block in _blocks_until(file, end):
                digest.update(block)
            prefix_hashes.append(digest.hexdigest()[:_PREFIX_DIGITS])
        for block in _blocks_until(file, size_bytes):
            digest.update(block)
        written = _written_bytes(file, size_bytes)
        tail_hash = _tail_hash(file, written)
        if written < size_bytes:
            tail_hash = f"{tail_hash or ''}@{written}"
        return Fingerprint(digest.hexdigest(), tuple(prefix_hashes), tail_hash)


def written_bytes(path: Path) -> int:
    """The file's size, less the zeros that end it where a copy has set space aside and not yet filled it."""
    with open_file(path) as file:
        return _written_bytes(file, os.fstat(file.fileno()).st_size)


def written_as_hashed(record: VideoRecord) -> int:
    """The `written_bytes` of its file, when that was hashed."""
    return _tail_of(record.fingerprint)[1] or record.size_bytes


def content_hash(path: Path, size_bytes: int | None = None) -> str:
    return take_fingerprint(path, size_bytes).file_hash


def is_start_of(part: Fingerprint, whole: Fingerprint) -> bool:
    """Whether one file holds the first bytes of a larger one."""
    _, written = _tail_of(part)
    count = len(list(_prefix_sizes(written)) if written else part.prefix_hashes)
    return count > 0 and part.prefix_hashes[:count] == whole.prefix_hashes[:count]


def starts_alike(path: Path, known: Fingerprint) -> bool:
    """Whether nothing in the file's first bytes shows it to be another file."""
    sizes = list(_prefix_sizes(config.QUICK_CHECK_BYTES))[: len(known.prefix_hashes)]
    if not sizes:
        return True
    with open_file(path) as file:
        start = file.read(sizes[-1])
    return hashlib.sha256(start).hexdigest().startswith(known.prefix_hashes[len(sizes) - 1])


def has_grown(path: Path, known: Fingerprint, known_bytes: int) -> bool:
    """Whether the file is the known one with more appended, or written into the space at its end.

    Many recorders also rewrite the header when they close a file, so the former end is what is compared.
    """
    with open_file(path) as file:
        size_bytes, (tail_hash, written) = os.fstat(file.fileno()).st_size, _tail_of(known)
        if size_bytes <= known_bytes and not (written and _written_bytes(file, size_bytes) > written):
            return False
        if tail_hash:
            return _tail_hash(file, written or known_bytes) == tail_hash
        digest = hashlib.sha256()
        file.seek(0)
        for block in _blocks_until(file, written or known_bytes):
            digest.update(block)
    for start in range(written or known_bytes, known_bytes, _BLOCK_BYTES):
        digest.update(bytes(min(_BLOCK_BYTES, known_bytes - start)))
    return digest.hexdigest() == known.file_hash


def _tail_of(fingerprint: Fingerprint) -> tuple[str, int | None]:
    """The digest, and where those bytes end if zeros follow them."""
    tail_hash, _, written = (fingerprint.tail_hash or "").partition("@")
    return tail_hash, int(written) if written else None


def _written_bytes(file: BinaryIO, size_bytes: int) -> int:
    for start in reversed(range(0, size_bytes, _BLOCK_BYTES)):
        file.seek(start)
        if held := len(file.read(min(_BLOCK_BYTES, size_bytes - start)).rstrip(b"\0")):
            return start + held if size_bytes - start - held >= config.MIN_UNWRITTEN_BYTES else size_bytes
    return 0


def _prefix_sizes(size_bytes: int) -> Iterator[int]:
    size = config.FIRST_PREFIX_BYTES
    while size <= size_bytes:
        yield size
        size = int(size * config.PREFIX_GROWTH)


def _blocks_until(file: BinaryIO, end: int) -> Iterator[bytes]:
    while block := file.read(min(end - file.tell(), _BLOCK_BYTES)):
        yield block


def _tail_hash(file: BinaryIO, size_bytes: int) -> str | None:
    length = min(config.TAIL_BYTES, size_bytes // 2)
    file.seek(size_bytes - length)
    tail = file.read(length)
    if len(zlib.compress(tail, 1)) < config.MIN_TAIL_DENSITY * length:
        return None
    return hashlib.sha256(tail).hexdigest()
