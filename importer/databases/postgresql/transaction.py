"""Writes to PostgreSQL, a set of rows at a time."""

from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from importer.databases.contract import Reader, Row
from importer.databases.postgresql import catalog, copying, marker
from importer.databases.postgresql.dialect import DIALECT, readable
from importer.databases.postgresql.link import Link, RefusedRowError
from importer.databases.postgresql.reader import PostgresReader
from importer.databases.selection import Selection
from importer.databases.target import Column, Table, TargetTransaction, Watched, WriteMarker
from importer.errors import DataError

if TYPE_CHECKING:
    from importer.databases.fingerprints import Fingerprints

_CARRIERS = {"integer": "int8", "boolean": "bool", "bytes": "bytea"}

_CONSTRAINT = """
    SELECT pg_get_expr(conbin, conrelid), confrelid::regclass::text,
           ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = conrelid AND attnum = n ORDER BY place),
           ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = n ORDER BY place)
    FROM pg_constraint WHERE conrelid = $1::text::regclass AND conname = $2 AND contype IN ('c', 'f')
      AND confrelid <> conrelid
"""


def _carrier(column: Column) -> str:
    return _CARRIERS.get(column.kind, "text")


def _given(columns: Sequence[Column]) -> tuple[str, list[str]]:
    """A table made of one array parameter for each column, and an expression for each column's value in it."""
    arrays = ", ".join(f"${n + 1}::{_carrier(column)}[]" for n, column in enumerate(columns))
    names = ", ".join(f"c{n}" for n in range(len(columns)))
    values = [f"given.c{n}::{column.cast}" for n, column in enumerate(columns)]
    return f"unnest({arrays}) WITH ORDINALITY given({names}, place)", values


def _same(identity: Sequence[Column], values: Sequence[str]) -> str:
    return " AND ".join(f"t.{DIALECT.name(column.name)} = {value}" for column, value in zip(identity, values))


