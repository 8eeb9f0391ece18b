"""Turns the fields of a form into the keys of a job, and back. The config models do all the checking."""
