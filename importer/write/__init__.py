"""Writes a changeset, and sets aside the records that the target refuses."""
