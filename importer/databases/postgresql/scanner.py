"""Has PostgreSQL sum its own hashes, so that an idle tick moves a few bytes, and reads rows with COPY."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from importer.concurrency import paced
from importer.databases.columns import NO_NUMBERS, Mask, Numbers
from importer.databases.postgresql import copying
from importer.databases.postgresql.dialect import NATIVE, readable
from importer.databases.postgresql.hashing import family, is_own_hash, key_hash, row_hash
from importer.databases.postgresql.link import Link
from importer.databases.scanner import BUCKETS, NEIGHBOURS, Batch, Scan, Scanner
from importer.databases.selection import Selection, Term

_ITEM = np.dtype([("length", ">i4"), ("value", ">i8")])
_ARRAY_HEADER = 20
_SLICE = 20_000 * _ITEM.itemsize
_WRAP = 1 << 64
_PRINTED_AS_READ = ("date", "time", "timestamp", "numeric", "uuid")
"""COPY prints these just as a cast to text would, in half the time."""
_SOURCE_TYPES: dict[str | None, type[pl.DataType]] = {
    "bool": pl.Boolean,
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64),
}


def _bucket(hashed: str, count: int) -> str:
    return f"(({hashed} >> {NEIGHBOURS}) & {count - 1})"


def _items(sent: bytes, header: int = 0) -> NDArray[Any]:
    """The numbers in an array's binary form, or in a slice of it."""
    return np.frombuffer(sent, _ITEM, offset=header)["value"] if sent else NO_NUMBERS


def _numbers(numbers: Numbers) -> str:
    return f"'{{{orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()}}}'"


def printed(term: Term, *, padded: bool = False) -> str:
    """An expression whose text is the value. For a target's column, that is its stored form."""
    if term.type == "bytea":
        return f"encode({term.sql}, 'hex')"
    if term.type == "bool":
        return f"{term.sql}::text"
    return term.sql if term.type in _PRINTED_AS_READ else readable(term.sql, term.type, padded=padded)


