"""Turns what became of each record into counts, history and the list of problems."""
