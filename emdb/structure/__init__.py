"""Episodes and tracks, worked out from stored rows with no model. Ingest, repair and query share them."""
