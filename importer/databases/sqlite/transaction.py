"""Writes to SQLite. The write transaction opens at the first write, so that other programs wait as little as can be."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, cast

import orjson

from importer.databases.contract import Row
from importer.databases.sqlite import catalog
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link
from importer.databases.sqlite.reader import SqliteReader
from importer.databases.target import Column, Table, TargetTransaction, Watched, WriteMarker
from importer.errors import DatabaseError, DataError

_MOST_ARGUMENTS = 8_000


@dataclass
class DataVersion(WriteMarker):
    """SQLite counts, for each connection, the commits that other connections make."""

    link: Link
    version: int
    changes: int
    """The rows that the connection has changed. It may have served another run, or fired a trigger."""
    vouches: bool = field(default=False, compare=False)


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(DIALECT.name(column.name) for column in columns)


class SqliteTransaction(SqliteReader, TargetTransaction):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._witness: DataVersion | None = None
        self._deferring: list[str] = []
        self._dangling: Counter[Row] = Counter()

    async def table(self, name: str) -> Table:
        return await catalog.describe(self.link, name)

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        return tuple(await self.link.fetch("SELECT sql FROM sqlite_master"))

    async def witness(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        [(version,)] = await self.link.fetch("PRAGMA data_version")
        self._witness = DataVersion(self.link, version, self.link.connection.total_changes)
        self._witness.vouches = self._witness == earlier
        return self._witness

    def matching(self, alias: str, columns: Sequence[Column], keys: Sequence[Row]) -> str:
        names = ", ".join(f"{alias}.{DIALECT.name(column.name)}" for column in columns)
        if {bytes, float} & set(map(type, chain.from_iterable(keys))):  # which JSON does not carry exactly
            rows = (", ".join(map(_literal, key)) for key in keys)
            return f"({names}) IN (VALUES ({'), ('.join(rows)}))"
        parts = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(len(columns)))
        return f"({names}) IN (SELECT {parts} FROM json_each({DIALECT.text(orjson.dumps(list(keys)).decode())}))"

    async def _broken_references(self) -> Counter[Row]:
        found: Counter[Row] = Counter()
        for table in self._deferring:
            found.update(await self.link.fetch("SELECT * FROM pragma_foreign_key_check(?)", table))
        return found

    @asynccontextmanager
    async def attempt(self) -> AsyncIterator[None]:
        if not self.link.connection.in_transaction:
            await self.link.fetch("BEGIN IMMEDIATE")
            # SQLite checks a deferred key only at the commit, which is too late to tell whose fault it is.
            sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%initially%deferred%'"
            self._deferring = [name for (name,) in await self.link.fetch(sql)]
            self._dangling = await self._broken_references()
        await self.link.fetch("SAVEPOINT attempt")
        try:
            yield
            for table, _, parent, _ in await self._broken_references() - self._dangling:
                raise DataError(f"{self.link.name}: FOREIGN KEY constraint failed, from {table} to {parent}")
        except DataError as error:
            if not self.link.connection.in_transaction:
                raise DatabaseError(f"{error}; it rolled the whole transaction back") from None
            await self.link.fetch("ROLLBACK TO attempt")
            await self.link.fetch("RELEASE attempt")
            raise
        await self.link.fetch("RELEASE attempt")

    def _wrote(self, rows: int) -> int:
        if self._witness:
            self._witness.changes += rows
        return rows

    async def _write(self, statement: str, rows: Sequence[Row], *, singly: bool = False) -> list[Sequence[Row]]:
        """Run a statement on as many rows at a time as it can take in place of `VALUES ()`, and give each result."""
        head, tail = statement.split("VALUES ()", 1)
        marks = f"({', '.join('?' * len(rows[0]))})"
        step = 1 if singly else max(1, _MOST_ARGUMENTS // len(rows[0]))
        results: list[Sequence[Row]] = []
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            sql = f"{head}VALUES {', '.join([marks] * len(some))}{tail}"
            results.append(await self.link.fetch(sql, *chain.from_iterable(some)))
            if self._witness:
                self._witness.changes += (await self.link.fetch("SELECT changes()"))[0][0]
        return results

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: Sequence[Row], returning: Sequence[Column], owned: str
    ) -> Sequence[Row]:
        # OR ABORT overrides a table's own ON CONFLICT REPLACE, which would delete another row without a word.
        statement = f"INSERT OR ABORT INTO {table.sql} ({_names(columns)}) VALUES ()"
        if not returning and not owned:
            await self._write(statement, rows)
            return []
        wanted = f"{_names([*columns, *returning])}, ({owned or 1}\n)"
        returned = list(chain(*await self._write(f"{statement} RETURNING {wanted}", rows, singly=table.alters)))
        if len(returned) != len(rows):
            raise DataError(f"a trigger on {table.sql} discarded the row")
        # The order of RETURNING's rows is not promised, so each is matched to its input by the values given.
        results: dict[Row, deque[Row]] = defaultdict(deque)
        for row, result in zip(rows, returned):
            results[row if table.alters else result[: len(columns)]].append(result[len(columns) :])
        return [results[row].popleft() for row in rows]

    async def update(
        self, table: Table, identity: Sequence[Column], columns: Sequence[Column], rows: Sequence[Row]
    ) -> None:
        changes = ", ".join(
            f"{DIALECT.name(c.name)} = given.column{n}" for n, c in enumerate(columns, len(identity) + 1)
        )
        same = " AND ".join(f"t.{DIALECT.name(column.name)} = given.column{n}" for n, column in enumerate(identity, 1))
        await self._write(f"UPDATE OR ABORT {table.sql} AS t SET {changes} FROM (VALUES ()) given WHERE {same}", rows)

    async def delete(self, table: Table, identity: Sequence[Column], rows: Sequence[Row]) -> None:
        await self._write(f"DELETE FROM {table.sql} WHERE ({_names(identity)}) IN (SELECT * FROM (VALUES ()))", rows)

    async def load(self, table: Table, columns: Sequence[Column], batches: AsyncIterator[list[Sequence[Any]]]) -> int:
        count, batch = 0, await anext(batches, None)
        while batch:
            count += len(batch[0])
            # The next batch is read and converted while SQLite writes this one.
            outcomes = await asyncio.gather(
                self.insert(table, columns, list(zip(*batch)), (), ""), anext(batches, None), return_exceptions=True
            )
            for outcome in outcomes:
                if isinstance(outcome, BaseException):
                    raise outcome
            batch = cast("list[Sequence[Any]] | None", outcomes[1])
        return count

    async def commit(self) -> None:
        if self.link.connection.in_transaction:
            await self.link.fetch("COMMIT")


def _literal(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return DIALECT.text(value) if isinstance(value, str) else repr(value)
