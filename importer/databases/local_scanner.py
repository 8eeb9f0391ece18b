"""Scans an engine that cannot sum hashes itself: the rows are streamed, and hashed here."""

import asyncio
import string
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from importer.concurrency import paced, together
from importer.databases.columns import Values, as_series, as_text, chosen, hash_rows
from importer.databases.dialect import Dialect
from importer.databases.integers import NO_NUMBERS, Numbers, among
from importer.databases.scanner import BUCKETS, MOST_LISTED, Batch, Scan, Scanner, bucket_of, bucket_sums
from importer.databases.selection import COUNT_BITS, Expression, Selection
from importer.errors import MustJoinError

Row = tuple[Any, ...]
Stream = Callable[[str], AsyncGenerator[list[Row], None]]

_SERIES_OF = {"text": pl.String, "int8": pl.Int64}
_PLAIN = (string.digits + string.ascii_uppercase + "_.-").encode()
"""A code of only these has no letter case, accent or padding that a collation could overlook."""


class Listing(NamedTuple):
    """The hashes of all a selection's rows and, if it has columns, each row's key as text, and the key's types."""

    key_hashes: Numbers
    hashes: Numbers
    keys: pl.DataFrame
    key_types: Mapping[str, str | None]

    @classmethod
    def of(cls, selection: Selection, batch: Batch) -> "Listing":
        columns = list(map(_compact, batch.columns))
        keys = pl.DataFrame({f"given{n}": as_text(column) for n, column in enumerate(columns)})
        types = {expr.sql: listable_type(column) for expr, column in zip(selection.columns, columns)}
        return cls(batch.key_hashes, batch.hashes, keys, types)

    @classmethod
    def joined(cls, parts: Sequence["Listing"]) -> "Listing":
        if not (parts := [part for part in parts if len(part.hashes)]):
            return cls(NO_NUMBERS, NO_NUMBERS, pl.DataFrame(), {})
        first = parts[0].key_types
        return cls(
            np.concatenate([part.key_hashes for part in parts]),
            np.concatenate([part.hashes for part in parts]),
            pl.concat([part.keys for part in parts], rechunk=True),
            {sql: type if all(part.key_types[sql] == type for part in parts) else None for sql, type in first.items()},
        )

    def at(self, places: Numbers) -> "Listing":
        keys = self.keys[places] if self.keys.width else self.keys
        return Listing(self.key_hashes[places], self.hashes[places], keys, self.key_types)


def hash_by_text(columns: Sequence[Values]) -> Numbers:
    """A hash of each row. Python's own hash of the values would take -1 for -2, 1 for 1.0 and '' for 0."""
    return np.fromiter(map(hash, map(repr, zip(*columns))), np.int64)


