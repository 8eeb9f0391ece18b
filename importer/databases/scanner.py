"""Reads an import's selections from one database, as columns and as hashes.

A record has a *key hash*, which is 64 bits of its key. In each of its tables it has a *fingerprint*, which is the sum
of the 64-bit hashes of its rows there. Key hashes fall into *buckets*. Each engine hashes in its own way, so numbers
from two engines are never compared.
"""

import asyncio
import marshal
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from itertools import compress, repeat
from operator import itemgetter
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.databases.columns import NO_NUMBERS, Mask, Numbers, Values, among, as_series, as_text, hash_rows
from importer.databases.selection import COUNT_BITS, Expression, Selection

Row = tuple[Any, ...]
Stream = Callable[[str], AsyncGenerator[list[Row], None]]

BUCKETS = 1 << 16
NEIGHBOURS = 4
"""The low bits of a key hash that do not choose its bucket."""
MOST_LISTED = 20_000
"""Past this many keys, one pass over the rows beats naming them."""


def bucket_of(key_hashes: Numbers) -> NDArray[np.uint16]:
    """Each key hash's bucket. Neighbouring integer keys share one, so a server that sums in key order has it cached."""
    return (key_hashes >> NEIGHBOURS).astype(np.uint16)


def bucket_sums(key_hashes: Numbers, hashes: Numbers) -> Numbers:
    """The wrapping sum of the hashes in each bucket."""
    sums = np.zeros(BUCKETS, np.int64)
    np.add.at(sums, bucket_of(key_hashes), hashes)
    return sums


class Scan(NamedTuple):
    """The key hash and the hash of each of a table's rows, in the buckets whose sums are not as expected."""

    buckets: Mask
    key_hashes: Numbers
    hashes: Numbers


class Listing(NamedTuple):
    """A scan of every bucket, with the keys that it met and their types."""

    scan: Scan
    keys: list[pl.DataFrame]
    key_types: Mapping[str, str | None]


class Batch(NamedTuple):
    """Some rows, by column. The hashes are zero where the selection asked for none."""

    key_hashes: Numbers
    hashes: Numbers
    columns: Sequence[Values]


class Scanner(ABC):
    """Reads one side for one run."""

    key_types: Mapping[str, str | None] = MappingProxyType({})
    """Where the engine declares no types: `text` or `int8` for each part of the key, if a scan met nothing else."""

    finds_by_hash = False
    """Whether the server picks out the rows that have some key hashes, in one quick pass."""

    @property
    def second(self) -> "Scanner | None":
        """Another on the same snapshot, which can read while this one does, if a scan has opened one."""
        return None

    async def rows_written(self, selections: Sequence[Selection], size: int) -> Numbers | None:
        """For each selection, a running count of the writes to its tables. It is a hint, and may be wrong."""
        return None

    @abstractmethod
    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: Numbers | None = None
    ) -> list[Scan | None]:
        """Compare each selection's bucket sums with its row of `expected`, or list all rows if there is none.

        The answer is None for a selection whose sums all agree. `size` is about how many records there are, and
        `written` about how many rows of each have changed.
        """

    @abstractmethod
    def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        """The selected rows, or those of them with these key hashes. Each hash is of the very values given."""

    def keys(self, key_hashes: Numbers) -> pl.DataFrame | None:
        """Those of the key hashes that the last scan met, each with its key as text, if the keys can be listed."""
        return None

    def alike(self, ours: Selection, theirs: Selection, other: "Scanner") -> bool:
        """Whether equal hashes from the two sides mean equal values, and equal values give equal hashes."""
        return False

    def joins_exactly(self, ours: Expression, theirs: Expression) -> bool:
        """Whether two expressions are equal in a join just when their values, and so their hashes, are the same."""
        return False

    async def estimate(self, selection: Selection) -> float | None:
        """How many rows the engine expects a selection to have, if it can say and `joins_exactly` can be trusted."""
        return None


def exact_text(rows: Iterable[Row]) -> Iterator[object]:
    """Rows in a form that hashes exactly. Python's own hash takes -1 for -2, 1 for 1.0 and '' for 0."""
    return map(repr, rows)


