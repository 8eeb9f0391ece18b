"""How the state database fails. Each message is plain and holds no secret."""


class StateError(Exception):
    """The state database cannot be reached or written."""


class OutageError(StateError):
    """The state database is down, full or locked, so a later attempt may succeed."""


class SchemaError(StateError):
    """The state database was written by a newer version, so trying again cannot help."""
