"""MySQL 8 and MariaDB 10.6, or later, as targets."""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from importer.databases import mysql_packing
from importer.databases.catalog import Column, Table
from importer.databases.generic.backend import IDLE_SECONDS, Backend, Detail, Element, Facts, Statement
from importer.databases.selection import Expression, Selection
from importer.errors import BusyError, ClashError, DatabaseError, DataError, DefinitionError

_NO_SUCH_TABLE = 1146
_BUSY = {1205, 1213, 3572}
_CLASHING = {1062, 1586}
_BAD_ROW = {
    *(1264, 1265, 1292, 1364, 1365, 1366, 1367, 1416, 1690),  # a value that the column cannot hold, or none
    *(1300, 1977, 3854, 3988),  # a letter that its character set lacks
    *(1369, 1423, 1643, 1644, 3819, 4025),  # a view, a trigger's SIGNAL or a check refused it
    *(1172, 1242),  # a trigger's query gave more than one row for it
    *(1118, 1761, 1762, 3140, 3141),  # too large a row, a cascade's duplicate, bad JSON
}
# Strictness makes an error of what would be a warning, and a zero is then stored as zero in a numbered column.
_MODES_ADDED = ("STRICT_ALL_TABLES", "NO_AUTO_VALUE_ON_ZERO")
_MODES_DROPPED = ("", "EMPTY_STRING_IS_NULL", "PAD_CHAR_TO_FULL_LENGTH", "ALLOW_INVALID_DATES")
_IGNORES_ACCENTS = re.compile(r"utf8\w*?_(general|unicode|unicode_520|0900_ai|uca1400_ai)(_nopad)?_ci")
_FEW_ROWS = 20
_RANGES_A_ROW = 10
_PLAIN = ("integer", "boolean", "decimal", "float8", "date", "time", "timestamp")
"""The types whose text has no comma and is never empty."""

_TABLE = """
    SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema = {0} AND table_name = {1}
"""
_PLACE = """
    SELECT UNIX_TIMESTAMP(create_time) FROM information_schema.tables WHERE table_schema = {0} AND table_name = {1}
"""
_TRIGGERS = """
    SELECT trigger_name, created FROM information_schema.triggers
    WHERE event_object_schema = {0} AND event_object_table = {1}
"""
_REFERRERS = """
    SELECT DISTINCT table_schema, table_name FROM information_schema.key_column_usage
    WHERE referenced_table_schema = {0} AND referenced_table_name = {1} ORDER BY 1, 2
"""
_SEQUENCES = """
    SELECT column_name, column_default FROM information_schema.columns
    WHERE table_schema = {0} AND table_name = {1} AND column_default LIKE 'nextval(%)'
"""
_COLUMNS = """
    SELECT column_name, collation_name, datetime_precision, LOWER(extra) LIKE '%on update%',
           COALESCE(column_default, 'NULL') <> 'NULL', generation_expression IN ('ROW START', 'ROW END')
    FROM information_schema.columns WHERE table_schema = {0} AND table_name = {1}
"""
_VIEW = "SELECT view_definition FROM information_schema.views WHERE table_schema = {0} AND table_name = {1}"
_WITHOUT_TRANSACTIONS = """
    SELECT t.table_name, t.engine FROM information_schema.tables t JOIN information_schema.engines e USING (engine)
    WHERE t.table_schema = {0} AND t.table_name = {1} AND NOT (e.transactions = 'YES' AND e.savepoints = 'YES')
"""


def _collated(column: Column, collation: str) -> Column:
    return replace(
        column,
        ignores_case="accents" if _IGNORES_ACCENTS.fullmatch(collation) else "all" if "_ci" in collation else None,
        ignores_padding="nopad" not in collation and "0900" not in collation,
    )


