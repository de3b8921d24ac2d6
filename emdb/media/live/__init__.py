"""Live streams: the connection, cutting it into pieces, and reading those again."""
