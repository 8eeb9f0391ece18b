"""One run's transaction on a PostgreSQL target: its savepoints, its locks and its commit."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Hashable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.contract import Reader
from importer.databases.integers import NO_NUMBERS
from importer.databases.postgresql import arrays, catalog, commits, copying, linear, marker, rights, sequences
from importer.databases.postgresql.hashing import row_hash
from importer.databases.postgresql.link import Link, RefusedRowError
from importer.databases.postgresql.reader import PostgresReader
from importer.databases.postgresql.refusals import Refusals
from importer.databases.postgresql.scanner import PostgresScanner, printed
from importer.databases.postgresql.writer import RowWriter, as_texts
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection
from importer.databases.transaction import (
    Beside,
    Computed,
    ConflictError,
    Returning,
    Storage,
    TargetTransaction,
    Watched,
    WriteMarker,
)
from importer.errors import BusyError, DataError, UnavailableError

_UNDONE = (DataError, ConflictError, BusyError)
"""The failures after which the transaction goes on."""


class PostgresTransaction(PostgresReader, TargetTransaction):
    reads_beside = True

    def __init__(self, link: Link, beside: Callable[[TargetTransaction], Beside]) -> None:
        super().__init__(link)
        self._beside = beside
        self._reading = asyncio.Lock()
        self._has_written = False
        self._kept = marker.Writes()
        self._numbered: dict[Table, set[str]] = {}
        """The written columns that may have a sequence."""
        self._refusals = Refusals(link)
        self._writer = RowWriter(link, self._refusals)

    async def begin(self) -> Self:
        """Call this once the import's lock is held, which has to outlast the savepoint."""
        await self._writer.begin()
        await self.link.run("SAVEPOINT reading")
        return self

    @asynccontextmanager
    async def reading(self, *selections: Selection) -> AsyncIterator[None]:
        async with self._reading:
            try:
                async with linear.reading(self.link, selections):
                    yield
            except DataError:
                await self._release_locks()
                raise
            await self._release_locks()

    async def _release_locks(self) -> None:
        if not self._has_written:
            await self.link.run("ROLLBACK TO reading")

    def beside(self) -> Beside:
        return self._beside(self)

    def scanner(self) -> PostgresScanner:
        return PostgresScanner(self.link, is_source=False)

    async def versions(self, selections: Sequence[Selection]) -> Sequence[Hashable]:
        sums = ", ".join(
            f"({each.sql([f'sum({row_hash(Selection((), each.columns, (), each.tables))})'])})" for each in selections
        )
        return tuple((await self.link.fetch(f"SELECT {sums}"))[0])

    async def as_compared(self, rows: Selection, expr: Expression) -> Column:
        if expr.type not in ("text", "varchar", "bpchar", "citext"):
            return Column("", "text")
        return Column("", "text", ignores_case=await catalog.ignored(self.link, rows.where("false").sql([expr.sql])))

    async def table(self, name: str) -> Table:
        return await catalog.describe(self.link, name)

    async def referrers(self, table: Table) -> Sequence[str]:
        return await catalog.referrers(self.link, table)

    async def behind(self, table: Table) -> Sequence[str]:
        return await catalog.behind(self.link, table)

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        return await catalog.schema_version(self.link, names)

    async def write_marker(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        self._writer.is_marked = True
        return await marker.take(self.link, watched, earlier, self._kept)

    async def storage(self, tables: Sequence[Table]) -> Mapping[str, Storage]:
        return await marker.storage(self.link, tables)

    def matching(self, exprs: Sequence[Expression], columns: Sequence[Column], rows: pl.DataFrame) -> str:
        return arrays.matching(exprs, columns, rows)

    @asynccontextmanager
    async def _savepoint(self, begin: str = "", end: str = "") -> AsyncIterator[None]:
        await self.link.run(f"SAVEPOINT attempt; {begin}")
        try:
            yield
            await self.link.run(f"{end} RELEASE attempt")
        except _UNDONE:
            await self.link.run("ROLLBACK TO attempt; RELEASE attempt")
            raise

    async def normalise(self, column: Column, values: Sequence[str]) -> Sequence[str]:
        given, [value] = arrays.table([column], pl.DataFrame({"value": values}))
        return [row[0] for row in await self.link.fetch(f"SELECT {value}::text FROM {given} ORDER BY place")]

    @asynccontextmanager
    async def attempt(self, *, rechecked: bool = False) -> AsyncIterator[None]:
        if not self._has_written:
            await self.link.run("RELEASE reading")
        had_written, self._has_written = self._has_written, True
        attempted = self._writer.begin_attempt(rechecked=rechecked)
        try:
            async with self._savepoint("SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL IMMEDIATE;"):
                yield
        except _UNDONE:
            if not had_written:
                self._has_written = False
                await self.link.run("SAVEPOINT reading")
            raise
        self._kept.include(attempted)

    async def lock(self, table: Table, selection: Selection) -> Batch:
        sql = selection.sql([f"{printed(expr)}::text" for expr in selection.columns])
        async with linear.reading(self.link, [selection]):
            rows = await self.link.fetch(f"{sql} FOR NO KEY UPDATE SKIP LOCKED" if table.lockable else sql)
        if table.lockable and table.alters:
            # A row security policy hides rows from the lock too. They are not busy, and their writes have no effect.
            with suppress(BusyError):
                async with self._savepoint():
                    await self.link.fetch(f"{selection.sql(['1'])} FOR NO KEY UPDATE NOWAIT")
                rows = await self.link.fetch(sql)
        return Batch(NO_NUMBERS, NO_NUMBERS, as_texts(list(zip(*rows)) or [()] * len(selection.columns)))

    async def hold_for_delete(self, table: Table, selection: Selection) -> None:
        if table.lockable:
            async with linear.reading(self.link, [selection]):
                await self.link.fetch(f"SELECT count(*) FROM ({selection.sql(['1'])} FOR UPDATE) held")

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed = ()
    ) -> Batch:
        self._note_numbered(table, columns)
        return await self._writer.insert(table, columns, rows, returning, computed)

    async def update(
        self,
        table: Table,
        identity: Sequence[Column],
        columns: Sequence[Column],
        rows: pl.DataFrame,
        returning: Returning,
        computed: Computed = (),
    ) -> pl.Series:
        self._note_numbered(table, columns)
        return await self._writer.update(table, identity, columns, rows, returning, computed)

    async def delete(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        await self._writer.delete(table, identity, rows)

    async def culprits(
        self, error: Exception, table: Table, columns: Sequence[Column], rows: pl.DataFrame
    ) -> list[int]:
        if not (query := await self._refusals.query(error, table, columns, rows)):
            return []
        async with self._savepoint():
            return [row[0] for row in await self.link.fetch(query)]

    def refusals(self, error: Exception) -> Mapping[int, Exception]:
        return error.refusals if isinstance(error, RefusedRowError) else {}

    async def reason(self, error: Exception, table: Table) -> str:
        return await self._refusals.reason(error, table)

    def can_pipe(self, columns: Sequence[Column], source: Reader, rows: Selection) -> bool:
        return isinstance(source, PostgresReader) and all(map(copying.pipes, rows.columns, columns))

    async def pipe(self, table: Table, columns: Sequence[Column], source: Reader, rows: Selection) -> int:
        assert isinstance(source, PostgresReader)
        self._note_numbered(table, columns)
        return await copying.pipe(source.link, rows, self.link, table, columns)

    def _note_numbered(self, table: Table, columns: Sequence[Column]) -> None:
        if names := sequences.may_have_one(table, columns):
            self._numbered.setdefault(table, set()).update(names)

    async def index_starts(self, table: Table) -> Collection[str] | None:
        return await catalog.index_starts(self.link, table) if table.versioned else None

    async def sequence_faults(self, table: Table, columns: Sequence[Column]) -> list[str]:
        return await sequences.forbidden(self.link, table, sequences.may_have_one(table, columns))

    async def missing_grants(self, table: Table, statements: Sequence[str], inserted: Sequence[Column]) -> list[str]:
        return await rights.missing(self.link, table, statements, inserted)

    async def transaction_id(self) -> str:
        [(own, reset)] = await self.link.fetch(f"SELECT {commits.TICKET}")
        self._kept.transactions.add(own % (1 << 32))
        return f"{own} {reset}"

    async def has_committed(self, transaction_id: str) -> bool | None:
        async def fetch(sql: str) -> Sequence[Sequence[Any]]:
            async with self.reading():
                return await self.link.fetch(sql)

        number, _, reset = transaction_id.partition(" ")
        if (fate := await commits.fate(fetch, commits.Ticket(int(number), reset))) == "open":
            raise BusyError(f"{self.link.name} has not yet finished an earlier run's commit")
        return None if fate == "unknown" else fate == "committed"

    async def commit(self) -> None:
        try:
            for table, names in self._numbered.items():
                await sequences.advance(self.link, table, names)
            await self.link.run("COMMIT")
        except UnavailableError:
            self.link.connection.terminate()
            raise
