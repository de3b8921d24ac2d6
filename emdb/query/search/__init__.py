"""Ranked moments from pictures, speech, screen text and memories."""
