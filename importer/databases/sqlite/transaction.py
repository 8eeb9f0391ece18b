"""Writes to SQLite. The write transaction opens at the first write, so that other programs wait as little as can be."""

import hashlib
from collections import Counter, defaultdict, deque
from collections.abc import AsyncIterator, Collection, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import chain
from operator import itemgetter
from typing import Any, Self

import numpy as np
import orjson
import polars as pl

from importer.databases import stored
from importer.databases.catalog import Column, Table
from importer.databases.contract import Row
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection
from importer.databases.sqlite import catalog
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link
from importer.databases.sqlite.reader import SqliteReader
from importer.databases.transaction import (
    Computed,
    ConflictError,
    Returning,
    Storage,
    TargetTransaction,
    Watched,
    WriteMarker,
)
from importer.errors import DatabaseError, DataError

_MOST_ARGUMENTS = 8_000


@dataclass
class DataVersion(WriteMarker):
    """SQLite counts, for each connection, the commits that other connections make."""

    link: Link
    version: int
    changes: int
    """The rows that the connection has changed. It may have served another run, or fired a trigger."""
    unchanged: Sequence[bool] = field(default=(), compare=False)


def _exprs(columns: Sequence[Column]) -> tuple[Expression, ...]:
    return tuple(Expression(DIALECT.name(column.name)) for column in columns)


def _listed(exprs: Sequence[Expression]) -> str:
    return ", ".join(expr.sql for expr in exprs)


def _values(column: Column, forms: pl.Series) -> list[Any]:
    if not forms.str.starts_with(stored.TAG).any():
        if stored.usual_types(column) == (str,):
            return forms.to_list()
        if column.kind == "integer":
            return forms.cast(pl.Int64).to_list()
    known = {form: stored.value_of(column, form) for form in forms.unique()}
    return list(map(known.__getitem__, forms.to_list()))


def _rows(columns: Sequence[Column], rows: pl.DataFrame) -> list[Row]:
    return list(zip(*map(_values, columns, rows.get_columns())))


