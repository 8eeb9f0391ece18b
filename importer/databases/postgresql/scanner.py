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
from importer.databases.frames import where
from importer.databases.integers import NO_NUMBERS, Mask, Numbers, among
from importer.databases.postgresql import copying, linear, replaced
from importer.databases.postgresql.answers import Answers
from importer.databases.postgresql.dialect import DIALECT, NATIVE, NOT_IN_PARALLEL, readable
from importer.databases.postgresql.hashing import NULL_KEY, family, hashes_of, is_own_hash, key_hash, row_hash
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import Plan, Plans, explain
from importer.databases.postgresql.second import MANY_RECORDS, NEAR, SecondConnection, share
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
# The server's statistics lag, and stand still on a standby.
_ROWS_WRITTEN = """(
    SELECT coalesce(sum(pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid)
                        + pg_stat_get_tuples_deleted(oid)), 0)::text
    FROM pg_class WHERE {})"""
_WRAP = 1 << 64
_NEARLY_ALL = 0.8
"""Past this share of the records, it is quicker to drop the others here than to name those that are wanted."""
_MOST_READ_IN_PARALLEL = 1_000
"""For more records, passing the rows on from parallel workers costs more than the workers save."""
_PRINTED_AS_READ = ("date", "time", "timestamp", "numeric", "uuid")
"""COPY prints these just as a cast to text would, in half the time."""
_SOURCE_TYPES: dict[str | None, type[pl.DataType]] = {
    "bool": pl.Boolean,
    **dict.fromkeys(("int2", "int4", "int8"), pl.Int64),
}


def _bucket(hashed: str, count: int) -> str:
    return f"(({hashed} >> {NEIGHBOURS}) & {count - 1})"


def _is_set(chosen: Mask, place: str) -> str:
    bits = np.packbits(chosen, bitorder="little").tobytes().hex()
    # The planner takes this to pass a third of the rows, and an equality to pass hardly any.
    return f"get_bit(decode('{bits}', 'hex'), {place}::int4) > 0"


def _in_buckets(rows: Selection, buckets: Mask) -> Selection:
    return rows if buckets.all() else rows.where(_is_set(buckets, _bucket(key_hash(rows.key), len(buckets))))


def _worked_out_once(rows: Selection) -> Selection:
    """The same rows through a subquery. Otherwise an expression is worked out for its hash, and again for its value."""
    lists = (rows.key, rows.hashed, rows.columns)
    names = {expr: f"c{n}" for n, expr in enumerate(dict.fromkeys(chain(*lists)))}
    inner = rows.sql([f"{expr.sql} AS {name}" for expr, name in names.items()])
    key, hashed, columns = (tuple(Expression(names[expr], expr.type) for expr in exprs) for exprs in lists)
    return Selection(key, hashed, columns, f"({inner} OFFSET 0) r", counted=rows.counted)


def _items(sent: memoryview) -> NDArray[Any]:
    """The numbers in an array's binary form."""
    return np.frombuffer(sent, _ITEM, offset=_ARRAY_HEADER)["value"] if sent else NO_NUMBERS


def _numbers(numbers: Numbers) -> str:
    return f"'{{{orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()}}}'"


def _among_integers(key: Expression, numbers: Numbers) -> str:
    # As bigint, the list could not be hashed against a narrower column; and numbers that it cannot hold are not in it.
    limit = 1 << (8 * int(str(key.type)[-1]) - 1)
    numbers = numbers[(numbers >= -limit) & (numbers <= limit - 1)]
    low, high = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
    if len(numbers) < MANY_RECORDS or high - low > _FEW * len(numbers):
        return f"{key.sql} = ANY({_numbers(numbers)}::{key.type}[])"
    # No two numbers in the range have the same low bits.
    mask = (1 << (high - low).bit_length()) - 1
    chosen = np.zeros(mask + 1, np.bool_)
    chosen[numbers & mask] = True
    return f"({key.sql} BETWEEN {low} AND {high} AND {_is_set(chosen, f'({key.sql} & {mask})')})"


def printed(expr: Expression, *, padded: bool = False) -> str:
    """An expression whose text is the value. For a target's column, that is its stored form."""
    if expr.type == "bytea":
        return f"encode({expr.sql}, 'hex')"
    if expr.type == "bool":
        return f"{expr.sql}::text"
    return expr.sql if expr.type in _PRINTED_AS_READ else readable(expr.sql, expr.type, padded=padded)


