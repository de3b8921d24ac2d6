"""Recognise a file by its content: whole, partly copied, or grown."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from emdb.config import media as config
from emdb.media.files import open_file
from emdb.schemas.footage import Fingerprint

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
        return Fingerprint(digest.hexdigest(), tuple(prefix_hashes), _tail_hash(file, size_bytes))


def content_hash(path: Path, size_bytes: int | None = None) -> str:
    return take_fingerprint(path, size_bytes).file_hash


def is_start_of(part: Fingerprint, whole: Fingerprint) -> bool:
    """Whether one file holds the first bytes of a larger one."""
    count = len(part.prefix_hashes)
    return count > 0 and part.prefix_hashes == whole.prefix_hashes[:count]


def starts_alike(path: Path, known: Fingerprint) -> bool:
    """Whether nothing in the file's first bytes shows it to be another file."""
    sizes = list(_prefix_sizes(config.QUICK_CHECK_BYTES))[: len(known.prefix_hashes)]
    if not sizes:
        return True
    with open_file(path) as file:
        start = file.read(sizes[-1])
    return hashlib.sha256(start).hexdigest().startswith(known.prefix_hashes[len(sizes) - 1])


def has_grown(path: Path, known: Fingerprint, known_bytes: int) -> bool:
    """Whether the file is the known one with more appended.

    Many recorders also rewrite the header when they close a file, so the former end is what is compared.
    """
    with open_file(path) as file:
        if os.fstat(file.fileno()).st_size <= known_bytes:
            return False
        if known.tail_hash:
            return _tail_hash(file, known_bytes) == known.tail_hash
    return content_hash(path, known_bytes) == known.file_hash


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
