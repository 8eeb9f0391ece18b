"""Keeps local work: the values and rows that people have set in protected fields and children."""
