"""Workflow files, and the `workflow` job that runs one."""
