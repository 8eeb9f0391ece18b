"""Pairs the rows of the two sides, and decides what has to be written and what has to wait."""
