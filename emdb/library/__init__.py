"""Naming and selecting videos."""
