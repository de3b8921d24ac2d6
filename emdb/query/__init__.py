"""Answers questions and searches: one file a step of Video-EM."""
