"""MySQL and MariaDB, through PyMySQL."""

from collections.abc import Callable, Hashable
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from importer.databases import mysql_zones
from importer.databases.contract import Identity
from importer.databases.dbapi.connection import Connection, parsed_or_text
from importer.databases.dbapi.options import arguments
from importer.databases.dialect import Dialect
from importer.databases.generic.database import GenericTarget
from importer.databases.logins import RefusedLoginError
from importer.databases.values import flag, on_clock, placed
from importer.errors import DatabaseError, DataError, UnavailableError

if TYPE_CHECKING:
    from importer.databases.local_scanner import Stream
    from importer.databases.scanner import Scanner

READ_ONLY = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
# Either limit would cut a query's result short without an error.
UNLIMITED = (
    "SET sql_select_limit = 18446744073709551615, group_concat_max_len = GREATEST(@@group_concat_max_len, 1 << 24)"
)
# A join holds its parents' codes in a temporary table, which is five times slower once it has to move to disk.
ROOM_FOR_JOINS = (
    "SET tmp_table_size = GREATEST(@@tmp_table_size, 1 << 27), "
    "max_heap_table_size = GREATEST(@@max_heap_table_size, 1 << 27)"
)
# The snapshot is taken at the first read. By then, one statement has locked all the queries' tables against a RENAME,
# which could otherwise swap in a table whose last rows the snapshot lacks.
SNAPSHOT = "START TRANSACTION"
SESSION_SETTINGS = (
    "SET SESSION TRANSACTION READ WRITE",
    "SET time_zone = DEFAULT, sql_select_limit = DEFAULT, group_concat_max_len = DEFAULT",
    "SET tmp_table_size = DEFAULT, max_heap_table_size = DEFAULT",
)

_TIMES_A_DAY = 24 * 60
_REFUSED = {1045, 1698, 1862, 3118, 3955, 4150, 4151}  # denied, expired, locked or blocked
_GONE = {0, 1053, 1152, 1927, 2002, 2003, 2006, 2013, 4031}