class PostgresTransaction(PostgresReader, TargetTransaction):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._witness: marker.RowVersions | None = None
        self._kept = marker.Writes()
        self._attempted = marker.Writes()

    def fingerprints(self) -> "Fingerprints":
        from importer.databases.postgresql.fingerprints import ServerFingerprints

        return ServerFingerprints(self, padded=False)

    async def version(self, sql: str) -> Hashable:
        return tuple((await self.link.fetch(f"SELECT sum(hashtextextended(r::text, 1)) FROM ({sql}) r"))[0])

    async def table(self, name: str) -> Table:
        return await catalog.describe(self.link, name)

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        return await catalog.schema_version(self.link, names)

    async def witness(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        self._witness = await marker.take(self.link, watched, earlier, self._kept)
        return self._witness

    def matching(self, alias: str, columns: Sequence[Column], keys: Sequence[Row]) -> str:
        if not keys:
            return "false"
        names = ", ".join(f"{alias}.{DIALECT.name(column.name)}" for column in columns)
        arrays = [f"{DIALECT.array(values, _carrier(c))}::{c.cast}[]" for c, values in zip(columns, zip(*keys))]
        if len(columns) == 1:
            return f"{names} = ANY({arrays[0]})"
        return f"({names}) IN (SELECT * FROM unnest({', '.join(arrays)}))"

    @asynccontextmanager
    async def _savepoint(self, begin: str = "", end: str = "") -> AsyncIterator[None]:
        await self.link.run(f"SAVEPOINT attempt; {begin}")
        try:
            yield
            await self.link.run(f"{end} RELEASE attempt")
        except DataError:
            await self.link.run("ROLLBACK TO attempt; RELEASE attempt")
            raise

    async def normalise(self, column: Column, values: Sequence[str]) -> Sequence[str]:
        given, [value] = _given([column])
        async with self._savepoint():
            rows = await self.link.fetch(f"SELECT {value}::text FROM {given} ORDER BY place", values)
        return [row[0] for row in rows]

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        self._attempted = marker.Writes()
        async with self._savepoint("SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL IMMEDIATE;"):
            yield
        self._kept.include(self._attempted)

    async def _write(self, table: Table, statement: str, rows: Sequence[Row], *returning: str) -> list[Any]:
        """Run a statement on rows, and note for the witness what it did."""
        deletes = statement.startswith("DELETE")
        writer = f"{'xmax' if deletes else 'xmin'}::text" if table.address else "'0'"
        writer += " || ' ' || (SELECT pg_current_xact_id()::xid::text)"
        results = await self.link.fetch(f"{statement} RETURNING {', '.join([writer, *returning])}", *zip(*rows))
        writes = self._attempted
        writes.versions[table.sql] += 0 if deletes else len(results)
        writes.transactions.update(int(n) for result in results[:1] for n in result[0].split())
        writes.side_effects |= table.alters or table.cascades
        return results

    async def _replace(self, table: Table, statement: str, rows: Sequence[Row], given: str, same: str) -> int:
        """Update or delete rows. Doing so to one that the witness never counted would hide that it was added."""
        counted = "NULL"
        if self._witness and table.address:
            counted = f"(SELECT count(*) FROM {table.sql} t, {given} WHERE {same} AND {self._witness.counted('t')})"
        results = await self._write(table, statement, rows, counted)
        self._attempted.uncounted |= bool(results) and results[0][1] != len(results)
        return len(results)

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: Sequence[Row], returning: Sequence[Column], owned: str
    ) -> Sequence[Row]:
        given, values = _given(columns)
        names = ", ".join(DIALECT.name(column.name) for column in columns)
        wanted = [*(readable(DIALECT.name(column.name), column.type) for column in returning), f"({owned or 'true'}\n)"]
        statement = f"INSERT INTO {table.sql} ({names}) OVERRIDING SYSTEM VALUE SELECT {', '.join(values)} FROM {given}"
        results = await self._write(table, statement, rows, *wanted)
        if len(results) != len(rows):
            raise DataError(f"a trigger on {table.sql} discarded the row")
        self._attempted.added[table.sql] += len(rows)
        return [result[1:] for result in results] if returning or owned else []

    async def update(
        self, table: Table, identity: Sequence[Column], columns: Sequence[Column], rows: Sequence[Row]
    ) -> None:
        given, values = _given([*identity, *columns])
        changes = ", ".join(f"{DIALECT.name(c.name)} = {value}" for c, value in zip(columns, values[len(identity) :]))
        same = _same(identity, values)
        await self._replace(table, f"UPDATE {table.sql} t SET {changes} FROM {given} WHERE {same}", rows, given, same)

    async def delete(self, table: Table, identity: Sequence[Column], rows: Sequence[Row]) -> None:
        given, values = _given(identity)
        same = _same(identity, values)
        deleted = await self._replace(table, f"DELETE FROM {table.sql} t USING {given} WHERE {same}", rows, given, same)
        self._attempted.added[table.sql] -= deleted

    async def culprits(
        self, error: Exception, table: Table, columns: Sequence[Column], rows: Sequence[Row]
    ) -> set[int]:
        name = error.constraint if isinstance(error, RefusedRowError) and not table.alters else None
        found = await self.link.fetch(_CONSTRAINT, table.sql, name) if name else []
        if not found or not set(found[0][2]) <= {column.name for column in columns}:
            return set()
        check, parent, ours, theirs = found[0]
        if not check:
            ours, theirs = [f"t.{DIALECT.name(n)}" for n in ours], [f"p.{DIALECT.name(n)}" for n in theirs]
            same = f"({', '.join(ours)}) = ({', '.join(theirs)})"
            check = f"NOT ROW({', '.join(ours)}) IS NOT NULL OR EXISTS (SELECT FROM {parent} p WHERE {same})"
        given, values = _given(columns)
        named = ", ".join(f"{value} AS {DIALECT.name(c.name)}" for c, value in dict(zip(columns, values)).items())
        sql = f"SELECT differ_place FROM (SELECT {named}, place - 1 AS differ_place FROM {given}) t WHERE NOT ({check})"
        async with self._savepoint():
            return {row[0] for row in await self.link.fetch(sql, *zip(*rows))}

    async def load(self, table: Table, columns: Sequence[Column], batches: AsyncIterator[list[Sequence[Any]]]) -> int:
        return await copying.load(self.link, table, columns, batches)

    async def pipe(self, table: Table, columns: Sequence[Column], source: Reader, rows: Selection) -> int | None:
        if not isinstance(source, PostgresReader):
            return None
        return await copying.pipe(source.link, rows, self.link, table, columns)

    async def commit(self) -> None:
        await self.link.run("COMMIT")
