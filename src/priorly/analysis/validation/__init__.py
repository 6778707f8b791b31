"""Scoring each row by a model that never saw it."""