class LocalScanner(Scanner):
    def __init__(self, stream: Stream, dialect: Dialect) -> None:
        self._stream = stream
        self._dialect = dialect
        self._top = Listing.joined([])
        self._turn = asyncio.Lock()

    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: Numbers | None = None
    ) -> list[Scan | None]:
        async def scan(n: int, selection: Selection) -> Scan | None:
            listing = await self.listed(replace(selection, columns=() if n else selection.untrimmed or selection.key))
            if not n:
                self._top, self.key_types = listing, listing.key_types
            whole = Scan(np.ones(BUCKETS, np.bool_), listing.key_hashes, listing.hashes)
            return whole if expected is None else await paced(len(whole.hashes) // 50, _unexpected, whole, expected[n])

        # The queries take turns, and one runs while the rows of the one before are still being worked on.
        return await together(*(scan(n, selection) for n, selection in enumerate(selections)))

    async def listed(self, selection: Selection) -> Listing:
        """The hashes of all a selection's rows. Its columns, if it has any, are its key."""
        async with aclosing(self.read(selection)) as batches:
            return Listing.joined([Listing.of(selection, batch) async for batch in batches])

    def keys(self, key_hashes: Numbers) -> pl.DataFrame | None:
        top = self._top
        if len(key_hashes) > MOST_LISTED or not top.keys.width or None in top.key_types.values():
            return None
        found = top.at(np.flatnonzero(among(top.key_hashes, key_hashes)))
        return pl.DataFrame({"source_key": found.key_hashes}).hstack(found.keys)

    async def joins_by_value(self, ours: Selection, theirs: Selection) -> Sequence[str] | None:
        pairs = list(zip(await self._types(ours), await self._types(theirs)))
        types = [one for one, other in pairs if one == other and one in _SERIES_OF]
        return types if self._dialect.compares_rows and len(types) == len(pairs) else None

    async def _types(self, selection: Selection) -> list[str | None]:
        return [expr.type for expr in selection.columns]

    async def _one_row(self, sql: str) -> Row:
        async with aclosing(self._rows(sql)) as batches:
            [row] = [row async for rows in batches for row in rows]
        return row

    async def _rows(self, sql: str) -> AsyncGenerator[list[Row], None]:
        """A query's rows, once the connection is free."""
        async with self._turn, aclosing(self._stream(sql)) as batches:
            async for rows in batches:
                yield rows

    async def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        async with aclosing(self._pages(selection)) as pages:
            async for page in pages:
                if len((batch := await paced(len(page[0]), self._batch, selection, page, key_hashes)).hashes):
                    yield batch

    async def _pages(self, selection: Selection) -> AsyncGenerator[list[Values], None]:
        """Some of the selection's rows at a time, with a column for each of its `exprs`."""
        async with aclosing(self._rows(self.query(selection, self.exprs(selection)))) as stream:
            async for rows in stream:
                yield self._by_column(selection, rows)

    @staticmethod
    def query(selection: Selection, exprs: Sequence[Expression]) -> str:
        """Its columns are `c0`, `c1` and so on. Some engines refuse a result in which two have one name."""
        return selection.sql([f"{expr.sql} c{n}" for n, expr in enumerate(exprs)])

    @staticmethod
    def exprs(selection: Selection) -> list[Expression]:
        """What a row has to hold for `batch`."""
        return list(dict.fromkeys(selection.hashed + selection.key + selection.columns))

    def _by_column(self, selection: Selection, rows: Sequence[Row]) -> list[Values]:
        return [list(map(itemgetter(n), rows)) for n in range(len(self.exprs(selection)))]

    def batch(self, selection: Selection, rows: Sequence[Row]) -> Batch:
        """Rows by column, with their hashes."""
        return self._batch(selection, self._by_column(selection, rows), None, len(rows))

    def _batch(self, selection: Selection, page: Sequence[Values], wanted: Numbers | None, count: int = 0) -> Batch:
        """With `wanted`, only the rows that have one of these key hashes."""
        held = dict(zip(self.exprs(selection), page))
        compact = cache(lambda expr: _compact(held[expr]))
        require_plain((compact(expr), type) for expr, type in selection.joined_here if expr in held)
        key_hashes = hashes = np.zeros(len(page[0]) if page else count, np.int64)
        if selection.key:
            key_hashes = hash_keys([compact(expr) for expr in selection.key])
        if wanted is not None and not (keep := among(key_hashes, wanted)).all():
            key_hashes, hashes = key_hashes[keep], hashes[keep]
            held = {expr: chosen(column, keep) for expr, column in held.items()}
        if selection.hashed:
            hashes = counted(selection, self._hashes([held[expr] for expr in selection.hashed]))
        return Batch(key_hashes, hashes, [held[expr] for expr in selection.columns])

    def _hashes(self, columns: Sequence[Values]) -> Numbers:
        return hash_by_text(columns)


def _compact(column: Values) -> Values:
    return column if (series := as_series(column)) is None else series


def counted(selection: Selection, hashes: Numbers) -> Numbers:
    return (hashes << COUNT_BITS) | 1 if selection.counted else hashes


def require_plain(columns: Iterable[tuple[Values, str]]) -> None:
    """Raise unless each column has only its type of values, which every collation would join just as they are spelt."""
    for column, type in columns:
        series = as_series(column)
        is_typed = series is not None and (series.dtype == _SERIES_OF[type] or not series.count())
        if series is None or not is_typed or (type == "text" and _all_text(series).translate(None, _PLAIN)):
            raise MustJoinError("a join column has values that only the source can compare")


def _all_text(texts: pl.Series) -> bytes:
    joined: bytes = texts.str.join().cast(pl.Binary).item()
    return joined


def listable_type(column: Values) -> str | None:
    """`text` or `int8` if all of a key column's values are such, and can be named in a query."""
    series = as_series(column)
    if series is None or series.has_nulls():
        return None
    if series.dtype == pl.String:
        return None if series.str.contains("\0", literal=True).any() else "text"
    return "int8" if series.dtype == pl.Int64 else None


def hash_keys(columns: Sequence[Values]) -> Numbers:
    """A key that is one integer is its own hash."""
    key = list(map(as_text, columns))
    hashes = hash_rows(pl.DataFrame({str(n): column for n, column in enumerate(key)}))
    if len(key) == 1:
        number = key[0].cast(pl.Int64, strict=False)
        hashes = number.zip_with(number.cast(pl.String).eq(key[0]).fill_null(False), hashes)
    return hashes.to_numpy()


def _unexpected(whole: Scan, expected: Numbers) -> Scan | None:
    buckets = bucket_sums(whole.key_hashes, whole.hashes) != expected
    if not buckets.any():
        return None
    keep = buckets[bucket_of(whole.key_hashes)]
    return Scan(buckets, whole.key_hashes[keep], whole.hashes[keep])
