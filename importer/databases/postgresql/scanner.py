"""Has PostgreSQL sum its own hashes, so that an idle tick moves a few bytes, and reads rows with COPY."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from itertools import chain
from typing import Any

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from importer.concurrency import paced, together
from importer.databases.columns import NO_NUMBERS, Mask, Numbers, places_among
from importer.databases.postgresql import copying
from importer.databases.postgresql.dialect import NATIVE, readable
from importer.databases.postgresql.hashing import family, hashes_of, is_own_hash, key_hash, row_hash
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.second import SecondConnection
from importer.databases.scanner import BUCKETS, NEIGHBOURS, Batch, Scan, Scanner
from importer.databases.selection import Expression, Selection

_ITEM = np.dtype([("length", ">i4"), ("value", ">i8")])
_ARRAY_HEADER = 20
_SLICE = 1 << 18
_ALL_BUCKETS = np.ones(1, np.bool_)
_FEW = 20
"""Changes are few if they are no more than one in this many records."""
_MOST_LISTED_WHOLE = 100_000
"""Up to this many records, listing a changed table's hashes is as quick as narrowing them down first."""
# Describing a query has locked its tables. The server's statistics lag, and stand still on a standby.
_ROWS_WRITTEN = """
    SELECT coalesce(sum(pg_stat_get_tuples_inserted(relation) + pg_stat_get_tuples_updated(relation)
                        + pg_stat_get_tuples_deleted(relation)), 0)::text
    FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
"""
_WRAP = 1 << 64
_NEARLY_ALL = 0.8
"""Past this share of the records, it is quicker to drop the others here than to name those that are wanted."""
_MOST_READ_IN_PARALLEL = 1_000
"""For more records, passing the rows on from parallel workers costs more than the workers save."""
# The planner keeps a query that names such a function in one process, though it then drops the condition.
_NOT_IN_PARALLEL = "(true OR txid_current_if_assigned() IS NULL)"
_PRINTED_AS_READ = ("date", "time", "timestamp", "numeric", "uuid")
"""COPY prints these just as a cast to text would, in half the time."""
_SOURCE_TYPES: dict[str | None, type[pl.DataType]] = {
    "bool": pl.Boolean,
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64),
}


def _bucket(hashed: str, count: int) -> str:
    return f"(({hashed} >> {NEIGHBOURS}) & {count - 1})"


def _in_buckets(rows: Selection, buckets: Mask) -> Selection:
    bits = np.packbits(buckets, bitorder="little").tobytes().hex()
    bucket = _bucket(key_hash(rows.key), len(buckets))
    return rows if buckets.all() else rows.where(f"get_bit(decode('{bits}', 'hex'), {bucket}::int4) = 1")


def _worked_out_once(rows: Selection) -> Selection:
    """The same rows through a subquery. Otherwise an expression is worked out for its hash, and again for its value."""
    lists = (rows.key, rows.hashed, rows.columns)
    names = {expr: f"c{n}" for n, expr in enumerate(dict.fromkeys(chain(*lists)))}
    inner = rows.sql([f"{expr.sql} AS {name}" for expr, name in names.items()])
    key, hashed, columns = (tuple(Expression(names[expr], expr.type) for expr in exprs) for exprs in lists)
    return Selection(key, hashed, columns, f"({inner} OFFSET 0) r", counted=rows.counted)


def _items(sent: bytes) -> NDArray[Any]:
    """The numbers in an array's binary form."""
    return np.frombuffer(sent, _ITEM, offset=_ARRAY_HEADER)["value"] if sent else NO_NUMBERS


def _numbers(numbers: Numbers) -> str:
    return f"'{{{orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()}}}'"


def printed(expr: Expression, *, padded: bool = False) -> str:
    """An expression whose text is the value. For a target's column, that is its stored form."""
    if expr.type == "bytea":
        return f"encode({expr.sql}, 'hex')"
    if expr.type == "bool":
        return f"{expr.sql}::text"
    return expr.sql if expr.type in _PRINTED_AS_READ else readable(expr.sql, expr.type, padded=padded)


