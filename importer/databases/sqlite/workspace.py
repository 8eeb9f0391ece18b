"""Writes to SQLite. The write transaction opens at the first write, so that other programs wait as little as can be."""

from collections import Counter
from collections.abc import AsyncIterator, Hashable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import orjson

from importer.databases.contract import Row
from importer.databases.sqlite import catalog
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link
from importer.databases.sqlite.reader import SqliteReader
from importer.databases.target import Column, Table, Watched, Witness, Workspace
from importer.errors import DatabaseError, DataError

_MOST_ARGUMENTS = 32_000


@dataclass
class DataVersion(Witness):
    """SQLite counts, for each connection, the commits that other connections make."""

    link: Link
    version: int
    changes: int
    """The rows that the connection has changed. It may have served another run, or fired a trigger."""

    def vouches_since(self, earlier: Witness) -> bool:
        return self == earlier


def _names(columns: Sequence[Column], form: str = "{}", between: str = ", ") -> str:
    return between.join(form.format(DIALECT.name(column.name)) for column in columns)


class SqliteWorkspace(SqliteReader, Workspace):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._witness: DataVersion | None = None
        self._deferring: list[str] = []
        self._dangling: Counter[Row] = Counter()

    async def table(self, name: str) -> Table:
        return await catalog.describe(self.link, name)

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        return tuple(await self.link.fetch("SELECT sql FROM sqlite_master"))

    async def witness(self, watched: Sequence[Watched], earlier: Witness | None) -> Witness | None:
        [(version,)] = await self.link.fetch("PRAGMA data_version")
        self._witness = DataVersion(self.link, version, self.link.connection.total_changes)
        return self._witness

    def matching(self, alias: str, columns: Sequence[Column], keys: Sequence[Row]) -> str:
        names = ", ".join(f"{alias}.{DIALECT.name(column.name)}" for column in columns)
        if any(column.kind in ("bytes", "float") for column in columns) and keys:  # which JSON does not carry exactly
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

    async def _many(self, statement: str, rows: Iterable[Row]) -> int:
        async with self.link.call() as connection:
            return self._wrote((await connection.executemany(statement, rows)).rowcount)

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: Sequence[Row], returning: Sequence[Column], owned: str
    ) -> Sequence[Row]:
        # OR ABORT overrides a table's own ON CONFLICT REPLACE, which would delete another row without a word.
        head = f"INSERT OR ABORT INTO {table.sql} ({_names(columns)}) VALUES "
        marks = f"({', '.join('?' * len(columns))})"
        if not returning and not owned:
            await self._many(head + marks, rows)
            return []
        # The order of RETURNING's rows is not promised, so each is matched to its input by the values given.
        wanted = ", ".join([_names([*columns, *returning]), f"({owned or 1}\n)"])
        results: dict[Row, list[Row]] = {}
        step = 1 if table.alters else _MOST_ARGUMENTS // len(columns)
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            statement = f"{head}{', '.join([marks] * len(some))} RETURNING {wanted}"
            returned = await self.link.fetch(statement, *chain.from_iterable(some))
            if self._wrote(len(returned)) != len(some):
                raise DataError(f"a trigger on {table.sql} discarded the row")
            for result in returned:
                given = some[0] if step == 1 else result[: len(columns)]
                results.setdefault(given, []).append(result[len(columns) :])
        try:
            return [results[row].pop(0) for row in rows]
        except (KeyError, IndexError):
            raise DataError(f"{table.sql} stored other values than it was given") from None

    async def update(
        self, table: Table, identity: Sequence[Column], columns: Sequence[Column], rows: Sequence[Row]
    ) -> None:
        changes = ", ".join(f"{DIALECT.name(c.name)} = ?{n}" for n, c in enumerate(columns, len(identity) + 1))
        same = " AND ".join(f"{DIALECT.name(column.name)} = ?{n}" for n, column in enumerate(identity, 1))
        await self._many(f"UPDATE OR ABORT {table.sql} SET {changes} WHERE {same}", rows)

    async def delete(self, table: Table, identity: Sequence[Column], rows: Sequence[Row]) -> None:
        await self._many(f"DELETE FROM {table.sql} WHERE {_names(identity, '{} = ?', ' AND ')}", rows)

    async def load(self, table: Table, columns: Sequence[Column], batches: AsyncIterator[list[Sequence[Any]]]) -> int:
        count = 0
        async for batch in batches:
            await self.insert(table, columns, list(zip(*batch)), (), "")
            count += len(batch[0])
        return count

    async def commit(self) -> None:
        if self.link.connection.in_transaction:
            await self.link.fetch("COMMIT")


def _literal(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return DIALECT.text(value) if isinstance(value, str) else repr(value)
