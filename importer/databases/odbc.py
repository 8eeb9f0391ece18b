"""Any database with an ODBC driver, through pyodbc. An engine that we know is spoken to in its own dialect."""

import math
import struct
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Any

from importer.databases import mssql, mysql, mysql_zones, oracle
from importer.databases.contract import Identity
from importer.databases.dbapi.connection import Connection, Converters, parsed_or_text
from importer.databases.dbapi.database import DbApiDatabase
from importer.databases.dbapi.odbc_standard import connection_string, from_state
from importer.databases.dbapi.transact_sql import SqlServerDialect
from importer.databases.dialect import Dialect
from importer.databases.placeholders import statement_text
from importer.databases.postgresql.dialect import PostgresDialect
from importer.errors import DatabaseError, DefinitionError

_SQL_SERVER = "Microsoft SQL Server"
_DATETIMEOFFSET = -155
_POSTGRESQL_DEFAULTS = {"BoolsAsChar": "0", "UseDeclareFetch": "1", "Fetch": "10000"}


class OdbcDialect(Dialect):
    """For an engine of which we know only what its driver says."""

    def __init__(self, quote: str = '"') -> None:
        self._quote = quote.strip()

    def name(self, name: str) -> str:
        return self._quote + name.replace(self._quote, self._quote * 2) + self._quote

    def trimmed(self, expression: str, type: str | None) -> str:
        return f"{{fn LTRIM({{fn RTRIM({expression})}})}}" if type == "text" else expression

    def timestamp(self, value: datetime) -> str:
        return f"{{ts '{value:%Y-%m-%d %H:%M:%S}'}}"


class _PostgresDialect(PostgresDialect):
    def trimmed(self, expression: str, type: str | None) -> str:
        # The driver describes any type that it does not know, such as an enum, as text.
        return f"btrim({expression}::text)" if type == "text" else expression

    def among_trimmed(self, expression: str, type: str | None, codes: Sequence[str]) -> str:
        return super().among_trimmed(f"{expression}::text" if type == "text" else expression, type, codes)


