"""LanceDB, imported on first use. That takes over a second, which reading a table's copy avoids."""

import os
from typing import TYPE_CHECKING, Any

__all__ = ["Expr", "col", "lancedb"]

if TYPE_CHECKING:
    from lancedb.expr import Expr
else:
    Expr = Any  # it is only used in annotations

os.environ.setdefault("LANCEDB_LOG", "error")  # or Rust logs each damaged file to stderr


def lancedb() -> Any:
    import lancedb  # first, so that a second thread waits for the whole package
    import lancedb.index
    import lancedb.query

    return lancedb


def col(name: str) -> Expr:
    return lancedb().col(name)
