"""Looks for what would make a run fail or reject records, and writes nothing."""