class PostgresScanner(Scanner):
    def __init__(self, link: Link, *, is_source: bool) -> None:
        """A source's values keep their types, and the padding of char(n). A target's come as their stored forms."""
        self._link = link
        self._is_source = is_source

    async def scan(self, selections: Sequence[Selection], expected: Numbers | None, size: int) -> list[Scan | None]:
        if expected is None:
            return [await self._listed(selection, np.ones(1, np.bool_)) for selection in selections]
        # More buckets make every scan slower, and fewer make the list after a change longer.
        count = 1 << min(15, max(6, size.bit_length() * 3 // 4 - 2))
        changed = await self._changed(selections, expected.reshape(len(selections), -1, count).sum(axis=1))
        return [await self._listed(*table) if table[1].any() else None for table in zip(selections, changed)]

    async def _changed(self, selections: Sequence[Selection], expected: Numbers) -> Mask:
        """For each selection, the buckets whose sums differ. The sums are sent only if their total does."""
        count = expected.shape[1]
        branches = [
            selection.sql(
                [f"{_bucket(key_hash(selection.key), count)} + {n * count} AS b", f"{row_hash(selection.hashed)} AS h"]
            )
            for n, selection in enumerate(selections)
        ]
        # The planner takes a union to have few groups, and so sums them in parallel; for a table it would sort.
        branches.append("SELECT 0::int8, 0::int8 FROM pg_am WHERE false")
        # Each bucket has its own odd weight, or a row that moved to another table would leave the total the same.
        total = (expected.ravel() * np.arange(1, 2 * expected.size, 2)).sum()
        [(buckets, sums)] = await self._link.fetch(f"""
            WITH differ_sums AS MATERIALIZED (SELECT b, sum(h) AS s FROM ({" UNION ALL ".join(branches)}) r GROUP BY 1),
            differ_gate AS (
                SELECT (coalesce(sum(s * (2 * b + 1)), 0) - ({total})) % {_WRAP} <> 0 AS open FROM differ_sums)
            SELECT CASE WHEN (SELECT open FROM differ_gate) THEN coalesce(array_send(array_agg(b::int8)), '') END,
                   array_send(array_agg(((s + {(_WRAP << 32) + _WRAP // 2}) % {_WRAP} - {_WRAP // 2})::int8))
            FROM differ_sums WHERE (SELECT open FROM differ_gate)
        """)
        if buckets is None:
            return np.zeros(expected.shape, np.bool_)
        actual = np.zeros(expected.size, np.int64)
        actual[_items(buckets, _ARRAY_HEADER)] = _items(sums, _ARRAY_HEADER)
        changed: Mask = actual.reshape(expected.shape) != expected
        return changed

    async def _listed(self, selection: Selection, buckets: Mask) -> Scan:
        """The hashes of the rows in some buckets."""
        key = key_hash(selection.key)
        if buckets.mean() > 0.9:  # Choosing them would take longer than sending the others too.
            buckets = np.ones(1, np.bool_)
        else:
            bits = np.packbits(buckets, bitorder="little").tobytes().hex()
            selection = selection.where(f"get_bit(decode('{bits}', 'hex'), {_bucket(key, len(buckets))}::int4) = 1")
        rows = selection.sql([f"{key} AS k", f"{row_hash(selection.hashed)} AS h"])
        # In slices, since the driver holds a message several times over while it reads it.
        slices = await self._link.fetch(f"""
            SELECT substring(k FROM at FOR {_SLICE}), substring(h FROM at FOR {_SLICE})
            FROM (SELECT array_send(array_agg(k)) AS k, array_send(array_agg(h)) AS h
                  FROM ({rows} OFFSET 0) r OFFSET 0) lists,
                 generate_series({_ARRAY_HEADER + 1}, length(k), {_SLICE}) at
        """)
        keys, hashes = (
            np.concatenate([NO_NUMBERS, *(_items(part[n]) for part in slices)], dtype=np.int64) for n in (0, 1)
        )
        return Scan(np.tile(buckets, BUCKETS // len(buckets)), keys, hashes)

    async def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        key = selection.key
        if key_hashes is not None and is_own_hash(key):
            # As bigint, the list could not be hashed against a narrower column; and numbers that it cannot hold are not
            # in it.
            limit = 1 << (8 * int(str(key[0].type)[-1]) - 1)
            fitting = key_hashes[(key_hashes >= -limit) & (key_hashes <= limit - 1)]
            wanted = f"{key[0].sql} = ANY({_numbers(fitting)}::{key[0].type}[])"
            selection = selection.where(f"({wanted} OR {key[0].sql} IS NULL)" if 0 in key_hashes else wanted)
        elif key_hashes is not None:
            selection = selection.where(f"{key_hash(key)} = ANY({_numbers(key_hashes)}::int8[])")
        columns = [printed(term, padded=self._is_source) for term in selection.columns]
        sql = selection.sql([key_hash(key), *([row_hash(selection.hashed)] if selection.hashed else []), *columns])
        async with aclosing(copying.read(self._link, sql)) as chunks:
            async for chunk in chunks:
                yield await paced(len(chunk) // 100, self._parsed, selection, chunk)

    def _parsed(self, selection: Selection, chunk: bytes) -> Batch:
        types = [
            _SOURCE_TYPES.get(term.type, pl.String) if self._is_source else pl.String for term in selection.columns
        ]
        leading: list[type[pl.DataType]] = [pl.Int64] * (2 if selection.hashed else 1)
        schema = {str(n): kind for n, kind in enumerate([*leading, *types])}
        read = pl.read_csv(chunk, has_header=False, schema=schema).get_columns()
        columns = [
            column.str.decode("hex") if self._is_source and term.type == "bytea" else column
            for term, column in zip(selection.columns, read[len(leading) :])
        ]
        hashes = read[1].to_numpy() if selection.hashed else np.zeros(len(read[0]), np.int64)
        return Batch(read[0].to_numpy(), hashes, columns)

    def alike(self, ours: Selection, theirs: Selection, other: Scanner) -> bool:
        return isinstance(other, PostgresScanner) and [*map(family, ours.hashed)] == [*map(family, theirs.hashed)]

    def joins_exactly(self, ours: Term, theirs: Term) -> bool:
        return ours.type in NATIVE and family(ours) == family(theirs)

    async def estimate(self, selection: Selection) -> float | None:
        # A column with such a collation would join 'a' to 'A', and a query does not say what its columns have.
        if await self._link.fetch("SELECT FROM pg_collation WHERE NOT collisdeterministic"):
            return None
        [(plan,)] = await self._link.fetch(f"EXPLAIN (FORMAT JSON) {selection.sql(['1'])}")
        return float(orjson.loads(plan)[0]["Plan"]["Plan Rows"])
