"""Writes to PostgreSQL, a set of rows at a time."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Hashable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from typing import Any, Self

import numpy as np
import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.columns import NO_NUMBERS, Numbers, Values, sort_order
from importer.databases.contract import Reader
from importer.databases.frames import filled
from importer.databases.postgresql import arrays, catalog, commits, copying, linear, marker, rights, sequences, trials
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.hashing import key_hash, row_hash
from importer.databases.postgresql.link import Link, RefusedRowError
from importer.databases.postgresql.plans import explain
from importer.databases.postgresql.reader import PostgresReader
from importer.databases.postgresql.scanner import PostgresScanner, printed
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

_CONSTRAINT = """
    SELECT pg_get_expr(conbin, conrelid), confrelid::regclass::text,
           ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = conrelid AND attnum = n ORDER BY place),
           ARRAY(SELECT attname::text FROM unnest(confkey) WITH ORDINALITY k(n, place)
                 JOIN pg_attribute ON attrelid = confrelid AND attnum = n ORDER BY place)
    FROM pg_constraint WHERE conrelid = $1::text::regclass AND conname = $2 AND contype IN ('c', 'f')
      AND confrelid <> conrelid
"""
_FEW_VALUES = 10
_FEW_ROWS = 100
_UNDONE = (DataError, ConflictError, BusyError)
"""The failures after which the transaction goes on."""


def _exprs(columns: Sequence[Column], alias: str = "") -> list[Expression]:
    return [Expression(alias + DIALECT.name(column.name), column.type) for column in columns]


def _row_hash(returning: Returning, alias: str = "") -> str:
    return row_hash(Selection(tuple(_exprs(returning.key, alias)), tuple(_exprs(returning.hashed, alias)), (), ""))


def _writer(table: Table, statement: str) -> str:
    """What a statement is to return for the ID of the transaction that wrote a row."""
    return ("xmax" if statement.startswith("DELETE") else "xmin") if table.address else "0"


def _is_indexed(table: Table, identity: Sequence[Column]) -> bool:
    return bool(table.address) and any(unique <= {column.name for column in identity} for unique in table.unique)


def _numbers(values: Sequence[int]) -> Numbers:
    return np.array(values, np.int64)


def _texts(columns: Sequence[Sequence[Any]]) -> list[Values]:
    return [pl.Series(column, dtype=pl.String) for column in columns]


class PostgresTransaction(PostgresReader, TargetTransaction):
    reads_beside = True

    def __init__(self, link: Link, beside: Callable[[TargetTransaction], Beside]) -> None:
        super().__init__(link)
        self._beside = beside
        self._oldest_running = 0
        self._reading = asyncio.Lock()
        self._has_written = self._rechecked = self._marked = False
        self._kept = marker.Writes()
        self._attempted = marker.Writes()
        self._numbered: dict[Table, set[str]] = {}
        """The written columns that may have a sequence."""
        self._puzzling: set[Table] = set()
        """The tables that have refused rows which no query could pick out."""
        self._loops: dict[Hashable, bool] = {}
        self._conditions: dict[tuple[str, str], str | None] = {}

    async def begin(self) -> Self:
        """Call this once the import's lock is held, which has to outlast the savepoint."""
        [(self._oldest_running,)] = await self.link.fetch("SELECT pg_snapshot_xmin(pg_current_snapshot())::text::int8")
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
        return Column("", "text", ignores_case="all" if expr.type == "citext" else None)

    async def table(self, name: str) -> Table:
        return await catalog.describe(self.link, name)

    async def referrers(self, table: Table) -> Sequence[str]:
        return await catalog.referrers(self.link, table)

    async def schema_version(self, names: Sequence[str]) -> Hashable:
        return await catalog.schema_version(self.link, names)

    async def write_marker(self, watched: Sequence[Watched], earlier: WriteMarker | None) -> WriteMarker | None:
        self._marked = True
        return await marker.take(self.link, watched, earlier, self._kept)

    async def storage(self, tables: Sequence[Table]) -> Mapping[str, Storage]:
        return await marker.storage(self.link, tables)

    def matching(self, exprs: Sequence[Expression], columns: Sequence[Column], rows: pl.DataFrame) -> str:
        if rows.is_empty():
            return "false"
        if len(columns) == 1 and not columns[0].cast.endswith("[]"):  # There is no array of arrays.
            return f"{exprs[0].sql} = ANY({arrays.literal(columns[0], rows.to_series())})"
        if len(columns) == 2 and len(rows) > _FEW_VALUES and rows.to_series().n_unique() <= _FEW_VALUES:
            # Most keys begin with a term. A list for each lets the key's index be read in order, where a join would
            # not.
            each = (
                " AND ".join(
                    map(self.matching, [exprs[:1], exprs[1:]], [columns[:1], columns[1:]], [some[:1, :1], some[:, 1:]])
                )
                for some in rows.partition_by(rows.columns[0])
            )
            return f"({' OR '.join(each)})"
        lists = list(map(arrays.uncast, columns, rows.get_columns()))
        names = [f"differ_{n}" for n in range(len(columns))]
        same = " AND ".join(f"{expr.sql} = {name}::{column.cast}" for expr, name, column in zip(exprs, names, columns))
        return f"EXISTS (SELECT FROM unnest({', '.join(lists)}) wanted({', '.join(names)}) WHERE {same})"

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
        self._attempted, self._rechecked = marker.Writes(uncounted=rechecked), rechecked
        try:
            async with self._savepoint("SET CONSTRAINTS ALL DEFERRED", "SET CONSTRAINTS ALL IMMEDIATE;"):
                yield
        except _UNDONE:
            if not had_written:
                self._has_written = False
                await self.link.run("SAVEPOINT reading")
            raise
        self._kept.include(self._attempted)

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
        return Batch(NO_NUMBERS, NO_NUMBERS, _texts(list(zip(*rows)) or [()] * len(selection.columns)))

    async def hold_for_delete(self, table: Table, selection: Selection) -> None:
        if table.lockable:
            async with linear.reading(self.link, [selection]):
                await self.link.fetch(f"SELECT count(*) FROM ({selection.sql(['1'])} FOR UPDATE) held")

    async def _write(self, table: Table, statement: str, returning: Sequence[str]) -> Sequence[Sequence[Any]]:
        """Run a statement, and give the columns that it returns."""
        results = await self.link.fetch(f"{statement} RETURNING {', '.join([*returning, _writer(table, statement)])}")
        *columns, writers = list(zip(*results)) or [()] * (len(returning) + 1)
        self._note_written(table, statement, writers)
        return columns

    async def _write_for_numbers(self, table: Table, statement: str, returning: Sequence[str]) -> list[Numbers]:
        """Like `_write`, where all that is returned is of type bigint. It makes no Python object for a row."""
        if table.alters:  # COPY refuses a table that has rules.
            return list(map(_numbers, await self._write(table, statement, returning)))
        sql = f"{statement} RETURNING {', '.join([*returning, _writer(table, statement)])}"
        *columns, writers = await copying.fetch_numbers(self.link, sql, [*[">i8"] * len(returning), ">u4"])
        self._note_written(table, statement, writers)
        return columns

    def _note_written(self, table: Table, statement: str, writers: Sequence[int] | Numbers) -> None:
        """Note for the marker what a statement did, given the transaction that wrote each row."""
        writes = self._attempted
        writes.versions[table.sql] += 0 if statement.startswith("DELETE") else len(writers)
        writes.transactions.update(map(int, writers[:1]))
        writes.side_effects |= table.alters or table.cascades

    def _as_read(
        self, table: Table, identity: Sequence[Column], columns: Sequence[Column], rows: pl.DataFrame
    ) -> tuple[str, str, list[str]]:
        """The given rows, what joins `t` to them as long as they are as they were read, and their further values."""
        if not (self._rechecked or table.versioned):
            raise ConflictError(f"{table.sql} does not say when its rows were written")
        names = [column.name for column in identity]
        is_indexed = _is_indexed(table, identity)
        by = list(range(len(identity)))
        if table.primary_key and {*table.primary_key} <= {*names} and not (self._rechecked or table.inherited):
            by = list(map(names.index, table.primary_key))  # The rest is the same too, if nobody has written the row.
        found_by = [identity[n] for n in by]
        sent = rows[:, [*by, *range(len(identity), rows.width)]]
        # Left to itself, the planner hashes the whole table to join it to a few thousand rows.
        given, values = arrays.table([*found_by, *columns], sent, as_few=is_indexed)
        same = [f"{expr.sql} = {value}" for expr, value in zip(_exprs(found_by, "t."), values)]
        if not is_indexed and identity[0].kind == "integer":
            same.append(self.matching(_exprs(identity[:1], "t."), identity[:1], rows[:, :1]))
        if not self._rechecked:
            same.append(marker.written_before("t", self._oldest_running))
        return given, " AND ".join(same), values[len(by) :]

    @asynccontextmanager
    async def _finding(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> AsyncIterator[None]:
        """Surrounds a statement that joins a table to these rows."""
        loops = len(rows) > _FEW_ROWS and await self._would_loop(table, identity, rows[:, : len(identity)])
        async with linear.without_loops(self.link, loops):
            yield

    async def _would_loop(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> bool:
        async def ask(some: pl.DataFrame) -> bool:
            given, same, _ = self._as_read(table, identity, (), some)
            return (await explain(self.link, f"SELECT FROM {table.sql} t, {given} WHERE {same}")).loops

        if not _is_indexed(table, identity):
            return await ask(rows)
        # The plan for an index does not depend on the rows.
        if (join := (table, tuple(identity), self._rechecked)) not in self._loops:
            self._loops[join] = await ask(rows[:1])
        return self._loops[join]

    def _trying(
        self, table: Table, identity: Sequence[Column], statement: str, given: str, places: Numbers
    ) -> AbstractAsyncContextManager[None]:
        """Surrounds a statement that writes the `given` rows. New ones have no `identity`."""
        if table in self._puzzling and len(places) > 1 and (not identity or _is_indexed(table, identity)):
            return trials.after_a_refusal(self.link, table, statement, given, places.tolist())
        return nullcontext()

    def _all_written(self, table: Table, written: int, given: int) -> None:
        # Rechecked rows are locked, so only a trigger, a policy or our own cascade can have made one be passed over.
        # That shows when the record is compared again.
        excused = self._rechecked and written < given and self._attempted.side_effects
        if written != given and not excused:
            raise ConflictError(f"rows of {table.sql} were changed by another program")

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed = ()
    ) -> Batch:
        self._note_numbered(table, columns)
        zeros = np.zeros(len(rows), np.int64)
        if not (any(returning) or computed or table.alters or self._marked or table in self._puzzling):
            await copying.write(self.link, table, columns, rows)
            return Batch(zeros, zeros, [])
        given, values = arrays.table(columns, rows)
        names = ", ".join(expr.sql for expr in _exprs([*columns, *(column for column, _ in computed)]))
        values += [sql for _, sql in computed]
        wanted = [key_hash(_exprs(returning.key)), _row_hash(returning)]
        wanted += [f"(({returning.required}\n) IS TRUE)::int4::int8"] if returning.required else []
        statement = f"INSERT INTO {table.sql} ({names}) OVERRIDING SYSTEM VALUE SELECT {', '.join(values)} FROM {given}"
        made, width = _exprs(returning.columns), len(wanted)
        held: list[Values]
        async with self._trying(table, (), statement, given, np.arange(len(rows))):
            if all(c.kind == "integer" and not c.nullable for c in returning.columns) and not table.alters:
                numbers = await self._write_for_numbers(table, statement, [*wanted, *(f"{e.sql}::int8" for e in made)])
                held = [pl.Series(column).cast(pl.String) for column in numbers[width:]]
            else:
                returned = await self._write(table, statement, [*wanted, *(f"{printed(e)}::text" for e in made)])
                numbers, held = list(map(_numbers, returned[:width])), _texts(returned[width:])
        keys, hashes, *inside = numbers[:width]
        if len(keys) != len(rows):
            raise DataError(f"a trigger on {table.sql} discarded the row")
        self._attempted.added[table.sql] += len(rows)
        return Batch(keys, hashes, [*held, *(flags.tolist() for flags in inside)])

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
        # In the order of their IDs, rows mostly share their pages with those before them.
        order = sort_order(filled(rows.to_series().cast(pl.Int64, strict=False), 0).to_numpy())
        given, same, values = self._as_read(table, identity, columns, rows[order])
        assigned = [*zip(columns, values), *computed]
        changes = ", ".join(f"{DIALECT.name(column.name)} = {value}" for column, value in assigned)
        statement = f"UPDATE {table.sql} t SET {changes} FROM {given} WHERE {same}"
        wanted = ["given.place::int8 - 1", _row_hash(returning, "t.")]
        trying = self._trying(table, identity, statement, given, order)
        async with self._finding(table, identity, rows), trying:
            places, written = await self._write_for_numbers(table, statement, wanted)
        self._all_written(table, len(places), len(rows))
        hashes = np.zeros(len(rows), np.int64)
        hashes[order[places]] = written
        return pl.Series(hashes)

    async def delete(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        given, same, _ = self._as_read(table, identity, (), rows)
        statement = f"DELETE FROM {table.sql} t USING {given} WHERE {same}"
        trying = self._trying(table, identity, statement, given, np.arange(len(rows)))
        async with self._finding(table, identity, rows), trying:
            [deleted] = await self._write_for_numbers(table, statement, ["0::int8"])
        self._all_written(table, len(deleted), len(rows))
        self._attempted.added[table.sql] -= len(deleted)

    async def culprits(
        self, error: Exception, table: Table, columns: Sequence[Column], rows: pl.DataFrame
    ) -> list[int]:
        name = error.constraint if isinstance(error, RefusedRowError) and not table.alters else None
        found = await self.link.fetch(_CONSTRAINT, table.sql, name) if name else []
        if not found or not set(found[0][2]) <= {column.name for column in columns}:
            self._puzzling.add(table)
            return []
        check, parent, ours, theirs = found[0]
        if not check:
            ours, theirs = [f"t.{DIALECT.name(n)}" for n in ours], [f"p.{DIALECT.name(n)}" for n in theirs]
            same = f"({', '.join(ours)}) = ({', '.join(theirs)})"
            check = f"NOT ROW({', '.join(ours)}) IS NOT NULL OR EXISTS (SELECT FROM {parent} p WHERE {same})"
        given, values = arrays.table(columns, rows)
        named = ", ".join(f"{value} AS {DIALECT.name(c.name)}" for c, value in dict(zip(columns, values)).items())
        sql = f"SELECT differ_place FROM (SELECT {named}, place - 1 AS differ_place FROM {given}) t WHERE NOT ({check})"
        async with self._savepoint():
            return [row[0] for row in await self.link.fetch(sql)]

    def refusals(self, error: Exception) -> Mapping[int, Exception]:
        return error.refusals if isinstance(error, RefusedRowError) else {}

    async def reason(self, error: Exception, table: Table) -> str:
        if not isinstance(error, RefusedRowError) or not error.constraint:
            return str(error)
        if (named := (table.sql, error.constraint)) not in self._conditions:
            self._conditions[named] = next((row[0] for row in await self.link.fetch(_CONSTRAINT, *named)), None)
        return f"{error}: CHECK {condition}" if (condition := self._conditions[named]) else str(error)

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