def exact_bytes(rows: Iterable[Row]) -> Iterator[object]:
    """Like `exact_text` but quicker, for rows of built-in types. Marshal's version 2 ignores shared objects."""
    return map(marshal.dumps, rows, repeat(2))


class LocalScanner(Scanner):
    """For engines that cannot sum hashes themselves: the rows are streamed and hashed here."""

    def __init__(
        self,
        stream: Stream,
        exact: Callable[[Iterable[Row]], Iterator[object]] = exact_text,
        digest: Callable[[Sequence[str]], str] | None = None,
    ) -> None:
        """With `digest`, the server's own digest of the compared columns is fetched in their place."""
        self._stream = stream
        self._exact = exact
        self._digest = digest
        self._keys: list[pl.DataFrame] = []

    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: Numbers | None = None
    ) -> list[Scan | None]:
        scans = []
        for n, selection in enumerate(selections):
            whole, keys, types = await self.listed(replace(selection, columns=() if n else selection.key))
            if not n:
                self._keys, self.key_types = keys, types
            scans.append(whole if expected is None else await asyncio.to_thread(_unexpected, whole, expected[n]))
        return scans

    async def listed(self, selection: Selection) -> Listing:
        """The hashes of all a selection's rows. Its columns, if it has any, are its key."""
        key_hashes, hashes, keys = [NO_NUMBERS], [NO_NUMBERS], []
        types: dict[str, str | None] = {}
        async with aclosing(self.read(selection)) as batches:
            async for batch in batches:
                key_hashes.append(batch.key_hashes)
                hashes.append(batch.hashes)
                for expr, found in zip(selection.columns, map(listable_type, batch.columns)):
                    types[expr.sql] = found if types.get(expr.sql, found) == found else None
                if batch.columns:
                    texts = {f"given{n}": as_text(column) for n, column in enumerate(batch.columns)}
                    keys.append(pl.DataFrame({"source_key": batch.key_hashes, **texts}))
        return Listing(
            Scan(np.ones(BUCKETS, np.bool_), np.concatenate(key_hashes), np.concatenate(hashes)), keys, types
        )

    def keys(self, key_hashes: Numbers) -> pl.DataFrame | None:
        if len(key_hashes) > MOST_LISTED or not self._keys or None in self.key_types.values():
            return None
        return pl.concat(self._keys).filter(pl.col("source_key").is_in(pl.Series(key_hashes).implode()))

    def alike(self, ours: Selection, theirs: Selection, other: Scanner) -> bool:
        same = isinstance(other, LocalScanner) and other._exact is self._exact and not self._digest
        return same and len(ours.hashed) == len(theirs.hashed)

    async def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        if self._digest and selection.hashed:
            selection = replace(selection, hashed=(Expression(self._digest([expr.sql for expr in selection.hashed])),))
        # Some engines refuse a result in which two columns have one name.
        sql = selection.sql([f"{expr.sql} c{n}" for n, expr in enumerate(self.exprs(selection))])
        async with aclosing(self._stream(sql)) as stream:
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

        key_hashes = hashes = np.zeros(len(rows), np.int64)
        if selection.key:
            key_hashes = _key_hashes([as_text(column(expr)) for expr in selection.key])
        if wanted is not None:
            keep = among(key_hashes, wanted)
            key_hashes, hashes, rows = key_hashes[keep], hashes[keep], list(compress(rows, keep.tolist()))
        if width:
            hashed = rows if width == len(exprs) else map(itemgetter(slice(width)), rows)
            hashes = np.fromiter(map(hash, self._exact(hashed)), np.int64, len(rows))
        hashes = (hashes << COUNT_BITS) | 1 if width and selection.counted else hashes
        return Batch(key_hashes, hashes, list(map(column, selection.columns)))


def listable_type(column: Values) -> str | None:
    """`text` or `int8` if all of a key column's values are such, and can be named in a query."""
    series = as_series(column)
    if series is None or series.has_nulls():
        return None
    if series.dtype == pl.String:
        return None if series.str.contains("\0", literal=True).any() else "text"
    return "int8" if series.dtype == pl.Int64 else None


def _key_hashes(key: Sequence[pl.Series]) -> Numbers:
    """A key that is one integer is its own hash."""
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