class MySqlDialect(Dialect):
    backslash_escapes = True
    compares_rows = True
    inserts_read_own_table = False

    def name(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def as_text(self, expression: str) -> str:
        return f"CAST({expression} AS CHAR)"

    def text(self, value: str) -> str:
        literal = super().text(value)
        if "\\" in value:
            # Whether a backslash escapes depends on the server's sql_mode. Hex reads the same in every mode.
            literal = f"_utf8mb4 X'{value.encode().hex()}'"
        elif not value.isascii():
            literal = f"_utf8mb4 {literal}"
        # Without a collation of its own, a letter that a latin1 column cannot hold is an error, not a mismatch.
        return literal if value.isascii() else f"{literal} COLLATE utf8mb4_general_ci"

    def trimmed(self, expression: str, type: str | None) -> str:
        return f"TRIM({expression})" if type == "text" else expression

    def exact(self, expression: str, type: str | None) -> tuple[str, str | None]:
        if type == "zoned":
            return mysql_zones.instant(expression), type
        # The server prints only six digits of a FLOAT, but all those of a DOUBLE.
        return f"({expression} + 0e0)" if type == "float4" else expression, type

    def timestamp(self, value: datetime) -> str:
        literal = super().timestamp(on_clock(value, UTC))
        return f"CONVERT_TZ({literal}, '+00:00', @@session.time_zone)" if value.tzinfo else literal

    def _earliest(self, moment: datetime) -> str:
        if not moment.tzinfo:
            return self.timestamp(moment)
        # When the clocks go back, later stamps have an earlier local time, so the comparison starts an hour sooner.
        return f"LEAST({self.timestamp(moment)}, {self.timestamp(moment + timedelta(hours=1))} - INTERVAL 1 HOUR)"


def _time_of_day(span: timedelta) -> time | timedelta:
    """A TIME is a time of day if it can be, and otherwise a duration."""
    return span if span.days else (datetime.min + span).time()


def _in_utc(zone: tzinfo) -> Callable[[str], object]:
    return parsed_or_text(lambda text: placed(datetime.fromisoformat(text), zone).astimezone(UTC))


class MySqlConnection(Connection):
    module = "pymysql"
    extra = "mysql"
    dialect = MySqlDialect()
    certificate_remedy = "Name its authority with ssl_ca in the URL, and use the host name that it was issued to"
    no_rows = "LIMIT 0"
    locks_first = True
    _reading = False
    _zone_setting = ""

    def connect(self) -> Any:
        types, converters = self.driver.FIELD_TYPE, self.driver.converters
        conversions = converters.conversions | {
            types.DATE: parsed_or_text(date.fromisoformat),
            types.DATETIME: parsed_or_text(datetime.fromisoformat),
            types.TIME: lru_cache(_TIMES_A_DAY)(lambda text: _time_of_day(converters.convert_timedelta(text))),
            types.BIT: int.from_bytes,
            datetime: lambda value, _: self.dialect.timestamp(value),
        }
        return self._log_in(self.settings.backstop, conv=conversions, cursorclass=self.driver.cursors.SSCursor)

    def _log_in(self, patience: float, **extras: object) -> Any:
        url = self.settings.url
        known: dict[str, Callable[[str], object]] = {"ssl_key_password": str}
        known |= dict.fromkeys(("ssl_ca", "ssl_cert", "ssl_key", "unix_socket"), lambda p: str(self.settings.base / p))
        known |= dict.fromkeys(("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity"), flag)
        options = arguments(self.settings.options, known)
        if "ssl_ca" in options:
            options.setdefault("ssl_verify_cert", True)  # PyMySQL would load the authority and then not consult it.
        return self.driver.connect(
            host=url.host,
            port=url.port,
            user=url.user,
            password=(url.password or "").encode(),  # As text it would be sent in Latin-1.
            database=url.path or None,
            charset="utf8mb4",
            program_name="differ",
            connect_timeout=self.settings.connect_timeout + 1,
            read_timeout=patience,
            write_timeout=patience,
            **options,
            **extras,
        )

    def identify(self) -> Identity:
        version, database = self.ask("SELECT version(), database()")[0]
        engine = "MariaDB" if "MariaDB" in version else "MySQL"
        return Identity(engine, version.partition("-")[0], f"{self.raw.host}:{self.raw.port}", database or "")

    def begin_snapshot(self) -> None:
        if not self._reading:
            self.ask(READ_ONLY)
            self.ask(UNLIMITED)
            self.ask(ROOM_FOR_JOINS)
            # The server gives up on a client that stops reading for a minute, as we do while the target is busy.
            self.ask(f"SET net_write_timeout = {int(self.settings.backstop)}")
            self._reading = True
        self.keep_zone()
        self.ask(SNAPSHOT)

    def keep_zone(self) -> None:
        """It is set again once a day, and when the clocks change."""
        zone = self.settings.url.zone
        if (setting := mysql_zones.setting(zone, datetime.now(UTC))) != self._zone_setting:
            self.ask(setting)
            [(chosen,)] = self.ask("SELECT @@session.time_zone")
            used = mysql_zones.in_force(chosen, zone)
            self.raw.decoders[self.driver.FIELD_TYPE.TIMESTAMP] = _in_utc(used)
            self.zone_fault = mysql_zones.fault(used, zone, datetime.now(UTC))
            self._zone_setting = setting

    def begin_session(self, transaction: bool) -> None:
        for setting in SESSION_SETTINGS:
            self.ask(setting)
        self.raw.decoders[self.driver.FIELD_TYPE.TIMESTAMP] = parsed_or_text(datetime.fromisoformat)
        self.raw.autocommit(not transaction)

    def type_of(self, column: Any) -> str | None:
        types = self.driver.FIELD_TYPE
        if column[1] in (types.TINY, types.SHORT, types.INT24, types.LONG, types.LONGLONG):
            return "int8"
        if column[1] in (types.STRING, types.VAR_STRING, types.BLOB):
            return "text"
        others = {types.FLOAT: "float4", types.TIMESTAMP: "zoned", types.BIT: f"bit({column[3]})"}
        return (others | self._printed_types).get(column[1])

    @cached_property
    def _printed_types(self) -> dict[int, str]:
        """By the driver's code, the types that it reads from just the text that a cast would give."""
        types = self.driver.FIELD_TYPE
        return {types.DATE: "date", types.TIME: "time", types.DATETIME: "timestamp", types.NEWDECIMAL: "decimal"}

    def scanner(self, stream: "Stream") -> "Scanner":
        from importer.databases.mysql_scanner import MySqlScanner

        decoders = {name: self.raw.decoders[code] for code, name in self._printed_types.items()}
        return MySqlScanner(stream, self.dialect, decoders, self._unpacked)

    @cached_property
    def _unpacked(self) -> set[Hashable]:
        return set()

    def interrupt(self) -> None:
        """Kill the statement from another connection, since closing this one would leave it running."""
        with closing(self._log_in(self.settings.connect_timeout)) as other:
            other.query(f"KILL QUERY {self.raw.thread_id():d}")

    @staticmethod
    def marker(position: int) -> str:
        return "%s"

    @staticmethod
    def escape(sql: str) -> str:
        return sql.replace("%", "%%")

    def notices(self) -> list[str]:
        # Asking for the warnings would throw away a procedure's later results.
        if not self.cursor.warning_count or self.cursor._result.has_next:
            return []
        self.cursor.execute("SHOW WARNINGS")
        return [message for _, _, message in self.cursor.fetchall()]

    def close(self) -> None:
        result = self.raw and self.raw._result
        super().close()
        if result:
            result.unbuffered_active = False  # Or PyMySQL reads the closed socket when the result is collected.

    def diagnose(self, error: Exception) -> DatabaseError:
        if not isinstance(error, self.driver.Error) or len(error.args) != 2:
            return DatabaseError(str(error))
        code, message = error.args
        if code in _REFUSED:
            return RefusedLoginError(message)
        if code in _GONE:
            return UnavailableError(message or "the connection was lost")
        about_values = isinstance(error, self.driver.IntegrityError | self.driver.DataError)
        return (DataError if about_values else DatabaseError)(message)


class MySQL(GenericTarget):
    """mysql://user:password@host:3306/database"""

    connection_type = MySqlConnection
    backend = "importer.databases.generic.mysql:MySqlBackend"
    default_port = 3306