class SqliteTransaction(SqliteReader, TargetTransaction):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._marker: DataVersion | None = None
        self._began_at = 0
        self._others_wrote = self._rechecked = False
        self._deferring: list[str] = []
        self._dangling: Counter[Row] = Counter()

    async def begin(self) -> Self:
        self._began_at = await self._data_version()
        return self

    async def _data_version(self) -> int:
        return int((await self.link.fetch("PRAGMA data_version"))[0][0])

    async def table(self, name: str) -> Table:
        return await catalog.describe(self.link, name)

    async def referrers(self, table: Table) -> Sequence[str]:
        return await catalog.referrers(self.link, table)

    async def behind(self, table: Table) -> Sequence[str]:
        return await catalog.behind(self.link, table) if table.is_view else ()

    async def index_starts(self, table: Table) -> Collection[str] | None:
        return await catalog.index_starts(self.link, table) if table.address else None

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        return tuple(await self.link.fetch("SELECT sql FROM sqlite_master"))

    async def write_marker(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        self._marker = DataVersion(self.link, await self._data_version(), self.link.connection.total_changes)
        self._marker.unchanged = [self._marker == earlier] * len(watched)
        return self._marker

    async def as_compared(self, rows: Selection, expr: Expression) -> Column:
        is_caseless = await catalog.ignores_case(self.link, rows.where("0").sql([expr.sql]))
        return Column("", "text", ignores_case="ascii" if is_caseless else None)

    async def storage(self, tables: Sequence[Table]) -> Mapping[str, Storage]:
        """SQLite's own restore keeps the inode. It shows as a new `schema_version` with an unchanged schema."""
        [(changes,)] = await self.link.fetch("PRAGMA schema_version")
        schema = hashlib.sha256(repr(await self.schema_version(())).encode()).hexdigest()
        return {"": Storage(str(self.link.inode), changes), schema: Storage(str(changes))}

    def matching(self, exprs: Sequence[Expression], columns: Sequence[Column], rows: pl.DataFrame) -> str:
        keys = _rows(columns, rows)
        if {bytes, float} & set(map(type, chain.from_iterable(keys))):  # which JSON does not carry exactly
            literals = (", ".join(map(_literal, key)) for key in keys)
            return f"({_listed(exprs)}) IN (VALUES ({'), ('.join(literals)}))"
        parts = ", ".join(f"json_extract(value, '$[{n}]')" for n in range(len(columns)))
        return f"({_listed(exprs)}) IN (SELECT {parts} FROM json_each({DIALECT.text(orjson.dumps(keys).decode())}))"

    async def _broken_references(self) -> Counter[Row]:
        found: Counter[Row] = Counter()
        for table in self._deferring:
            found.update(await self.link.fetch("SELECT * FROM pragma_foreign_key_check(?)", table))
        return found

    @asynccontextmanager
    async def attempt(self, *, rechecked: bool = False) -> AsyncIterator[None]:
        if not self.link.connection.in_transaction:
            await self.link.fetch("BEGIN IMMEDIATE")
            self._others_wrote = await self._data_version() != self._began_at
            # SQLite checks a deferred key only at the commit, which is too late to tell whose fault it is.
            sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%initially%deferred%'"
            self._deferring = [name for (name,) in await self.link.fetch(sql)]
            self._dangling = await self._broken_references()
        self._rechecked = rechecked
        await self.link.fetch("SAVEPOINT attempt")
        try:
            yield
            for table, _, parent, _ in await self._broken_references() - self._dangling:
                raise DataError(f"{self.link.name}: FOREIGN KEY constraint failed, from {table} to {parent}")
        except (DataError, ConflictError) as error:
            if not self.link.connection.in_transaction:
                raise DatabaseError(f"{error}; it rolled the whole transaction back") from None
            await self.link.fetch("ROLLBACK TO attempt")
            await self.link.fetch("RELEASE attempt")
            raise
        await self.link.fetch("RELEASE attempt")

    async def lock(self, table: Table, selection: Selection) -> Batch:
        # The attempt holds the whole database.
        scanner = self.scanner()
        return scanner.batch(selection, await self.fetch(selection.sql([_listed(scanner.exprs(selection))])))

    def _require_unchanged(self, table: Table) -> None:
        if self._others_wrote and not self._rechecked:
            raise ConflictError(f"another program has written to {self.link.name} since {table.sql} was read")

    async def _write(
        self, statement: str, rows: Sequence[Row], *, singly: bool = False, more: Sequence[str] = ()
    ) -> list[Row]:
        """Run a statement on as many rows at a time as it can take in place of `VALUES ()`, and give the results.

        Each row's values are followed by the `more` expressions.
        """
        head, tail = statement.split("VALUES ()", 1)
        marks = f"({', '.join([*'?' * len(rows[0]), *more])})"
        step = 1 if singly else max(1, _MOST_ARGUMENTS // len(rows[0]))
        results: list[Row] = []
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            sql = f"{head}VALUES {', '.join([marks] * len(some))}{tail}"
            results += await self.link.fetch(sql, *chain.from_iterable(some))
            if self._marker:
                self._marker.changes += (await self.link.fetch("SELECT changes()"))[0][0]
        return results

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed = ()
    ) -> Batch:
        # OR ABORT overrides a table's own ON CONFLICT REPLACE, which would delete another row without a word.
        names = _listed(_exprs([*columns, *(column for column, _ in computed)]))
        statement = f"INSERT OR ABORT INTO {table.sql} ({names}) VALUES ()"
        given, more = _rows(columns, rows), [sql for _, sql in computed]
        zeros = np.zeros(len(rows), np.int64)
        if not any(returning):
            await self._write(statement, given, more=more)
            return Batch(zeros, zeros, [])
        required = (Expression(f"({returning.required}\n) IS TRUE"),) if returning.required else ()
        wanted = Selection(_exprs(returning.key), _exprs(returning.hashed), _exprs(returning.columns) + required, "")
        scanner = self.scanner()
        numbered = await self._numbered(table, [*columns, *dict(computed)])
        if numbered and returning == Returning(columns=numbered):
            await self._write(statement, given, more=more)
            [(last,)] = await self.link.fetch("SELECT last_insert_rowid()")
            ids = pl.Series(np.arange(last + 1 - len(rows), last + 1)).cast(pl.String)
            return Batch(zeros, zeros, [ids])
        # The order of RETURNING's rows is not promised, so each is matched to its input by its number or its values.
        marks = _exprs(numbered or columns)
        statement += f" RETURNING {_listed([*marks, *scanner.exprs(wanted)])}"
        returned = await self._write(statement, given, singly=table.alters, more=more)
        if len(returned) != len(given):
            raise DataError(f"a trigger on {table.sql} discarded the row")
        if numbered:
            returned.sort(key=itemgetter(0))
        elif not table.alters:
            results: dict[Row, deque[Row]] = defaultdict(deque)
            for result in returned:
                results[result[: len(marks)]].append(result)
            returned = [results[row].popleft() for row in given]
        return scanner.batch(wanted, list(map(itemgetter(slice(len(marks), None)), returned)))

    async def _numbered(self, table: Table, written: Sequence[Column]) -> list[Column]:
        """The column in which SQLite gives each new row the number after the last, if there is one.

        That is a primary key that needs no index. Once its numbers have run out, they are drawn at random.
        """
        key = [column for column in table.columns if (column.name,) == table.primary_key and column not in written]
        if not key or table.alters:
            return []
        highest = f"SELECT max({_listed(_exprs(key))}) FROM {table.sql}"
        unindexed = "NOT EXISTS (SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk')"
        [(is_rising,)] = await self.link.fetch(f"SELECT {unindexed} AND ifnull(({highest}), 0) < {2**62}", table.name)
        return key if is_rising else []

    async def update(
        self,
        table: Table,
        identity: Sequence[Column],
        columns: Sequence[Column],
        rows: pl.DataFrame,
        returning: Returning,
        computed: Computed = (),
    ) -> pl.Series:
        self._require_unchanged(table)
        given, width = _rows([*identity, *columns], rows), len(identity)
        changes = ", ".join(f"{expr.sql} = given.column{n}" for n, expr in enumerate(_exprs(columns), width + 1))
        changes += "".join(f", {DIALECT.name(column.name)} = {sql}" for column, sql in computed)
        same = " AND ".join(f"t.{expr.sql} = given.column{n}" for n, expr in enumerate(_exprs(identity), 1))
        statement = f"UPDATE OR ABORT {table.sql} AS t SET {changes} FROM (VALUES ()) given WHERE {same}"
        if not ((hashed := returning.hashed) or table.alters):
            await self._write(statement, given)
            return pl.zeros(len(rows), pl.Int64, eager=True)
        returned = await self._write(f"{statement} RETURNING {_listed(_exprs([*identity, *hashed]))}", given)
        hashes = self.scanner().batch(Selection((), _exprs(hashed), (), ""), [row[width:] for row in returned]).hashes
        # A row whose identity was itself changed gets no hash, and so is compared again.
        by_identity = dict(zip((row[:width] for row in returned), hashes.tolist()))
        return pl.Series([by_identity.get(row[:width]) for row in given], dtype=pl.Int64)

    async def delete(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        self._require_unchanged(table)
        statement = f"DELETE FROM {table.sql} WHERE ({_listed(_exprs(identity))}) IN (SELECT * FROM (VALUES ()))"
        await self._write(statement, _rows(identity, rows))

    async def commit(self) -> None:
        if self.link.connection.in_transaction:
            await self.link.fetch("COMMIT")


def _literal(value: object) -> str:
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return DIALECT.text(value) if isinstance(value, str) else "NULL" if value is None else repr(value)