class PostgresScanner(Scanner):
    finds_by_hash = True

    def __init__(
        self,
        link: Link,
        *,
        is_source: bool,
        plans: Plans | None = None,
        answers: Answers | None = None,
        second: SecondConnection | None = None,
    ) -> None:
        """A source's values keep their types, and the padding of char(n). A target's come as their stored forms."""
        self._link = link
        self._is_source = is_source
        self._plans = plans or Plans()
        self._answers = answers or Answers()
        self._second = second
        self._size = 0

    async def _planned(self, selections: Sequence[Selection], size: int) -> list[Plan]:
        return [await self._plans.of(self._link, hashes_of({0: rows}), size) for rows in selections]

    async def rows_written(self, selections: Sequence[Selection], size: int) -> Numbers | None:
        names = (DIALECT.among("relname", ["", *plan.tables]) for plan in await self._planned(selections, size))
        [counts] = await self._link.fetch_binary(f"SELECT {', '.join(map(_ROWS_WRITTEN.format, names))}")
        return np.array(list(map(int, counts)), np.int64)

    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: Numbers | None = None
    ) -> list[Scan | None]:
        second, tables, self._size = self._second, dict(enumerate(selections)), size
        plans = await self._planned(selections, size) if second and expected is not None else []
        shared = share(plans, self._link.round_trip)
        if not (second and shared and await second.prepare()):
            scans = await self._scan(tables, expected, written)
            return [scans.get(n) for n in tables]

        theirs, rest = {n: tables[n] for n in shared}, {n: rows for n, rows in tables.items() if n not in shared}

        async def on_second() -> dict[int, Scan] | None:
            await second.open()
            return await scanner._scan(theirs, expected, written) if (scanner := self._on_second()) else None

        scans, others = await together(self._scan(rest, expected, written), on_second())
        scans |= await self._scan(theirs, expected, written) if others is None else others
        return [scans.get(n) for n in tables]

    async def second(self, selections: Sequence[Selection], key_hashes: Numbers | None) -> Scanner | None:
        second, (top, *children) = self._second, selections
        if second and children and not second.link and self._link.round_trip <= NEAR:
            records = await self.estimate(top) if key_hashes is None else len(key_hashes)
            if records >= MANY_RECORDS and await second.prepare():
                await second.open()
        return self._on_second()

    def _on_second(self) -> "PostgresScanner | None":
        if not (self._second and self._second.link):
            return None
        scanner = _SecondScanner(self._second.link, is_source=True, answers=self._answers)
        scanner._size = self._size
        return scanner

    async def _scan(
        self, tables: Mapping[int, Selection], expected: Numbers | None, written: Numbers | None
    ) -> dict[int, Scan]:
        """Narrow down by totals, then by bucket sums, and then list the hashes of the buckets that differ.

        Totals are the cheapest way to show that nothing changed, and bucket sums to find a few changes among many rows
        or on a distant server. A step is skipped for a table whose number of `written` rows says it would not help.
        """
        buckets = dict.fromkeys(tables, _ALL_BUCKETS)
        counts = {n: 0 if written is None else int(written[n]) for n in tables}
        if expected is None:
            async with linear.selecting(self._link, hashes_of(tables), max(counts.values())):
                return await self._listed(tables, buckets)
        is_cheap_to_list = self._size <= _MOST_LISTED_WHOLE and self._link.round_trip <= NEAR
        few = {n: tables[n] for n in tables if 0 < counts[n] <= self._size // _FEW and not is_cheap_to_list}
        if quiet := {n: tables[n] for n in tables if not counts[n]}:
            changed = await self._with_other_totals(quiet, expected.sum(axis=1))
            buckets = {n: buckets[n] for n in tables if n in changed or n not in quiet}
            few |= changed if self._size > _MOST_LISTED_WHOLE else {}
        buckets |= await self._changed_buckets(few, expected, self._size) if few else {}
        buckets = {n: chosen for n, chosen in buckets.items() if chosen.any()}
        return await self._listed(tables, buckets) if buckets else {}

    async def _with_other_totals(self, tables: Mapping[int, Selection], expected: Numbers) -> dict[int, Selection]:
        sums = ", ".join(f"coalesce(sum(h) FILTER (WHERE n = {n}), 0)::text" for n in tables)
        totals = await self._answers.to(self._link, f"SELECT {sums} FROM ({hashes_of(tables)}) r")
        return {n: tables[n] for n, total in zip(tables, totals) if (int(total) - int(expected[n])) % _WRAP}

    async def _changed_buckets(self, tables: Mapping[int, Selection], expected: Numbers, size: int) -> dict[int, Mask]:
        # More buckets make the sums slower, and fewer make the list that follows longer.
        count = 1 << min(15, max(6, size.bit_length() * 3 // 4 - 2))
        [(buckets, sums)] = await self._link.fetch_binary(f"""
            SELECT array_send(array_agg(b::int8)),
                   array_send(array_agg(((s + {(_WRAP << 32) + _WRAP // 2}) % {_WRAP} - {_WRAP // 2})::int8))
            FROM (SELECT {_bucket("k", count)} + n * {count} AS b, sum(h) AS s
                  FROM ({hashes_of(tables, grouped=True)}) r GROUP BY 1) s
        """)
        actual = np.zeros((len(expected), count), np.int64)
        actual.ravel()[_items(buckets)] = _items(sums)
        return {n: actual[n] != expected[n].reshape(-1, count).sum(axis=0) for n in tables}

    async def _listed(self, tables: Mapping[int, Selection], buckets: Mapping[int, Mask]) -> dict[int, Scan]:
        """The hashes of the rows in some buckets of each table."""
        # Choosing nearly all of them would take longer than sending the others too.
        buckets = {n: _ALL_BUCKETS if chosen.mean() > 0.9 else chosen for n, chosen in buckets.items()}
        rows = hashes_of({n: _in_buckets(tables[n], chosen) for n, chosen in buckets.items()})
        lists = ", ".join(f"coalesce(string_agg(pair, '') FILTER (WHERE n = {n}), '') AS of{n}" for n in buckets)
        # In slices, since the driver holds a message several times over while it reads it.
        slices = await self._link.fetch_binary(f"""
            SELECT n, substring(pairs FROM at FOR {_SLICE})
            FROM (SELECT {lists} FROM (SELECT n, int8send(k) || int8send(h) AS pair FROM ({rows}) r OFFSET 0) r) r,
                 LATERAL (VALUES {", ".join(f"({n}, of{n})" for n in buckets)}) each(n, pairs),
                 generate_series(1, length(pairs), {_SLICE}) at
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
        records = len(key_hashes) if key_hashes is not None and self._is_source else 0
        if key_hashes is not None and len(key_hashes) > _NEARLY_ALL * self._size > 0:
            picked_here, key_hashes = key_hashes, None
        if key_hashes is not None and is_own_hash(key):
            wanted = _among_integers(key[0], key_hashes)
            selection = selection.where(f"({wanted} OR {key[0].sql} IS NULL)" if NULL_KEY in key_hashes else wanted)
        # A long list of hashes is slow to plan, and the planner takes it to pass every row.
        planned = selection.sql([expr.sql for expr in (*key, *selection.columns)])
        if key_hashes is not None and not is_own_hash(key):
            selection = selection.where(f"{key_hash(key)} = ANY({_numbers(key_hashes)}::int8[])")
        if key_hashes is None or len(key_hashes) > _MOST_READ_IN_PARALLEL:
            selection = selection.where(NOT_IN_PARALLEL)
        selection = _worked_out_once(selection) if self._is_source else selection
        columns = [printed(expr, padded=self._is_source) for expr in selection.columns]
        sql = selection.sql([key_hash(selection.key), *([row_hash(selection)] if selection.hashed else []), *columns])
        async with linear.selecting(self._link, planned, records), aclosing(copying.read(self._link, sql)) as chunks:
            async for chunk in chunks:
                if len((batch := await paced(len(chunk) // 100, self._parsed, selection, chunk, picked_here)).hashes):
                    yield batch

    def _parsed(self, selection: Selection, chunk: bytes, key_hashes: Numbers | None) -> Batch:
        """The rows, or those that have one of these key hashes."""
        types = [
            _SOURCE_TYPES.get(expr.type, pl.String) if self._is_source else pl.String for expr in selection.columns
        ]
        leading: list[type[pl.DataType]] = [pl.Int64] * (2 if selection.hashed else 1)
        schema = {str(n): kind for n, kind in enumerate([*leading, *types])}
        rows = pl.read_csv(chunk, has_header=False, schema=schema)
        if key_hashes is not None:
            rows = where(rows, among(rows["0"].to_numpy(), key_hashes))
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

    async def joins_by_value(self, ours: Selection, theirs: Selection) -> Sequence[str] | None:
        if not all(a.type in NATIVE and family(a) == family(b) for a, b in zip(ours.columns, theirs.columns)):
            return None
        # A column with such a collation would join 'a' to 'A', and a query does not say what its columns have.
        return None if await self._link.fetch("SELECT FROM pg_collation WHERE NOT collisdeterministic") else ()

    async def estimate(self, selection: Selection) -> float:
        return (await explain(self._link, selection.sql(["1"]))).rows


class _SecondScanner(PostgresScanner):
    """Checks for itself that its tables were not replaced, since the first connection may never open some of them.

    It does so after each task, because the server may end a connection that then stays idle.
    """

    async def _scan(
        self, tables: Mapping[int, Selection], expected: Numbers | None, written: Numbers | None
    ) -> dict[int, Scan]:
        scans = await super()._scan(tables, expected, written)
        await replaced.require_none(self._link)
        return scans

    async def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        async with aclosing(super().read(selection, key_hashes)) as batches:
            async for batch in batches:
                yield batch
        await replaced.require_none(self._link)
