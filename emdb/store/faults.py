"""Turns what the disk and LanceDB raise into one line that says what to do."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from emdb.errors import StoreError

DISK_FAULTS = (OSError, RuntimeError, ValueError)  # LanceDB reports I/O as any of these
NO_SPACE = (errno.ENOSPC, errno.EDQUOT)


class ReadOnlyError(StoreError):
    """The database may be read but not written."""


@contextmanager
def explained(folder: Path, action: str) -> Iterator[None]:
    try:
        yield
    except DISK_FAULTS as fault:
        code = _error_code(fault)
        failed = f"cannot {action} the database {folder}"
        if code in NO_SPACE:
            raise StoreError(f"{failed}: the disk is full; free some space and run this again") from fault
        if code in (errno.EROFS, errno.EACCES, errno.EPERM):
            advice = "change its permissions, or name another folder with --db"
            raise ReadOnlyError(f"{failed}: it is read-only or not yours; {advice}") from fault
        cause = str(fault).strip().partition("\n")[0][:300]
        raise StoreError(f"{failed}: {cause}; `emdb doctor` checks it") from fault


def _error_code(fault: Exception) -> int | None:
    # Rust's errors reach Python as text only.
    quoted = re.search(r"os error (\d+)", str(fault))
    return int(quoted[1]) if quoted else getattr(fault, "errno", None)
