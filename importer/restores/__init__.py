"""Notices that the target has been restored from a backup, and works out which commits it has lost."""
