"""Writes to PostgreSQL, a set of rows at a time, and only rows that are still as they were read."""

from collections.abc import AsyncIterator, Hashable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any

import numpy as np
import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.columns import Values
from importer.databases.frames import filled
from importer.databases.integers import Numbers, sort_order
from importer.databases.postgresql import arrays, copying, linear, marker, trials
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.hashing import key_hash, row_hash
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import explain
from importer.databases.postgresql.refusals import Refusals
from importer.databases.postgresql.scanner import printed
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection
from importer.databases.transaction import (
    Computed,
    ConflictError,
    Returning,
)
from importer.errors import DataError

_FEW_ROWS = 100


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


def as_texts(columns: Sequence[Sequence[Any]]) -> list[Values]:
    return [pl.Series(column, dtype=pl.String) for column in columns]


class RowWriter:
    """For one transaction."""

    def __init__(self, link: Link, refusals: Refusals) -> None:
        self._link = link
        self._refusals = refusals
        self._oldest_running = 0
        self._rechecked = False
        self._attempted = marker.Writes()
        self._loops: dict[Hashable, bool] = {}
        self.is_marked = False
        """Whether a write marker has been taken, which needs to know who wrote each row."""

    async def begin(self) -> None:
        """Call this before any row is read."""
        [(self._oldest_running,)] = await self._link.fetch("SELECT pg_snapshot_xmin(pg_current_snapshot())::text::int8")

    def begin_attempt(self, *, rechecked: bool) -> marker.Writes:
        """Gives the account of what is written from now until the next attempt."""
        self._attempted, self._rechecked = marker.Writes(uncounted=rechecked), rechecked
        return self._attempted

    async def _write(self, table: Table, statement: str, returning: Sequence[str]) -> Sequence[Sequence[Any]]:
        """Run a statement, and give the columns that it returns."""
        results = await self._link.fetch(f"{statement} RETURNING {', '.join([*returning, _writer(table, statement)])}")
        *columns, writers = list(zip(*results)) or [()] * (len(returning) + 1)
        self._note_written(table, statement, writers)
        return columns

    async def _write_for_numbers(self, table: Table, statement: str, returning: Sequence[str]) -> list[Numbers]:
        """Like `_write`, where all that is returned is of type bigint. It makes no Python object for a row."""
        if table.alters:  # COPY refuses a table that has rules.
            return list(map(_numbers, await self._write(table, statement, returning)))
        sql = f"{statement} RETURNING {', '.join([*returning, _writer(table, statement)])}"
        *columns, writers = await copying.fetch_numbers(self._link, sql, [*[">i8"] * len(returning), ">u4"])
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
            same.append(arrays.matching(_exprs(identity[:1], "t."), identity[:1], rows[:, :1]))
        if not self._rechecked:
            same.append(marker.written_before("t", self._oldest_running))
        return given, " AND ".join(same), values[len(by) :]

    @asynccontextmanager
    async def _finding(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> AsyncIterator[None]:
        """Surrounds a statement that joins a table to these rows."""
        loops = len(rows) > _FEW_ROWS and await self._would_loop(table, identity, rows[:, : len(identity)])
        async with linear.without_loops(self._link, loops):
            yield

    async def _would_loop(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> bool:
        async def ask(some: pl.DataFrame) -> bool:
            given, same, _ = self._as_read(table, identity, (), some)
            return (await explain(self._link, f"SELECT FROM {table.sql} t, {given} WHERE {same}")).loops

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
        if self._refusals.tries_each_row(table) and len(places) > 1 and (not identity or _is_indexed(table, identity)):
            return trials.after_a_refusal(self._link, table, statement, given, places.tolist())
        return nullcontext()

    def _all_written(self, table: Table, written: int, given: int) -> None:
        # Rechecked rows are locked, so only a trigger, a policy or our own cascade can have made one be passed over.
        # The caller finds out which.
        excused = self._rechecked and written < given and self._attempted.side_effects
        if written != given and not excused:
            raise ConflictError(f"rows of {table.sql} were changed by another program")

    async def insert(
        self, table: Table, columns: Sequence[Column], rows: pl.DataFrame, returning: Returning, computed: Computed
    ) -> Batch:
        zeros = np.zeros(len(rows), np.int64)
        if not (any(returning) or computed or table.alters or self.is_marked or self._refusals.tries_each_row(table)):
            await copying.write(self._link, table, columns, rows)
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
                numbers, held = list(map(_numbers, returned[:width])), as_texts(returned[width:])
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
        computed: Computed,
    ) -> pl.Series:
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
        if len(places) == len(rows):
            return pl.Series(hashes)
        return pl.Series(hashes).scatter(np.delete(order, places), None)

    async def delete(self, table: Table, identity: Sequence[Column], rows: pl.DataFrame) -> None:
        given, same, _ = self._as_read(table, identity, (), rows)
        statement = f"DELETE FROM {table.sql} t USING {given} WHERE {same}"
        if "DELETE" in table.without_returning:
            # With no count to go by, the rows have to be locked first, and the caller looks whether they are gone.
            if not self._rechecked:
                raise ConflictError(f"a rule on {table.sql} does not say which rows it deletes")
            async with self._finding(table, identity, rows):
                await self._link.fetch(statement)
            self._note_written(table, statement, ())
            return
        trying = self._trying(table, identity, statement, given, np.arange(len(rows)))
        async with self._finding(table, identity, rows), trying:
            [deleted] = await self._write_for_numbers(table, statement, ["0::int8"])
        self._all_written(table, len(deleted), len(rows))
        self._attempted.added[table.sql] -= len(deleted)
