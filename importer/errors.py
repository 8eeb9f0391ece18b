"""The failures that the importer reports. Each message is plain, names the cause, and holds no secret."""


class ImporterError(Exception):
    """Any failure that is not a bug. Show its message, never its traceback."""


class DefinitionError(ImporterError):
    """The import, its scope or a connection URL is wrong, or does not fit the databases. Retrying cannot help."""


class DatabaseError(ImporterError):
    """A database refused a statement."""


class UnavailableError(DatabaseError):
    """A database cannot be reached, refused the login, went away or did not answer in time."""


class DataError(DatabaseError):
    """A database refused a write because of the values in it, so other rows may still go through."""


class ClashError(DataError):
    """A row has a unique value that another row holds, so it may go through once that one has changed."""


class BusyError(UnavailableError):
    """Another program holds a lock that the import needs. The import gives way, so trying again later may work."""


class ReadAgainError(BusyError):
    """What was read cannot be relied on, and nothing was written. Reading again at once is likely to work."""


class MustJoinError(ReadAgainError):
    """Children were read apart from their parents, and have turned out to need the source's own join."""


class InTransactionError(DatabaseError):
    """A statement cannot run inside a transaction, as VACUUM or a procedure that commits cannot."""
