"""A web API that answers in JSON, as a read-only database."""
