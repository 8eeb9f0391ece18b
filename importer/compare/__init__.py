"""Pairs the rows of the two sides, and decides what has to be written and what has to wait.

For each part of a run, `comparer` has `merge` align, diff and protect the rows, and makes changesets of the result.
"""
