"""Writes a changeset, and sets aside the records that the target refuses.

`batches` takes each part of a run, `rejects` tries it in a savepoint, and `apply` makes the statements.
"""
