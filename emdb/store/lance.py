"""LanceDB, with its own logging turned down. The rest of the store imports its names from here."""

import os

__all__ = ["FTS", "Bitmap", "Expr", "MatchQuery", "Session", "col", "connect"]

os.environ.setdefault("LANCEDB_LOG", "error")  # or Rust logs each damaged file to stderr

from lancedb import Session, connect
from lancedb.expr import Expr, col
from lancedb.index import FTS, Bitmap
from lancedb.query import MatchQuery
