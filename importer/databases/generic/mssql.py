"""SQL Server 2016 or later, and Azure SQL, as targets."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mssql

from importer.databases.catalog import Column, Table
from importer.databases.generic.backend import Backend, Detail, Element, Facts, Statement, TypeName
from importer.databases.selection import Expression, Selection
from importer.errors import BusyError, ClashError, DatabaseError, DataError

_SETTINGS = (
    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCK_TIMEOUT 100; SET DEADLOCK_PRIORITY LOW; "
    # With the first, too long a text is an error. With the second, a refused row leaves the transaction open.
    "SET ANSI_WARNINGS ON; SET XACT_ABORT OFF; SET NUMERIC_ROUNDABORT OFF; SET NOCOUNT OFF"
)
_BUSY = {1205, 1222}
_CLASHING = {2601, 2627}
_BAD_ROW = {550, 3609}  # a view's check option, and a trigger that ended the transaction
_FIRST_OWN_ERROR = 50_000
"""The numbers from here on are those that a trigger raises."""
_MOST_IN = 1_000
_MONEY = {mssql.MONEY: 19, mssql.SMALLMONEY: 10}

_TABLE = "SELECT SCHEMA_NAME(schema_id), name FROM sys.objects WHERE object_id = {0} AND type IN ('U', 'V')"
_FACTS = """
    SELECT (SELECT COUNT(*) FROM sys.views WHERE object_id = {0}) AS views,
           (SELECT COUNT(*) FROM sys.triggers WHERE parent_id = {0} AND is_disabled = 0) AS triggers
"""
_REFERRERS = """
    SELECT DISTINCT OBJECT_SCHEMA_NAME(parent_object_id), OBJECT_NAME(parent_object_id) FROM sys.foreign_keys
    WHERE referenced_object_id = {0} AND is_disabled = 0 ORDER BY 1, 2
"""
_SEQUENCES = """
    SELECT COL_NAME(parent_object_id, parent_column_id) FROM sys.default_constraints
    WHERE parent_object_id = {0} AND definition LIKE '%NEXT VALUE FOR%'
"""
_COLUMNS = "SELECT name, collation_name, scale FROM sys.columns WHERE object_id = {0}"
_PLACE = """
    SELECT object_id, create_date,
           (SELECT recovery_fork_guid FROM sys.database_recovery_status WHERE database_id = DB_ID()) AS fork
    FROM sys.objects WHERE object_id = {0}
"""
_VERSION = """
    SELECT object_id, modify_date FROM sys.objects WHERE object_id = {0} OR parent_object_id = {0} ORDER BY object_id
