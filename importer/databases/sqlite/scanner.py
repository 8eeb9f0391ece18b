"""Reads SQLite by column, and hashes its rows here. A source is scanned again only if it has changed."""

import re
import sqlite3
from collections.abc import AsyncGenerator, Container, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.databases.columns import Values, as_series, hash_rows
from importer.databases.frames import present
from importer.databases.integers import Numbers
from importer.databases.local_scanner import Listing, LocalScanner, Stream
from importer.databases.scanner import Scanner
from importer.databases.selection import Selection
from importer.databases.sqlite import pages
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.kept import Versions
from importer.databases.sqlite.link import Link

# SQLite's own functions that take a date can all be given 'now'. An API's `local_time` cannot.
_VARYING = re.compile("random|date|(?<!local_)time|julianday|epoch|changes|rowid")
_COMPOUND = re.compile("COMPOUND|MERGE|RECURSIVE")
_PROBE = '"differ: types"'
_TYPES = {"TEXT": "text", "INT": "int8"}


def _value_hashes(column: Values) -> NDArray[np.uint64]:
    """A value's hash does not depend on what else its column holds. That of NULL is zero."""
    if (series := as_series(column)) is not None:
        return _of_one_type(series, seed=series.dtype == pl.String)
    texts, integers = ([value if type(value) is kind else None for value in column] for kind in (str, int))
    others = [repr(value) if type(value) in (float, bytes) else None for value in column]
    kinds = pl.Series(integers, dtype=pl.Int64), pl.Series(texts, dtype=pl.String), pl.Series(others, dtype=pl.String)
    hashes: NDArray[np.uint64] = np.sum([_of_one_type(series, seed) for seed, series in enumerate(kinds)], axis=0)
    return hashes


def _of_one_type(series: pl.Series, seed: int) -> NDArray[np.uint64]:
    hashes = series.hash(seed).to_numpy()
    return hashes * present(series).to_numpy() if series.has_nulls() else hashes


class SqliteScanner(LocalScanner):
    def __init__(self, link: Link, stream: Stream) -> None:
        super().__init__(stream, DIALECT)
        self._link = link

    def _pages(self, selection: Selection) -> AsyncGenerator[list[Values], None]:
        exprs = self.exprs(selection)
        return pages.read(self._link, self.query(selection, exprs), len(exprs), self._as_lists(selection))

    def _as_lists(self, selection: Selection) -> Container[int]:
        """From a target, a series would be taken for stored forms."""
        return {n for n, expr in enumerate(self.exprs(selection)) if expr in selection.columns}

    def _hashes(self, columns: Sequence[Values]) -> Numbers:
        combined = hash_rows(pl.DataFrame({str(n): _value_hashes(column) for n, column in enumerate(columns)}))
        return combined.hash().reinterpret(signed=True).to_numpy()  # Sums of them need this last round.

    def alike(self, ours: Selection, theirs: Selection, other: Scanner) -> bool:
        return isinstance(other, SqliteScanner) and len(ours.hashed) == len(theirs.hashed)


class SourceScanner(SqliteScanner):
    """For a connection that only reads, and whose tables stay the same while it does."""

    def _as_lists(self, selection: Selection) -> Container[int]:
        return ()

    async def listed(self, selection: Selection) -> Listing:
        sql, kept = selection.sql([expr.sql for expr in self.exprs(selection)]), self._link.scans
        if not await self._depends_only_on_its_tables(sql):
            return await super().listed(selection)
        versions: Versions = dict(await self._link.fetch(kept.versions_query))
        if not (listing := kept.get(selection, versions)):
            kept.add(selection, sql, versions, listing := await super().listed(selection))
        return listing

    async def _depends_only_on_its_tables(self, sql: str) -> bool:
        """SQLite names each function as it compiles a query, those inside views included."""
        functions: list[str] = []

        def note(action: int, _: str | None, name: str | None, *where: str | None) -> int:
            if action == sqlite3.SQLITE_FUNCTION and name:
                functions.append(name.lower())
            return sqlite3.SQLITE_OK

        async with self._turn, self._link.call() as connection:
            await connection.set_authorizer(note)
            await connection.execute_fetchall(f"EXPLAIN {sql}")
            await connection.set_authorizer(None)
        return not any(map(_VARYING.search, functions))

    async def _types(self, selection: Selection) -> list[str | None]:
        """The columns' affinities, which decide whether a join takes '01' for 1. Only a table shows those."""
        columns = [f"{expr.sql} c{n}" for n, expr in enumerate(selection.columns)]
        plan = await self._link.fetch(f"EXPLAIN QUERY PLAN {selection.sql(columns)}")
        if any(_COMPOUND.match(step[-1]) for step in plan):  # A union may take the affinity of any of its parts.
            return [None] * len(columns)
        await self._link.fetch(f"CREATE TEMP TABLE {_PROBE} AS {selection.sql(columns)} LIMIT 0")
        described = await self._link.fetch(f"PRAGMA temp.table_info({_PROBE})")
        await self._link.fetch(f"DROP TABLE temp.{_PROBE}")
        return [_TYPES.get(column[2]) for column in described]
