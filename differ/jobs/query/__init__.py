"""The `query` job, and the criteria that pick its records."""
