"""Scans an engine that cannot sum hashes itself: the rows are streamed, and hashed here."""

import asyncio
import marshal
import string
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import cache
from itertools import compress, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from importer.concurrency import paced, together
from importer.databases.columns import NO_NUMBERS, Numbers, Values, among, as_series, as_text, hash_rows
from importer.databases.dialect import Dialect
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


def exact_text(rows: Iterable[Row]) -> Iterator[object]:
    """Rows in a form that hashes exactly. Python's own hash takes -1 for -2, 1 for 1.0 and '' for 0."""
    return map(repr, rows)


def exact_bytes(rows: Iterable[Row]) -> Iterator[object]:
    """Like `exact_text` but quicker, for rows of built-in types. Marshal's version 2 ignores shared objects."""
    return map(marshal.dumps, rows, repeat(2))


class LocalScanner(Scanner):
    def __init__(
        self, stream: Stream, dialect: Dialect, exact: Callable[[Iterable[Row]], Iterator[object]] | None = exact_text
    ) -> None:
        """`exact` is None for a subclass that hashes rows in a way of its own."""
        self._stream = stream
        self._dialect = dialect
        self._exact = exact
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

    def alike(self, ours: Selection, theirs: Selection, other: Scanner) -> bool:
        same = isinstance(other, LocalScanner) and self._exact is not None and other._exact is self._exact
        return same and len(ours.hashed) == len(theirs.hashed)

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
        # Some engines refuse a result in which two columns have one name.
        sql = selection.sql([f"{expr.sql} c{n}" for n, expr in enumerate(self.exprs(selection))])
        async with aclosing(self._rows(sql)) as stream:
            async for rows in stream:
                if len((batch := self.batch(selection, rows, key_hashes)).hashes):
                    yield batch

    @staticmethod
    def exprs(selection: Selection) -> list[Expression]:
        """What a row has to hold for `batch`."""
        return [
            *selection.hashed,
            *(t for t in dict.fromkeys(selection.key + selection.columns) if t not in selection.hashed),
        ]

    def batch(self, selection: Selection, rows: Sequence[Row], wanted: Numbers | None = None) -> Batch:
        """Rows by column, with their hashes. With `wanted`, only those that have one of these key hashes."""
        exprs, width = self.exprs(selection), len(selection.hashed)

        def column(expr: Expression) -> list[Any]:
            return list(map(itemgetter(exprs.index(expr)), rows))

        compact = cache(lambda expr: _compact(column(expr)))
        require_plain((compact(expr), type) for expr, type in selection.joined_here if expr in exprs)
        key_hashes = hashes = np.zeros(len(rows), np.int64)
        if selection.key:
            key_hashes = hash_keys([compact(expr) for expr in selection.key])
        if wanted is not None:
            keep = among(key_hashes, wanted)
            key_hashes, hashes, rows = key_hashes[keep], hashes[keep], list(compress(rows, keep.tolist()))
        if width:
            hashes = counted(selection, self._hashes(rows, width))
        return Batch(key_hashes, hashes, list(map(column, selection.columns)))

    def _hashes(self, rows: Sequence[Row], width: int) -> Numbers:
        """The hash of each row's first values."""
        assert self._exact
        hashed = map(itemgetter(slice(width)), rows) if rows and len(rows[0]) > width else rows
        return np.fromiter(map(hash, self._exact(hashed)), np.int64, len(rows))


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
