"""Scoring a benchmark."""

CONFIDENCE_EDGES = (0.0, 0.4, 0.6, 0.8, 1.0)  # the best of four options is never under 0.25, so one low band
INTERVAL_Z = 1.96  # standard deviations; a 95% interval