class MySqlBackend(Backend):
    url = "mysql+pymysql://"
    takes_literals = True
    sums_hashes = True

    def prepare(self) -> None:
        version, mode = self.values("VERSION()", "@@sql_mode")
        self._is_mariadb = is_mariadb = "MariaDB" in version
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < ((10, 6) if is_mariadb else (8, 0)):
            raise DefinitionError(f"version {version} cannot be a target; that takes MySQL 8 or MariaDB 10.6")
        self._modes = modes = dict.fromkeys(
            [*(each for each in mode.split(",") if each not in _MODES_DROPPED), *_MODES_ADDED]
        )
        # MySQL waits a second at least. A writer that never waits is in no deadlock, whose victim might be the other.
        wait = 0 if is_mariadb else 1
        self.connection.ask("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        self.connection.ask(f"""
            SET sql_mode = '{",".join(modes)}', foreign_key_checks = 1, unique_checks = 1, sql_safe_updates = 0,
                sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, completion_type = 0,
                innodb_lock_wait_timeout = {wait}, lock_wait_timeout = {wait},
                group_concat_max_len = {mysql_packing.MOST_BYTES}
        """)
        if is_mariadb:  # It would make a table of a long list, and then scan and lock more than the rows listed.
            self.connection.ask("SET in_predicate_conversion_threshold = 0")

    def begin(self) -> None:
        self.connection.ask(f"SET wait_timeout = {IDLE_SECONDS}")
        if self.connection.settings.url.timezone:
            self.connection.keep_zone()

    def end(self) -> None:
        self.connection.ask("SET wait_timeout = DEFAULT")

    @staticmethod
    def diagnose(error: Exception) -> DatabaseError | None:
        code = error.args[0] if len(error.args) == 2 and isinstance(error.args[0], int) else None
        if code in _BUSY:
            return BusyError("it is locked by another program")
        if code in _CLASHING:
            return ClashError(error.args[1])
        # A trigger's SIGNAL may carry a number of its own.
        is_signalled = getattr(error, "sqlstate", None) == "45000"
        return DataError(error.args[1]) if code in _BAD_ROW or is_signalled else None

    @contextmanager
    def describing(self) -> Iterator[None]:
        """A mode that imitates another engine leaves out AUTO_INCREMENT, and calls a DATE by another name."""
        self.connection.ask(f"SET sql_mode = '{'ANSI_QUOTES' * ('ANSI_QUOTES' in self._modes)}'")
        try:
            yield
        finally:
            self.connection.ask(f"SET sql_mode = '{','.join(self._modes)}'")

    def try_lock(self, name: str) -> bool:
        return bool(self.values(f"GET_LOCK('{name}', 0)")[0])

    def unlock(self, name: str) -> None:
        self.values(f"RELEASE_LOCK('{name}')")

    def locking(self, rows: Selection, expressions: Sequence[str]) -> str:
        # With no time to wait, MariaDB 10.11 fails a query that skips a row: "Got error 1 during COMMIT".
        patience = "SET STATEMENT innodb_lock_wait_timeout = 1 FOR " if self._is_mariadb else ""
        return patience + super().locking(rows, expressions)

    def packed(self, rows: Selection, exprs: Sequence[Expression], *, lock: bool) -> list[pl.Series] | None:
        if not (exprs and all(map(mysql_packing.can_pack, exprs))):
            return None
        wanted = ["COUNT(*)", f"GROUP_CONCAT({mysql_packing.packing(exprs)} SEPARATOR '')"]
        [(count, packed)] = self.fetch(self.locking(rows, wanted) if lock else rows.sql(wanted))
        is_whole = mysql_packing.is_whole(packed := packed or b"", count, len(exprs))
        # A series is taken for stored forms, in which a NUL is a tag.
        return mysql_packing.unpacked(packed, len(exprs)) if is_whole and b"\0" not in packed else None

    def _about(self, query: str, schema: str, name: str) -> list[Any]:
        return self.fetch(query.format(*map(self.connection.raw.escape, (schema, name))))

    def find(self, schema: str, name: str) -> tuple[str, str] | None:
        # Whether case matters depends on the server's file system.
        spellings = dict.fromkeys([(schema, name), (schema, name.lower()), (schema, name.upper())])
        return next((found[0] for each in spellings if (found := self._about(_TABLE, *each))), None)

    def facts(self, schema: str, name: str) -> Facts:
        views = self._about(_VIEW, schema, name)
        behind = {pair for (sql,) in views for pair in re.findall(r"`([^`]+)`\.`([^`]+)`", sql)} or {(schema, name)}
        unwritable = [
            f"{table} is a {engine} table, in which a write cannot be undone, so a failure would leave records half "
            f"written; convert it with: ALTER TABLE {table} ENGINE = InnoDB"
            for pair in sorted(behind)
            for table, engine in self._about(_WITHOUT_TRANSACTIONS, *pair)
        ]
        return Facts(
            is_view=bool(views),
            has_triggers=bool(self._about(_TRIGGERS, schema, name)),
            details={
                column: Detail(collation, scale, *map(bool, flags))
                for column, collation, scale, *flags in self._about(_COLUMNS, schema, name)
            },
            unwritable=next(iter(unwritable), None),
        )

    def grant_to_see_all(self, schema: str) -> str | None:
        # Only an account with a privilege on the whole database is told that a table is not in it.
        try:
            self.fetch(f"SHOW CREATE TABLE {self.dialect.name(schema)}.`differ has no such table`")
        except self.connection.driver.Error as error:
            if self.is_forbidden(error):
                return f"GRANT REFERENCES ON {self.dialect.name(schema)}.*"
            if error.args[0] != _NO_SUCH_TABLE:
                raise
        return None

    def referrers(self, schema: str, name: str) -> Sequence[tuple[str, str]]:
        return self._about(_REFERRERS, schema, name)

    def version(self, schema: str, name: str) -> Hashable:
        [(_, definition, *_)] = self.fetch(f"SHOW CREATE TABLE {self.dialect.name(schema)}.{self.dialect.name(name)}")
        return re.sub(r" AUTO_INCREMENT=\d+", "", definition), tuple(self._about(_TRIGGERS, schema, name))

    def place(self, schema: str, name: str) -> str:
        return " ".join(str(value) for row in self._about(_PLACE, schema, name) for value in row)

    def refine(self, column: Column, reflected: sa.types.TypeEngine[Any], detail: Detail) -> Column:
        column = replace(column, cast="")
        if isinstance(reflected, mysql.TINYINT | mysql.BIT | mysql.YEAR):
            is_flag = 1 in (getattr(reflected, "display_width", None), getattr(reflected, "length", None))
            type = "bit" if isinstance(reflected, mysql.BIT) else "integer"
            return replace(column, kind="integer", type=type, size=64, takes_flags=is_flag)
        if isinstance(reflected, mysql.FLOAT | mysql.DOUBLE) and reflected.scale is not None:
            size, scale = reflected.precision, reflected.scale
            return replace(column, kind="decimal", type=f"decimal({scale})", size=size, scale=scale)
        if isinstance(reflected, mysql.FLOAT):
            return replace(column, type="float4", opaque=True)
        if isinstance(reflected, mysql.TIMESTAMP):
            return replace(column, kind="instant", type="instant")
        if isinstance(reflected, mysql.TINYBLOB | mysql.MEDIUMBLOB | mysql.LONGBLOB):
            return replace(column, kind="bytes", type="long bytes")
        if isinstance(reflected, sa.JSON | sa.Uuid):
            return replace(column, opaque=True, cast="JSON" if isinstance(reflected, sa.JSON) else "UUID")
        if not (collation := detail.collation):
            return column
        return replace(
            _collated(column, collation),
            type="long text" if isinstance(reflected, mysql.MEDIUMTEXT | mysql.LONGTEXT) else column.type,
            size=None if isinstance(reflected, mysql.SET) else column.size,
            cast="" if collation.startswith("utf8mb4") else collation,
        )

    def as_compared(self, rows: Selection, expr: Expression) -> Column:
        [(collation,)] = self.fetch(rows.where("FALSE").sql([f"COLLATION(MAX({expr.sql}))"]))
        return Column("", "text") if collation == "binary" else _collated(Column("", "text"), collation)

    def printed(self, expr: Expression) -> str:
        # As text, times cost the driver less, and a zero date is no error. A FLOAT would be printed with six digits.
        forms = {"instant": "UNIX_TIMESTAMP({})", "float4": "({} + 0e0)", "bit": "({} + 0)"}
        forms |= dict.fromkeys(("date", "time", "timestamp"), "CONCAT({})")
        return forms.get(expr.type or "", "{}").format(expr.sql)

    def typed(self, column: Column, text: Element) -> Element:
        if column.kind == "instant":
            utc = sa.literal_column("'+00:00'", sa.String)
            return sa.func.convert_tz(sa.func.replace(text, utc, sa.text("''")), utc, sa.text("@@time_zone"))
        if column.kind == "text" and column.opaque:
            return sa.Function("CAST", text.op("AS")(sa.text(column.cast)))
        return text

    def text(self, value: str) -> str:
        return str(self.connection.raw.escape(value))

    def comparable(self, column: Column, literal: str) -> str:
        if column.opaque or not column.cast:
            return literal
        # To compare a column with a letter that its character set lacks is an error, and not a mismatch.
        return f"CONVERT({literal} USING {column.cast.partition('_')[0]}) COLLATE {column.cast}"

    def exactly(self, column: Column, expression: str) -> str:
        return f"CAST(CONVERT({expression} USING utf8mb4) AS BINARY)"

    def among(self, exprs: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """MariaDB takes seconds to find the index ranges for thousands of rows, so it gets each column's instead."""
        if len(exprs) == 1 or len(rows) <= _FEW_ROWS:
            return super().among(exprs, rows)
        tests, ranges = [], 1
        for expr, column in zip(exprs, zip(*rows)):
            values = [[value] for value in dict.fromkeys(column)]
            if (ranges := ranges * len(values)) > len(rows) * _RANGES_A_ROW:
                break
            tests.append(super().among([expr], values))
        return " AND ".join([*tests, super().among([f"COALESCE({expr})" for expr in exprs], rows)])

    def hash_of(self, exprs: Sequence[Expression]) -> str:
        """A hash of the values' bytes, so that no collation hides a change.

        QUOTE keeps values apart, and NULL from 'NULL'.
        """

        def part(expr: Expression) -> str:
            name = (expr.type or "").partition("(")[0]
            if name in (*_PLAIN, "int8", "instant", "float4", "bit"):
                return f"IFNULL({expr.sql if name in _PLAIN else self.printed(expr)}, '')"
            if name in ("text", "char", "bytes"):
                return f"QUOTE(CAST({expr.sql} AS BINARY))"
            # Joined to others, a long value could pass the server's limit, and would then count as NULL.
            return f"IFNULL(SHA2(CAST({expr.sql} AS BINARY), 224), '')"

        return f"CAST(CONV(LEFT(SHA2(CONCAT_WS(',', {', '.join(map(part, exprs))}), 224), 16), 16, 10) AS UNSIGNED)"

    @contextmanager
    def writing(self, columns: Sequence[Column]) -> Iterator[None]:
        """Set the session to its zone's present offset while TIMESTAMP columns are written.

        They are written in the session's zone, in which an hour repeats when the clocks go back. A fixed offset has no
        such hour, and leaves NOW() as it was.
        """
        if all(column.kind != "instant" for column in columns):
            yield
            return
        zone, minutes = self.values("@@time_zone", "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())")
        self.connection.ask(
            f"SET time_zone = '{'-' if minutes < 0 else '+'}{abs(minutes) // 60}:{abs(minutes) % 60:02}'"
        )
        try:
            yield
        finally:
            self.connection.ask(f"SET time_zone = {self.connection.raw.escape(zone)}")

    def advance(self, table: Table, columns: Sequence[Column]) -> None:
        """AUTO_INCREMENT moves by itself, but a MariaDB sequence does not. SETVAL never moves one back."""
        names = [column.name for column in columns if column.defaulted and column.kind in ("integer", "decimal")]
        for name, default in self._about(_SEQUENCES, table.schema, table.name) if names else ():
            if name in names and (last := self.values(f"(SELECT MAX({self.dialect.name(name)}) FROM {table.sql})")[0]):
                self.values(f"SETVAL({default.removeprefix('nextval(')[:-1]}, {int(last)})")

    def one_row(self, statement: Statement, condition: str) -> Statement:
        return statement.where(sa.literal_column(condition)).ext(mysql.limit(1))
