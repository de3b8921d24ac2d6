"""Open a user's file without hanging on it, and explain why if that fails."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from emdb.errors import MediaError
from emdb.text.files import printable_name


def refusal(path: Path, cause: str) -> MediaError:
    return MediaError(f"{printable_name(path)} {cause}")


@contextmanager
def open_file(path: Path) -> Iterator[BufferedReader]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise refusal(path, "is a folder, pipe or device, not a file; name a saved file")
        if status.st_size == 0:
            raise refusal(path, "is empty (0 bytes); copy or download it again")
        with path.open("rb") as file:
            yield file
    except FileNotFoundError as error:
        raise refusal(path, "does not exist; check the path") from error
    except OSError as error:
        raise refusal(path, f"cannot be read: {error.strerror}; check its permissions and disk") from error
