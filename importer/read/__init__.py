"""Reads both sides into columns of values, in the form that the target stores."""
