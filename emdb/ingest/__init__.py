"""Reads each video once: one file a stage, and the runner."""