class PostgresScanner(Scanner):
    def __init__(self, link: Link, *, is_source: bool, second: SecondConnection | None = None) -> None:
        """A source's values keep their types, and the padding of char(n). A target's come as their stored forms."""
        self._link = link
        self._is_source = is_source
        self._second = second
        self._size = 0

    async def rows_written(self) -> int | None:
        return int((await self._link.fetch_binary(_ROWS_WRITTEN))[0][0])

    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: int | None = None
    ) -> list[Scan | None]:
        second, tables, self._size = self._second, dict(enumerate(selections)), size
        if not second or expected is None or len(tables) == 1 or not await second.helps(self._link, hashes_of(tables)):
            return await self._scan(selections, expected, size, written)
        [[snapshot]] = await self._link.fetch_binary("SELECT pg_export_snapshot()")

        async def of_children() -> list[Scan | None]:
            async with second.open(snapshot.decode()) as link:
                scanner = PostgresScanner(link or self._link, is_source=True)
                return await scanner.scan(selections[1:], expected[1:], size, written)

        top, children = await together(self._scan(selections[:1], expected[:1], size, written), of_children())
        return [*top, *children]

    async def _scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: int | None
    ) -> list[Scan | None]:
        """Narrow down by totals, then by bucket sums, and then list the hashes of the buckets that differ.

        Totals are the cheapest way to show that nothing changed, and bucket sums to find a few changes. A step is
        skipped where the number of `written` rows says that it would not help.
        """
        tables = dict(enumerate(selections))
        buckets = dict.fromkeys(tables, _ALL_BUCKETS)
        if expected is not None and (written or 0) <= size // _FEW:
            if not written:
                tables = await self._with_other_totals(tables, expected.sum(axis=1))
            if tables and (written or size > _MOST_LISTED_WHOLE):
                buckets = await self._changed_buckets(tables, expected, size)
            buckets = {n: buckets[n] for n in tables if buckets[n].any()}
        scans = await self._listed(tables, buckets) if buckets else {}
        return [scans.get(n) for n in range(len(selections))]

    async def _with_other_totals(self, tables: Mapping[int, Selection], expected: Numbers) -> dict[int, Selection]:
        sums = ", ".join(f"coalesce(sum(h) FILTER (WHERE n = {n}), 0)::text" for n in tables)
        [totals] = await self._link.fetch_binary(f"SELECT {sums} FROM ({hashes_of(tables)}) r")
        return {n: tables[n] for n, total in zip(tables, totals) if (int(total) - int(expected[n])) % _WRAP}

    async def _changed_buckets(self, tables: Mapping[int, Selection], expected: Numbers, size: int) -> dict[int, Mask]:
        # More buckets make the sums slower, and fewer make the list that follows longer.
        count = 1 << min(15, max(6, size.bit_length() * 3 // 4 - 2))
        [(buckets, sums)] = await self._link.fetch_binary(f"""
            SELECT array_send(array_agg(b::int8)),
                   array_send(array_agg(((s + {(_WRAP << 32) + _WRAP // 2}) % {_WRAP} - {_WRAP // 2})::int8))
            FROM (SELECT {_bucket("k", count)} + n * {count} AS b, sum(h) AS s
                  FROM ({hashes_of(tables)}) r GROUP BY 1) s
        """)
        actual = np.zeros((len(expected), count), np.int64)
        actual.ravel()[_items(buckets)] = _items(sums)
        return {n: actual[n] != expected[n].reshape(-1, count).sum(axis=0) for n in tables}

    async def _listed(self, tables: Mapping[int, Selection], buckets: Mapping[int, Mask]) -> dict[int, Scan]:
        """The hashes of the rows in some buckets of each table."""
        # Choosing nearly all of them would take longer than sending the others too.
        buckets = {n: _ALL_BUCKETS if chosen.mean() > 0.9 else chosen for n, chosen in buckets.items()}
        rows = hashes_of({n: _in_buckets(tables[n], chosen) for n, chosen in buckets.items()})
        lists = ", ".join(f"coalesce(string_agg(pair, '') FILTER (WHERE n = {n}), '')" for n in buckets)
        # In slices, since the driver holds a message several times over while it reads it.
        slices = await self._link.fetch_binary(f"""
            SELECT n, substring(pairs FROM at FOR {_SLICE})
            FROM (SELECT ARRAY[{lists}] AS lists
                  FROM (SELECT n, int8send(k) || int8send(h) AS pair FROM ({rows}) r OFFSET 0) r) r,
                 unnest(lists, ARRAY{list(buckets)}) each(pairs, n), generate_series(1, length(pairs), {_SLICE}) at
        """)
        scans = {}
        for n, chosen in buckets.items():
            pairs = [np.frombuffer(sent, ">i8") for number, sent in slices if int.from_bytes(number) == n]
            keys, hashes = (
                np.concatenate([NO_NUMBERS, *(some[side::2] for some in pairs)], dtype=np.int64) for side in (0, 1)
            )
            scans[n] = Scan(np.tile(chosen, BUCKETS // len(chosen)), keys, hashes)
        return scans

    async def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        key, picked_here = selection.key, None
        if key_hashes is not None and len(key_hashes) > _NEARLY_ALL * self._size > 0:
            picked_here, key_hashes = np.sort(key_hashes), None
        if key_hashes is not None and is_own_hash(key):
            # As bigint, the list could not be hashed against a narrower column; and numbers that it cannot hold are not
            # in it.
            limit = 1 << (8 * int(str(key[0].type)[-1]) - 1)
            fitting = key_hashes[(key_hashes >= -limit) & (key_hashes <= limit - 1)]
            wanted = f"{key[0].sql} = ANY({_numbers(fitting)}::{key[0].type}[])"
            selection = selection.where(f"({wanted} OR {key[0].sql} IS NULL)" if 0 in key_hashes else wanted)
        elif key_hashes is not None:
            selection = selection.where(f"{key_hash(key)} = ANY({_numbers(key_hashes)}::int8[])")
        if key_hashes is None or len(key_hashes) > _MOST_READ_IN_PARALLEL:
            selection = selection.where(_NOT_IN_PARALLEL)
        selection = _worked_out_once(selection) if self._is_source else selection
        columns = [printed(expr, padded=self._is_source) for expr in selection.columns]
        sql = selection.sql([key_hash(selection.key), *([row_hash(selection)] if selection.hashed else []), *columns])
        async with aclosing(copying.read(self._link, sql)) as chunks:
            async for chunk in chunks:
                if len((batch := await paced(len(chunk) // 100, self._parsed, selection, chunk, picked_here)).hashes):
                    yield batch

    def _parsed(self, selection: Selection, chunk: bytes, key_hashes: Numbers | None) -> Batch:
        """The rows, or those that have one of these sorted key hashes."""
        types = [
            _SOURCE_TYPES.get(expr.type, pl.String) if self._is_source else pl.String for expr in selection.columns
        ]
        leading: list[type[pl.DataType]] = [pl.Int64] * (2 if selection.hashed else 1)
        schema = {str(n): kind for n, kind in enumerate([*leading, *types])}
        rows = pl.read_csv(chunk, has_header=False, schema=schema)
        if key_hashes is not None:
            rows = rows.filter(places_among(rows["0"].to_numpy(), key_hashes) >= 0)
        read = rows.get_columns()
        columns = [
            column.str.decode("hex") if self._is_source and expr.type == "bytea" else column
            for expr, column in zip(selection.columns, read[len(leading) :])
        ]
        hashes = read[1].to_numpy() if selection.hashed else np.zeros(len(read[0]), np.int64)
        return Batch(read[0].to_numpy(), hashes, columns)

    def alike(self, ours: Selection, theirs: Selection, other: Scanner) -> bool:
        shapes = [[[*map(family, exprs)] for exprs in (rows.key, rows.hashed)] for rows in (ours, theirs)]
        return isinstance(other, PostgresScanner) and shapes[0] == shapes[1]

    def joins_exactly(self, ours: Expression, theirs: Expression) -> bool:
        return ours.type in NATIVE and family(ours) == family(theirs)

    async def estimate(self, selection: Selection) -> float | None:
        # A column with such a collation would join 'a' to 'A', and a query does not say what its columns have.
        if await self._link.fetch("SELECT FROM pg_collation WHERE NOT collisdeterministic"):
            return None
        [(plan,)] = await self._link.fetch(f"EXPLAIN (FORMAT JSON) {selection.sql(['1'])}")
        return float(orjson.loads(plan)[0]["Plan"]["Plan Rows"])
