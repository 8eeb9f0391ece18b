"""Oracle, through python-oracledb in its thin or thick mode."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from importer.databases.contract import Identity
from importer.databases.dbapi.connection import Connection, Converters
from importer.databases.dbapi.options import arguments
from importer.databases.dialect import Dialect
from importer.databases.generic.database import GenericTarget
from importer.databases.logins import RefusedLoginError
from importer.databases.placeholders import statement
from importer.databases.values import flag
from importer.errors import DatabaseError, DataError, DefinitionError, UnavailableError

SNAPSHOT = "SET TRANSACTION READ ONLY"

_MOST_IN = 1000
_ROWS_PER_TRIP = 2000  # Thick mode sets aside each column's full width for every one of them.
_REFUSED = re.compile(r"ORA-(01017|28000|28001)")  # denied, locked, expired
_GONE = re.compile(r"DPY-(4011|4024|1001|6005)|DPI-(1010|1067|1080)")
_NEEDS_THICK = re.compile(r"DPY-(3001|3010|3012|3015)")
_PL_SQL = re.compile(
    r"< < |(begin|declare|create (or replace )?(\w*editionable )?(procedure|function|package|trigger|type))\b"
)


class OracleDialect(Dialect):
    compares_rows = True
    no_table = " FROM dual"

    def limit(self, rows: int) -> str:
        return f"FETCH FIRST {rows} ROWS ONLY"

    def text(self, value: str) -> str:
        if value.isascii():
            return super().text(value)
        # A plain literal passes through the database's character set, which may not have these letters.
        units = value.encode("utf-16-be").hex(" ", 2).split()
        return "UNISTR('" + "".join(f"\\{unit}" for unit in units) + "')"

    def trimmed(self, expression: str, type: str | None) -> str:
        # A blank trims to the empty string, which is NULL here and would join nothing. It becomes one space instead.
        return f"COALESCE(TRIM({expression}), SUBSTR({expression}, 1, 1))" if type == "text" else expression

    def timestamp(self, value: datetime) -> str:
        if not value.tzinfo:
            return super().timestamp(value)
        return f"TIMESTAMP '{value.astimezone(UTC).replace(tzinfo=None).isoformat(' ')} +00:00'"

    def among(self, expression: str, values: Sequence[str]) -> str:
        lists = [values[start : start + _MOST_IN] for start in range(0, len(values), _MOST_IN)]
        return "(" + " OR ".join(Dialect.among(self, expression, part) for part in lists) + ")"


class OracleConnection(Connection):
    module = "oracledb"
    extra = "oracle"
    dialect = OracleDialect()
    certificate_remedy = "Put its authority in the ewallet.pem of a wallet, and name that folder as wallet_location"
    _reading = False

    def connect(self) -> Any:
        url, base = self.settings.url, self.settings.base
        known: dict[str, Callable[[str], object]] = {}
        known |= dict.fromkeys(("sid", "protocol", "schema", "wallet_password", "ssl_server_cert_dn"), str)
        known |= dict.fromkeys(("lib_dir", "config_dir", "wallet_location"), lambda path: str(base / path))
        known |= dict.fromkeys(("thick", "ssl_server_dn_match", "disable_oob", "externalauth"), flag)
        known |= dict.fromkeys(("expire_time", "sdu"), int)
        options = arguments(self.settings.options, known)
        schema, libraries = options.pop("schema", None), options.pop("lib_dir", None)
        if options.pop("thick", bool(libraries)):
            self._go_thick(libraries, options.get("config_dir"))
        if url.path or url.port or "sid" in options:
            options |= {"host": url.host, "port": url.port or 1521, "service_name": url.path or None}
        else:
            options["dsn"] = url.host  # A name alone is an alias from tnsnames.ora.
        raw = self.driver.connect(
            user=url.user, password=url.password, tcp_connect_timeout=self.settings.connect_timeout + 1, **options
        )
        raw.module = "differ"
        if schema:
            raw.current_schema = schema
        with suppress(self.driver.Error):  # Client libraries older than 18c have no such limit.
            raw.call_timeout = int(self.settings.backstop * 1000)
        return raw

    def _go_thick(self, libraries: str | None, configs: str | None) -> None:
        try:
            self.driver.init_oracle_client(lib_dir=libraries, config_dir=configs)
        except self.driver.Error as error:
            rule = "it needs Oracle's client libraries, and all Oracle connections have to ask for it alike"
            raise DefinitionError(f"thick mode cannot start ({rule}): {error}") from None

    def _fetch_as(self, cursor: Any, column: Any) -> Any:
        """Numbers as decimals, not floats, and large objects as their contents, not as handles."""
        oracle = self.driver
        if column.type_code is oracle.DB_TYPE_NUMBER and self.type_of(column) != "int8":
            return cursor.var(Decimal, arraysize=cursor.arraysize)
        contents = {
            oracle.DB_TYPE_CLOB: oracle.DB_TYPE_LONG,
            oracle.DB_TYPE_NCLOB: oracle.DB_TYPE_LONG_NVARCHAR,
            oracle.DB_TYPE_BLOB: oracle.DB_TYPE_LONG_RAW,
        }.get(column.type_code)
        if column.is_json and column.type_code is oracle.DB_TYPE_VARCHAR:
            # Left to itself, the driver parses text that has an IS JSON constraint.
            return cursor.var(str, column.internal_size, cursor.arraysize)
        return cursor.var(contents, arraysize=cursor.arraysize) if contents else None

    def identify(self) -> Identity:
        sql = "SELECT sys_context('USERENV', 'SERVER_HOST'), sys_context('USERENV', 'DB_NAME') FROM dual"
        return Identity("Oracle", self.raw.version, *self.ask(sql)[0])

    def begin_snapshot(self) -> None:
        self._reading = False
        self.ask(SNAPSHOT)
        self._reading = True

    def begin_session(self, transaction: bool) -> None:
        self._reading = False
        self.raw.autocommit = not transaction
        self.ask("BEGIN dbms_output.enable(NULL); END;")

    def type_of(self, column: Any) -> str | None:
        if column.type_code is self.driver.DB_TYPE_NUMBER:
            return "int8" if column.precision and column.scale == 0 else None
        if column.type_code is self.driver.DB_TYPE_BINARY_FLOAT:
            return "float4"
        return "text" if column.type_code == self.driver.STRING else None

    def interrupt(self) -> None:
        self.raw.cancel()

    @staticmethod
    def marker(position: int) -> str:
        return f":p{position}"

    def send(self, sql: str, values: Sequence[object]) -> Converters:
        self.cursor.arraysize, self.cursor.outputtypehandler = _ROWS_PER_TRIP, self._fetch_as
        parts = statement(sql, self.dialect)
        if not _PL_SQL.match(" ".join(part.text.lower() for part in parts if not part.blank)):
            sql = "".join(part.text for part in parts)  # PL/SQL needs its last semicolon, and SQL refuses one.
        converters: Converters = {}
        if self.is_query(sql):
            sql, converters = self._exact(sql)
        elif self._reading:
            # A statement such as DROP would commit, which ends the read-only transaction, and then run.
            raise DatabaseError("only a query may run here, since the connection is read-only")
        self.cursor.execute(sql, {f"p{position}": self._bind(value) for position, value in enumerate(values, 1)})
        return converters

    def _exact(self, sql: str) -> tuple[str, Converters]:
        """The driver drops the zone of a zoned timestamp, so have the server give such columns in UTC."""
        oracle = self.driver
        with self.raw.cursor() as probe:
            probe.arraysize = _ROWS_PER_TRIP  # The statement is cached along with buffers of this size.
            probe.parse(sql)
            columns = probe.description
        converters: Converters = {}
        names = [self.dialect.name(column.name) for column in columns]
        selected = names.copy()
        for position, column in enumerate(columns):
            if column.type_code in (oracle.DB_TYPE_TIMESTAMP_TZ, oracle.DB_TYPE_TIMESTAMP_LTZ):
                selected[position] = f"SYS_EXTRACT_UTC({names[position]}) AS {names[position]}"
                converters[position] = lambda moment: moment.replace(tzinfo=UTC)
            elif column.type_code is oracle.DB_TYPE_JSON:
                selected[position] = f"JSON_SERIALIZE({names[position]} RETURNING CLOB) AS {names[position]}"
            elif column.type_code is oracle.DB_TYPE_INTERVAL_YM:
                converters[position] = lambda span: f"{span.years} years {span.months} months"
        if selected == names:
            return sql, converters
        # An expression with no alias is named by its own text, and no name may hold a double quote.
        if unnamed := next((column.name for column in columns if '"' in column.name), None):
            raise DatabaseError(f"the column {unnamed} needs a name; add one with AS")
        return f"SELECT {', '.join(selected)} FROM (\n{sql}\n) q", converters

    def _bind(self, value: object) -> object:
        """The driver binds a datetime as a DATE, which has no fraction and no zone, and takes any zone for UTC."""
        if not isinstance(value, datetime) or not (value.tzinfo or value.microsecond):
            return value
        variable = self.cursor.var(self.driver.DB_TYPE_TIMESTAMP_TZ if value.tzinfo else self.driver.DB_TYPE_TIMESTAMP)
        variable.setvalue(0, value.astimezone(UTC) if value.tzinfo else value)
        return variable

    def notices(self) -> list[str]:
        lines = []
        with self.raw.cursor() as cursor:
            line, status = cursor.var(str, 32767), cursor.var(int)
            while cursor.callproc("dbms_output.get_line", (line, status)) and status.getvalue() == 0:
                lines.append(line.getvalue() or "")
        return lines

    def diagnose(self, error: Exception) -> DatabaseError:
        message = re.sub(r"\nHelp: \S+| \(CONNECTION_ID=[^)]*\)", "", str(error))
        if _REFUSED.search(message):
            return RefusedLoginError(message)
        if _NEEDS_THICK.search(message):
            return DatabaseError(f"{message}; install Oracle Instant Client and add thick=true to the URL")
        if _GONE.search(message):
            return UnavailableError(message)
        about_values = isinstance(error, self.driver.IntegrityError | self.driver.DataError)
        return (DataError if about_values else DatabaseError)(message)


class Oracle(GenericTarget):
    """oracle://user:password@host:1521/service"""

    connection_type = OracleConnection
    backend = "importer.databases.generic.oracle:OracleBackend"
    default_port = 1521

    @property
    def default_schema(self) -> str:
        return self.url.options.get("schema", self.url.user or "").lower()
