"""LanceDB, with its own logging turned down. The rest of the store imports its names from here."""

import os

__all__ = ["FTS", "Bitmap", "Expr", "MatchQuery", "col", "connect"]

os.environ.setdefault("LANCEDB_LOG", "error")  # or Rust logs each damaged file to stderr

from lancedb import connect
from lancedb.expr import Expr, col
from lancedb.index import FTS, Bitmap
from lancedb.query import MatchQuery
