"""Oracle 12.1 or later as a target."""

import hashlib
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import oracle

from importer.databases.catalog import Column, Table
from importer.databases.generic.backend import Backend, Detail, Element, Facts, Statement, TypeName
from importer.databases.selection import Expression
from importer.errors import BusyError, ClashError, DatabaseError, DataError, DefinitionError

_SETTINGS = "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_COMP = BINARY NLS_CALENDAR = GREGORIAN"
_BUSY = re.compile(r"ORA-(00054|00060|30006)")
_BAD_ROW = re.compile(
    r"ORA-(00001|0140[0-27]|01426|01438|01461|01704|01722|018[0-9]{2}|0229[0-2]|11500|12899|32795|40441|20[0-9]{3})"
)
"""Constraints, values that do not fit or convert, and the numbers from 20000 that a trigger raises."""
_NO_DBMS_LOCK = re.compile(r"PLS-00201|ORA-00904")
_LOCK_IDS = 1 << 30
_EXCLUSIVE = 6
_MOST_IN = 1_000
_MOST_INTEGER_DIGITS = 18

_TABLE = """
    SELECT owner, object_name FROM all_objects
    WHERE owner = {0} AND object_name = {1} AND object_type IN ('TABLE', 'VIEW')
"""
_SYNONYM = """
    SELECT table_owner, table_name FROM all_synonyms
    WHERE owner IN ({0}, 'PUBLIC') AND synonym_name = {1} AND db_link IS NULL
    ORDER BY CASE owner WHEN 'PUBLIC' THEN 1 ELSE 0 END
"""
_TRIGGERS = """
    SELECT trigger_name FROM all_triggers WHERE table_owner = {0} AND table_name = {1} AND status = 'ENABLED' ORDER BY 1
"""
_VIEW = "SELECT view_name FROM all_views WHERE owner = {0} AND view_name = {1}"
_REFERRERS = """
    SELECT DISTINCT f.owner, f.table_name FROM all_constraints p
    JOIN all_constraints f ON f.r_owner = p.owner AND f.r_constraint_name = p.constraint_name
    WHERE p.owner = {0} AND p.table_name = {1} AND f.status = 'ENABLED' ORDER BY 1, 2
"""
_DEFAULTS = "SELECT column_name, data_default FROM all_tab_columns WHERE owner = {0} AND table_name = {1}"
_COLUMNS = "SELECT column_name, data_scale FROM all_tab_columns WHERE owner = {0} AND table_name = {1}"
_PLACE = """
    SELECT object_id, data_object_id FROM all_objects
    WHERE owner = {0} AND object_name = {1} AND object_type IN ('TABLE', 'VIEW')
"""
_VERSION = "SELECT object_id, last_ddl_time FROM all_objects WHERE owner = {0} AND object_name = {1} ORDER BY 1"


