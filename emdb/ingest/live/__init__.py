"""Live streams: one thread records pieces, and the caller's indexes them. Start at `runner.py`."""
