"""The tables that are synced, and how they change. The data is the same on every run."""