def _datetimeoffset(packed: bytes | None) -> datetime | None:
    if packed is None:
        return None
    year, month, day, hour, minute, second, nanoseconds, hours, minutes = struct.unpack("<6hI2h", packed)
    zone = timezone(timedelta(hours=hours, minutes=minutes))
    return datetime(year, month, day, hour, minute, second, nanoseconds // 1000, zone)


class OdbcConnection(Connection):
    module = "pyodbc"
    extra = "odbc"
    dialect: Dialect = OdbcDialect()
    certificate_remedy = (
        "Name its authority as the driver's manual says; SQL Server's also takes TrustServerCertificate=yes"
    )

    def connect(self) -> Any:
        pyodbc = self.driver
        pyodbc.pooling, pyodbc.native_uuid = False, True
        raw = pyodbc.connect(
            connection_string(self._keywords(), self.settings),
            timeout=math.ceil(self.settings.connect_timeout) + 1,
            autocommit=True,  # pyodbc asks the server about its types, which must not leave a transaction open.
        )
        self._engine: str = raw.getinfo(pyodbc.SQL_DBMS_NAME)
        raw.autocommit = self._engine == _SQL_SERVER  # until its isolation level has been set
        self._snapshot: Sequence[str] = ()
        self._session: Sequence[str] = ()
        if self._engine == "PostgreSQL":
            self.dialect = _PostgresDialect()
            self._snapshot = ["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"]
            self._session = ["SELECT 1"]
        elif self._engine == _SQL_SERVER:
            self.dialect = SqlServerDialect()
            raw.add_output_converter(_DATETIMEOFFSET, _datetimeoffset)
        elif self._engine == "Oracle":
            self.dialect = oracle.OracleDialect()
            self._snapshot, self._session = [oracle.SNAPSHOT], ["SELECT 1 FROM dual"]
        elif self._engine in ("MySQL", "MariaDB"):
            self.dialect = mysql.MySqlDialect()
            self._snapshot = [mysql.READ_ONLY, mysql.UNLIMITED, mysql.ROOM_FOR_JOINS, mysql.SNAPSHOT]
            self._session = mysql.SESSION_SETTINGS
        else:
            self.dialect = OdbcDialect(raw.getinfo(pyodbc.SQL_IDENTIFIER_QUOTE_CHAR))
        return raw

    def _keywords(self) -> dict[str, object]:
        url = self.settings.url
        options = {name.lower(): value for name, value in self.settings.options.items()}
        login = {"Database": url.path, "UID": url.user, "PWD": url.password}
        if "driver" not in options:
            if not (source := options.get("dsn", url.host)):
                raise DefinitionError(
                    "write odbc://user:password@DSN, or odbc://user:password@host/database?driver=NAME"
                )
            postgresql = "postgres" in self.driver.dataSources().get(source, "").lower()
            return {"DSN": source, **login, **(_POSTGRESQL_DEFAULTS if postgresql else {})}
        driver = options["driver"].strip("{}")
        place: dict[str, object] = {"Server": url.host, "Port": url.port}
        if "sql server" in driver.lower() and url.port:
            place = {"Server": f"{url.host},{url.port}"}
        postgresql = "postgres" in driver.lower() or "psqlodbc" in driver
        return {"Driver": driver, **place, **login, **(_POSTGRESQL_DEFAULTS if postgresql else {})}

    def identify(self) -> Identity:
        facts = (self.driver.SQL_DBMS_VER, self.driver.SQL_SERVER_NAME, self.driver.SQL_DATABASE_NAME)
        return Identity(f"{self._engine} (ODBC)", *map(self.raw.getinfo, facts))

    def begin_snapshot(self) -> None:
        if self._engine == _SQL_SERVER:
            mssql.begin_snapshot(self.raw, self.settings)
        elif isinstance(self.dialect, mysql.MySqlDialect):
            self._begin(
                [mysql_zones.setting(self.settings.url.zone, datetime.now(UTC)), *self._snapshot], read_only=True
            )
        else:
            self._begin(self._snapshot, read_only=True)

    def begin_session(self, transaction: bool) -> None:
        if self._engine == _SQL_SERVER:
            mssql.begin_session(self.raw, transaction)
        else:
            self.raw.autocommit = not transaction
            self._begin(self._session, read_only=False)

    def _begin(self, statements: Sequence[str], read_only: bool) -> None:
        for sql in statements:
            self.raw.execute(sql).close()
        if not statements:
            self.raw.set_attr(self.driver.SQL_ATTR_ACCESS_MODE, int(read_only))
            # No statement is valid everywhere, but every driver can ask its server for a table.
            self.raw.cursor().tables(table="differ").close()

    def send(self, sql: str, values: Sequence[object]) -> Converters:
        converters: Converters = {}
        if self._engine == "PostgreSQL":
            # pyodbc would drop the zone of a parameter.
            values = [value.isoformat() if isinstance(value, datetime) and value.tzinfo else value for value in values]
            if self.is_query(sql):
                sql, converters = self._times_as_text(sql, values)
        super().send(sql, values)
        return converters

    def _times_as_text(self, sql: str, values: Sequence[object]) -> tuple[str, Converters]:
        """PostgreSQL's driver drops a timestamp's zone, and reads the date `infinity` as today."""
        table = self.dialect.nest(statement_text(sql, self.dialect), "q")[1]
        try:
            super().send(f"SELECT * FROM {table} LIMIT 0", values)
        except self.driver.Error:
            # It writes, or it is wrong. The comment keeps the driver from putting it in a cursor, which cannot write.
            return f"/**/{sql}", {}
        columns = [(self.dialect.name(name), kind) for name, kind, *_ in self.cursor.description]
        converters: Converters = {
            at: parsed_or_text(kind.fromisoformat)
            for at, (_, kind) in enumerate(columns)
            if kind in (date, time, datetime)
        }
        if not converters:
            return sql, {}
        selected = (f"c{at}{'::text' * (at in converters)} AS {name}" for at, (name, _) in enumerate(columns))
        return (
            f"SELECT {', '.join(selected)} FROM {table} ({', '.join(f'c{at}' for at in range(len(columns)))})",
            converters,
        )

    def diagnose(self, error: Exception) -> DatabaseError:
        if not isinstance(error, self.driver.Error) or len(error.args) != 2:
            return DatabaseError(str(error))
        state, message = error.args
        if state == "IM002" or "Can't open lib" in message:
            sources, drivers = (
                ", ".join(names) or "none" for names in (self.driver.dataSources(), self.driver.drivers())
            )
            return DatabaseError(f"ODBC has no such data source or driver. Data sources: {sources}. Drivers: {drivers}")
        return from_state(state, mssql.with_remedy(message.replace(";\nError while executing the query", "")))


class Odbc(DbApiDatabase):
    """odbc://user:password@DSN, or odbc://user:password@host:port/database?driver=NAME"""

    connection_type = OdbcConnection
