"""Counts what a run would remove, blank or overwrite, and holds what is over the limits."""
