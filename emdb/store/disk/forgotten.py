"""The files whose videos were forgotten. Only digests are kept: no name, picture or word."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from emdb.schemas.footage import Fingerprint, ForgottenFile, VideoRecord
from emdb.store.disk.files import replacing
from emdb.text.files import real_path


def path_hash(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()


class ForgottenFiles:
    """Methods that change the list need the folder's write lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / ".forgotten"

    def all(self) -> list[ForgottenFile]:
        found = []
        for path in self._folder.glob("*.json"):
            with suppress(OSError, KeyError, TypeError, ValueError):  # damaged, or just removed
                values = json.loads(path.read_bytes())
                found.append(ForgottenFile(**values | {"fingerprint": Fingerprint.of(values["fingerprint"])}))
        return found

    def add(self, record: VideoRecord) -> None:
        place = path_hash(real_path(record.video.path))
        forgotten = ForgottenFile(place, record.size_bytes, record.modified_ns, record.fingerprint)
        self._folder.mkdir(exist_ok=True)
        with replacing(self._path(record)) as file:
            file.write(json.dumps(asdict(forgotten)).encode())

    def discard(self, record: VideoRecord) -> None:
        self._path(record).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, record: VideoRecord) -> Path:
        return self._folder / f"{record.fingerprint.file_hash}.json"