def _lock_id(name: str) -> int:
    """A number for a lock's name. DBMS_LOCK.ALLOCATE_UNIQUE would give one too, but it commits."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) % _LOCK_IDS


class OracleBackend(Backend):
    url = "oracle+oracledb://"
    defers_constraints = True

    def prepare(self) -> None:
        self.connection.ask(_SETTINGS)

    @staticmethod
    def diagnose(error: Exception) -> DatabaseError | None:
        message = str(error).partition("\n")[0]
        if _BUSY.match(message):
            return BusyError("it is locked by another program")
        if message.startswith("ORA-00001"):
            return ClashError(message)
        return DataError(message) if _BAD_ROW.match(message) else None

    def _dbms_lock(self, call: str) -> int:
        with self.connection.raw.cursor() as cursor:
            result = cursor.var(int)
            try:
                cursor.execute(f"BEGIN :result := DBMS_LOCK.{call}; END;", {"result": result})
            except self.connection.driver.Error as error:
                if not _NO_DBMS_LOCK.search(str(error)):
                    raise
                grant = f"GRANT EXECUTE ON SYS.DBMS_LOCK TO {self.connection.settings.url.user}"
                raise DefinitionError(f"imports take turns through DBMS_LOCK; have the DBA run: {grant}") from None
            return int(result.getvalue())

    def try_lock(self, name: str) -> bool:
        result = self._dbms_lock(f"REQUEST({_lock_id(name)}, {_EXCLUSIVE}, 0, FALSE)")
        if result not in (0, 1, 4):  # granted, held by another session, and held by this one already
            raise DatabaseError(f"DBMS_LOCK.REQUEST failed with the result {result}")
        return result != 1

    def unlock(self, name: str) -> None:
        self._dbms_lock(f"RELEASE({_lock_id(name)})")

    @property
    def default_schema(self) -> str:
        return str(self.core.dialect.denormalize_name(super().default_schema))

    def _about(self, query: str, schema: str, name: str) -> list[Any]:
        return self.fetch(query.format(*map(self.dialect.text, (schema, name))))

    def find(self, schema: str, name: str) -> tuple[str, str] | None:
        spellings = dict.fromkeys([(schema.upper(), name.upper()), (schema.upper(), name), (schema, name)])
        found = (rows[0] for query in (_TABLE, _SYNONYM) for each in spellings if (rows := self._about(query, *each)))
        return next(found, None)

    def facts(self, schema: str, name: str) -> Facts:
        is_view, has_triggers = (bool(self._about(query, schema, name)) for query in (_VIEW, _TRIGGERS))
        details = {column: Detail(scale=int(scale or 0)) for column, scale in self._about(_COLUMNS, schema, name)}
        return Facts(is_view, has_triggers, details)

    def _constraints(self, schema: str) -> str | None:
        """A view that has all of a schema's foreign keys. ALL_CONSTRAINTS has only those of tables that we may use."""
        if self.fetch("SELECT 1 FROM all_views WHERE owner = 'SYS' AND view_name = 'DBA_CONSTRAINTS'"):
            return "sys.dba_constraints"
        return "all_constraints" if self.values("USER")[0] == schema else None

    def grant_to_see_all(self, schema: str) -> str | None:
        return None if self._constraints(schema) else "GRANT SELECT ON SYS.DBA_CONSTRAINTS"

    def referrers(self, schema: str, name: str) -> Sequence[tuple[str, str]]:
        return self._about(_REFERRERS.replace("all_constraints", self._constraints(schema) or ""), schema, name)

    def version(self, schema: str, name: str) -> Hashable:
        return (*self._about(_VERSION, schema, name), *self._about(_TRIGGERS, schema, name))

    def place(self, schema: str, name: str) -> str:
        return " ".join(str(value) for row in self._about(_PLACE, schema, name) for value in row)

    def refine(self, column: Column, reflected: sa.types.TypeEngine[Any], detail: Detail) -> Column:
        column = replace(column, keeps_empty=False)
        if isinstance(reflected, oracle.NUMBER) and reflected.precision:
            size, scale = reflected.precision, reflected.scale or 0
            if scale == 0 and size <= _MOST_INTEGER_DIGITS:
                return replace(column, kind="integer", type="integer", size=64, scale=None, takes_flags=size == 1)
            return replace(column, kind="decimal", type=f"decimal({scale})", size=size, scale=scale)
        if isinstance(reflected, oracle.BINARY_FLOAT):
            return replace(column, type="float4", opaque=True)
        if isinstance(reflected, oracle.NUMBER | sa.Float) and not isinstance(reflected, oracle.BINARY_DOUBLE):
            return replace(column, kind="decimal", type="number", size=None, opaque=True)  # It stores 3.10 as 3.1.
        if isinstance(reflected, oracle.RAW):
            return replace(column, kind="bytes", type="bytes")
        return replace(column, type="long text", size=None) if isinstance(reflected, sa.Text) else column

    def printed(self, expr: Expression) -> str:
        return f"SYS_EXTRACT_UTC({expr.sql})" if expr.type == "instant" else expr.sql

    def typed(self, column: Column, text: Element) -> Element:
        def read(function: str, pattern: str, value: Element = text) -> Element:
            return sa.Function(function, value, sa.literal_column(f"'{pattern}'"))

        if column.kind == "instant":
            bare = sa.func.replace(text, sa.literal_column("'+00:00'"))
            return read("FROM_TZ", "+00:00", read("TO_TIMESTAMP", "YYYY-MM-DD HH24:MI:SS.FF", bare))
        if column.kind == "timestamp" and column.cast == "DATE":
            return read("TO_DATE", "YYYY-MM-DD HH24:MI:SS")
        if column.kind == "timestamp":
            return read("TO_TIMESTAMP", "YYYY-MM-DD HH24:MI:SS.FF")
        if column.type == "float8":
            return sa.func.to_binary_double(text)
        # Only two CHARs are compared without their padding.
        return sa.cast(text, TypeName(column.cast)) if column.kind == "char" else text

    def binary(self, value: bytes) -> str:
        return f"HEXTORAW('{value.hex()}')"

    def among(self, exprs: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        lists = [rows[start : start + _MOST_IN] for start in range(0, len(rows), _MOST_IN)]
        return "(" + " OR ".join(Backend.among(self, exprs, some) for some in lists) + ")"

    def left_behind(self, table: Table) -> Sequence[str]:
        defaults = self._about(_DEFAULTS, table.schema, table.name)  # An identity column has such a default too.
        return [name for name, default in defaults if "nextval" in (default or "").lower()]

    def one_row(self, statement: Statement, condition: str) -> Statement:
        return statement.where(sa.literal_column(f"{condition} AND ROWNUM = 1"))
