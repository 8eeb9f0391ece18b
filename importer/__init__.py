"""Moves records from a source query into target tables."""
