"""Says why PostgreSQL refused a statement, and for which of its rows."""

from collections.abc import Sequence

import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.postgresql import arrays
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link, RefusedRowError

_CONSTRAINT = """
    SELECT pg_get_expr(conbin, conrelid), confrelid::regclass::text,
           ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = conrelid AND attnum = n ORDER BY place),
           ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = n ORDER BY place)
    FROM pg_constraint WHERE conrelid = $1::text::regclass AND conname = $2 AND contype IN ('c', 'f')
      AND confrelid <> conrelid
"""


class Refusals:
    """For one transaction."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._unexplained: set[Table] = set()
        self._conditions: dict[tuple[str, str], str | None] = {}

    def tries_each_row(self, table: Table) -> bool:
        """Whether a table has refused rows that no query could pick out, so that it needs `trials`."""
        return table in self._unexplained

    async def query(self, error: Exception, table: Table, columns: Sequence[Column], rows: pl.DataFrame) -> str | None:
        """A query for the positions of the rows that break the check or the foreign key which an error names."""
        name = error.constraint if isinstance(error, RefusedRowError) and not table.alters else None
        found = await self._link.fetch(_CONSTRAINT, table.sql, name) if name else []
        if not found or not set(found[0][2]) <= {column.name for column in columns}:
            self._unexplained.add(table)
            return None
        check, parent, ours, theirs = found[0]
        if not check:
            ours, theirs = [f"t.{DIALECT.name(n)}" for n in ours], [f"p.{DIALECT.name(n)}" for n in theirs]
            same = f"({', '.join(ours)}) = ({', '.join(theirs)})"
            check = f"NOT ROW({', '.join(ours)}) IS NOT NULL OR EXISTS (SELECT FROM {parent} p WHERE {same})"
        given, values = arrays.table(columns, rows)
        named = ", ".join(f"{value} AS {DIALECT.name(c.name)}" for c, value in dict(zip(columns, values)).items())
        return (
            f"SELECT differ_place FROM (SELECT {named}, place - 1 AS differ_place FROM {given}) t WHERE NOT ({check})"
        )

    async def reason(self, error: Exception, table: Table) -> str:
        """The error's text, with the condition of a check that it only names."""
        if not isinstance(error, RefusedRowError) or not error.constraint:
            return str(error)
        if (named := (table.sql, error.constraint)) not in self._conditions:
            self._conditions[named] = next((row[0] for row in await self._link.fetch(_CONSTRAINT, *named)), None)
        return f"{error}: CHECK {condition}" if (condition := self._conditions[named]) else str(error)