"""


class SqlServerBackend(Backend):
    url = "mssql+mssqlpython://"

    def prepare(self) -> None:
        self.connection.ask(_SETTINGS)

    @staticmethod
    def diagnose(error: Exception) -> DatabaseError | None:
        number = getattr(error, "native_error", None) or 0
        if number in _BUSY:
            return BusyError("it is locked by another program")
        if number in _BAD_ROW or number in _CLASHING or number >= _FIRST_OWN_ERROR:
            kind = ClashError if number in _CLASHING else DataError
            return kind(re.sub(r"^(\[[^\]]*\] ?)+", "", getattr(error, "ddbc_error", "") or str(error)))
        return None

    def savepoint(self) -> None:
        # Reading a table opens the driver's transaction. Otherwise SQLAlchemy would begin another inside it.
        self.fetch("SELECT TOP (1) object_id FROM sys.objects")
        super().savepoint()

    def try_lock(self, name: str) -> bool:
        result = self.connection.execute(
            f"DECLARE @result int; EXEC @result = sp_getapplock @Resource = N'{name}', @LockMode = 'Exclusive', "
            "@LockOwner = 'Session', @LockTimeout = 0; SELECT @result AS result",
            (),
        ).rows[0][0]
        if result < -1:
            raise DatabaseError(f"sp_getapplock failed with the result {result}")
        return bool(result >= 0)

    def unlock(self, name: str) -> None:
        self.connection.execute(f"EXEC sp_releaseapplock @Resource = N'{name}', @LockOwner = 'Session'", ())

    def locking(self, rows: Selection, expressions: Sequence[str]) -> str:
        # With READ_COMMITTED_SNAPSHOT, READPAST is allowed only beside READCOMMITTEDLOCK.
        return replace(rows, tables=f"{rows.tables} WITH (UPDLOCK, READPAST, READCOMMITTEDLOCK)").sql(expressions)

    def holding(self, rows: Selection) -> str:
        return replace(rows, tables=f"{rows.tables} WITH (XLOCK, ROWLOCK)").sql(["1"])

    def _about(self, query: str, schema: str, name: str) -> list[Any]:
        table = self.dialect.text(f"{self.dialect.name(schema)}.{self.dialect.name(name)}")
        return self.fetch(query.format(f"OBJECT_ID({table})"))

    def find(self, schema: str, name: str) -> tuple[str, str] | None:
        # As in SQL, a name with no schema is looked for in the login's own and then in dbo.
        schemas = [schema, "dbo"] if schema == self.default_schema else [schema]
        return next((found[0] for each in schemas if (found := self._about(_TABLE, each, name))), None)

    def facts(self, schema: str, name: str) -> Facts:
        [(views, triggers)] = self._about(_FACTS, schema, name)
        details = {row[0]: Detail(*row[1:]) for row in self._about(_COLUMNS, schema, name)}
        return Facts(bool(views), bool(triggers), details)

    def grant_to_see_all(self, schema: str) -> str | None:
        name = self.dialect.name(schema)
        asked = (
            f"HAS_PERMS_BY_NAME({self.dialect.text(name)}, 'SCHEMA', '{p}')" for p in ("VIEW DEFINITION", "SELECT")
        )
        return None if any(self.values(*asked)) else f"GRANT VIEW DEFINITION ON SCHEMA::{name}"

    def referrers(self, schema: str, name: str) -> Sequence[tuple[str, str]]:
        return self._about(_REFERRERS, schema, name)

    def version(self, schema: str, name: str) -> Hashable:
        return tuple(self._about(_VERSION, schema, name))

    def place(self, schema: str, name: str) -> str:
        return " ".join(str(value) for row in self._about(_PLACE, schema, name) for value in row)

    def refine(self, column: Column, reflected: sa.types.TypeEngine[Any], detail: Detail) -> Column:
        if type(reflected) in _MONEY:
            return replace(column, kind="decimal", type="decimal(4)", size=_MONEY[type(reflected)], scale=4)
        if isinstance(reflected, mssql.TIMESTAMP):  # which is a row's version, and no time
            return replace(column, kind="bytes", type="long bytes", generated=True, defaulted=True)
        if isinstance(reflected, mssql.DATETIMEOFFSET):
            return replace(column, kind="instant", type="instant")
        if isinstance(reflected, sa.DATETIME | mssql.SMALLDATETIME):
            return replace(column, opaque=True, scale=3)  # They round to a 300th of a second, and to a minute.
        if isinstance(reflected, mssql.XML):
            return replace(column, type="document", opaque=True, size=None)
        if isinstance(reflected, sa.Text | sa.UnicodeText):
            column = replace(column, type="long text", size=None)
        if not detail.collation:
            return column
        ignores = "accents" if "_CI_AI" in detail.collation else "all" if "_CI_" in detail.collation else None
        return replace(column, ignores_case=ignores, ignores_padding=True)  # type: ignore[arg-type]

    def printed(self, expr: Expression) -> str:
        forms = {
            "instant": "CAST(SWITCHOFFSET({}, '+00:00') AS datetime2)",
            "printed": "LOWER(CAST({} AS varchar(36)))",
            "document": "CAST({} AS nvarchar(max))",
        }
        return forms.get(expr.type or "", "{}").format(expr.sql)

    def typed(self, column: Column, text: Element) -> Element:
        """A failed CAST can end the transaction, where TRY_CAST gives a NULL that is noticed when it is read back.

        Only the newer types read a date year first in every language.
        """
        first = {"date": "date", "time": "time", "timestamp": "datetime2", "instant": "datetimeoffset"}.get(column.kind)
        value = sa.try_cast(text, TypeName(first)) if first else text
        return sa.try_cast(value, TypeName(column.cast)) if column.opaque and column.kind != "float" else value

    def binary(self, value: bytes) -> str:
        return f"0x{value.hex()}"

    def exactly(self, column: Column, expression: str) -> str:
        text = f"RTRIM({expression})" if column.kind == "char" else expression
        return f"CAST(CAST({text} AS nvarchar(max)) AS varbinary(max))"

    def among(self, exprs: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """There is no IN for several columns, and the server gives up on a list of thousands."""
        if len(exprs) == 1 and len(rows) <= _MOST_IN:
            return super().among(exprs, rows)
        names = [f"differ_{n}" for n in range(len(exprs))]
        same = " AND ".join(f"{expr} = {name}" for expr, name in zip(exprs, names))
        listed = "), (".join(map(", ".join, rows))
        return f"EXISTS (SELECT 1 FROM (VALUES ({listed})) AS differ_listed ({', '.join(names)}) WHERE {same})"

    def left_behind(self, table: Table) -> Sequence[str]:
        return [name for (name,) in self._about(_SEQUENCES, table.schema, table.name)]

    def can_return(self, has_triggers: bool, has_expressions: bool) -> bool:
        # OUTPUT is refused on a table with a trigger, and NEXT VALUE FOR in the derived table that keeps the order.
        return not (has_triggers or has_expressions)

    def one_row(self, statement: Statement, condition: str) -> Statement:
        return statement.prefix_with("TOP (1)").where(sa.literal_column(condition))
