"""How an operation refuses."""


class UsageError(Exception):
    """The request is wrong. The message says why, and what to do instead."""


class NotFoundError(UsageError):
    """The request names a job, a schedule or a run that does not exist."""


class ConflictError(Exception):
    """The request is well formed, but cannot be met as things stand."""
