"""SQL Server, through mssql-python."""

import math
from typing import Any

from importer.databases.contract import Identity
from importer.databases.dbapi.connection import Connection, Settings
from importer.databases.dbapi.database import DbApiDatabase
from importer.databases.dbapi.odbc_standard import connection_string, from_state
from importer.databases.dbapi.transact_sql import SqlServerDialect
from importer.errors import DatabaseError, DefinitionError

SESSION = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"

_LEVELS = {"snapshot": "SNAPSHOT", "serializable": "SERIALIZABLE", "read_committed": "READ COMMITTED"}


def snapshot_statement(settings: Settings) -> str:
    """SQL Server has no read-only transaction, so what keeps a snapshot harmless is that it is always rolled back."""
    level = settings.options.get("isolation", "snapshot")
    if level not in _LEVELS:
        raise DefinitionError(f"the URL's option isolation has to be one of {', '.join(_LEVELS)}, not {level!r}")
    return f"SET TRANSACTION ISOLATION LEVEL {_LEVELS[level]}"


def with_remedy(message: str) -> str:
    """The server's message, and the way out if it is about snapshots being switched off."""
    if "snapshot isolation is not allowed" not in message:
        return message
    return (
        f"{message} Have ALLOW_SNAPSHOT_ISOLATION set ON, or add isolation=serializable (writers wait for each read) "
        "or isolation=read_committed (a read may miss rows that are being changed) to the URL"
    )


class SqlServerConnection(Connection):
    module = "mssql_python"
    extra = "mssql"
    dialect = SqlServerDialect()

    def connect(self) -> Any:
        url = self.settings.url
        server = f"{url.host or 'localhost'},{url.port}" if url.port else url.host
        keywords = {"Server": server, "Database": url.path, "UID": url.user, "PWD": url.password}
        # The driver's own pool would keep a connection that we close, along with its isolation level.
        self.driver.pooling(enabled=False)
        try:
            raw = self.driver.connect(
                connection_string(keywords, self.settings), timeout=math.ceil(self.settings.connect_timeout) + 1
            )
        except self.driver.ConnectionStringParseError as error:
            raise DefinitionError(f"the URL's options are wrong: {'; '.join(error.errors)}") from None
        raw.timeout = int(self.settings.backstop)
        return raw

    def identify(self) -> Identity:
        sql = "SELECT CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128)), @@SERVERNAME, DB_NAME()"
        return Identity("SQL Server", *self.ask(sql)[0])

    def begin_snapshot(self) -> None:
        self.ask(snapshot_statement(self.settings))

    def begin_session(self, transaction: bool) -> None:
        self.raw.autocommit = not transaction
        self.ask(SESSION)

    def diagnose(self, error: Exception) -> DatabaseError:
        if not isinstance(error, self.driver.Error):
            return DatabaseError(str(error))
        return from_state(error.sqlstate or "", with_remedy(error.ddbc_error or error.driver_error))


class SqlServer(DbApiDatabase):
    """mssql://user:password@host:1433/database"""

    connection_type = SqlServerConnection
