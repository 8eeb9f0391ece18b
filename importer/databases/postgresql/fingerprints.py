"""Fingerprints that PostgreSQL works out itself, so that an idle tick moves a few bytes."""

import zlib
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from importer.databases.contract import BATCH, Row
from importer.databases.fingerprints import BUCKETS, NEIGHBOURS, NONE, Batch, Fingerprints, Mask, Numbers, Survey, among
from importer.databases.postgresql.dialect import DIALECT, NATIVE, readable
from importer.databases.postgresql.reader import PostgresReader
from importer.databases.selection import Selection, Term

# The server's own hashes take 1.5 for -1.5, 2^32 for 1 and a month for 30 days. These forms are exact, and any other
# type is hashed as its text.
_HASHES = {
    "text": 'hashtextextended({0} COLLATE "C", {1})',
    "varchar": 'hashtextextended({0} COLLATE "C", {1})',
    "bpchar": 'hashbpcharextended({0} COLLATE "C", {1}::int8 + octet_length({0}))',
    "int2": "hashint2extended({0}, {1})",
    "int4": "hashint4extended({0}, {1})",
    "int8": "hashint8extended({0}, ({0} >> 32) # {1})",
    "bool": "hashint4extended({0}::int4, {1})",
    "date": "hashint4extended(CASE WHEN isfinite({0}) THEN {0} - DATE '2000-01-01' "
    "ELSE date_cmp({0}, '2000-01-01') * 2147483647 END, {1})",
}
_ITEM = np.dtype([("length", ">i4"), ("value", ">i8")])
_ARRAY_HEADER = 20
_SLICE = 20_000 * _ITEM.itemsize
_MOST_KEYS_LISTED = 150_000
_WRAP = 1 << 64


def _family(term: Term) -> str:
    return NATIVE.get(term.type or "", term.type or "")


def _hash(terms: Sequence[Term]) -> str:
    """Each column has its own seed, and a last round mixes them, so that two rows that swap a value change the sum."""
    parts = []
    for position, term in enumerate(terms):
        seed = zlib.crc32(f"{position} {_family(term)}".encode())
        form = _HASHES.get(term.type or "") or _HASHES["text"].replace("{0}", "({0})")
        value = term.sql if term.type in _HASHES else readable(term.sql, term.type) + "::text"
        parts.append(f"coalesce({form.format(value, seed)}, 0)")
    return f"hashint4extended(1, {' # '.join(parts)})"


def _is_integer(key: Sequence[Term]) -> bool:
    return len(key) == 1 and _family(key[0]) == "int8"


def _locator(selection: Selection) -> str:
    """An integer key is its own locator, so that its rows are fetched through its index."""
    key = selection.key
    return f"{key[0].sql}::int8" if _is_integer(key) else _hash(key)


def _bucket(locator: str, count: int) -> str:
    return f"(({locator} >> {NEIGHBOURS}) & {count - 1})"


def _items(sent: bytes, header: int = 0) -> NDArray[Any]:
    """The numbers in an array's binary form, or in a slice of it."""
    return np.frombuffer(sent, _ITEM, offset=header)["value"] if sent else NONE


class ServerFingerprints(Fingerprints):
    def __init__(self, reader: PostgresReader, *, padded: bool) -> None:
        """A source's char(n) values keep their padding. A target's are compared without it."""
        self._reader = reader
        self._padded = padded
        self._keys: tuple[Numbers, Sequence[Sequence[Any]]] = (NONE, ())

    def _rows(self, selections: Sequence[Selection], *, keyed: bool = False) -> str:
        branches = []
        for selection in selections:
            key = [f"{term.sql} AS k{n}" for n, term in enumerate(selection.key)] if keyed else []
            locator, row_hash = f"coalesce({_locator(selection)}, 0) AS l", f"{_hash(selection.compared)} AS h"
            branches.append(selection.sql([locator, row_hash, *key]))
        # The planner takes a union to have few groups, and so sums them in parallel; for a table it would sort.
        if not keyed:
            branches.append("SELECT 0::int8, 0::int8 FROM pg_am WHERE false")
        return f"({' UNION ALL '.join(branches)}) r"

    async def survey(self, selections: Sequence[Selection], expected: Numbers | None, size: int) -> Survey | None:
        rows, buckets, where = self._rows(selections), np.ones(BUCKETS, np.bool_), ""
        short = False
        if expected is not None:
            # More buckets make every scan slower, and fewer make the list after a change longer.
            count = 1 << min(15, max(6, size.bit_length() * 3 // 4 - 2))
            changed = await self._changed(rows, expected.reshape(-1, count).sum(axis=0))
            if changed is None:
                return None
            buckets = np.tile(changed, BUCKETS // count)
            short = changed.mean() * size < _MOST_KEYS_LISTED
            bits = np.packbits(changed, bitorder="little").tobytes().hex()
            where = f"WHERE get_bit(decode('{bits}', 'hex'), {_bucket('l', count)}::int4) = 1"
        # A short list brings its keys, since fetching by a locator that is a hash would scan the table again.
        key = selections[0].key
        keyed = short and not _is_integer(key) and all(term.type in NATIVE for term in key)
        names = [f"k{n}" for n in range(len(key))] if keyed else []
        # In slices, since the driver holds a message several times over while it reads it.
        slices = await self._reader.link.fetch(f"""
            SELECT substring(l FROM at FOR {_SLICE}), substring(h FROM at FOR {_SLICE})
                   {"".join(f", CASE WHEN at = {_ARRAY_HEADER + 1} THEN {name} END" for name in names)}
            FROM (SELECT array_send(array_agg(l)) AS l, array_send(array_agg(h)) AS h
                         {"".join(f", array_agg({name}) AS {name}" for name in names)}
                  FROM (SELECT * FROM {self._rows(selections, keyed=keyed)} {where} OFFSET 0) r OFFSET 0) lists,
                 generate_series({_ARRAY_HEADER + 1}, length(l), {_SLICE}) at
        """)
        locators, hashes = (
            np.concatenate([NONE, *(_items(part[n]) for part in slices)], dtype=np.int64) for n in (0, 1)
        )
        if keyed and slices:
            self._keys = (locators, slices[0][2:])
        return Survey(buckets, locators, hashes)

    def keys(self, locators: Numbers) -> Mapping[int, Row]:
        found, columns = self._keys
        places = np.flatnonzero(among(found, np.sort(locators))).tolist()
        return {int(found[n]): tuple(column[n] for column in columns) for n in places}

    async def _changed(self, rows: str, expected: Numbers) -> Mask | None:
        """The buckets whose sums differ. The sums are sent only if their total does."""
        [(buckets, sums)] = await self._reader.link.fetch(f"""
            WITH differ_sums AS MATERIALIZED (
                SELECT {_bucket("l", len(expected))} AS b, sum(h) AS s FROM {rows} GROUP BY 1),
            differ_gate AS (
                SELECT (coalesce(sum(s), 0) - ({expected.sum()})) % {_WRAP} <> 0 AS open FROM differ_sums)
            SELECT CASE WHEN (SELECT open FROM differ_gate) THEN coalesce(array_send(array_agg(b::int8)), '') END,
                   array_send(array_agg(((s + {(_WRAP << 32) + _WRAP // 2}) % {_WRAP} - {_WRAP // 2})::int8))
            FROM differ_sums WHERE (SELECT open FROM differ_gate)
        """)
        if buckets is None:
            return None
        actual = np.zeros_like(expected)
        actual[_items(buckets, _ARRAY_HEADER)] = _items(sums, _ARRAY_HEADER)
        changed: Mask = actual != expected
        return changed

    async def rows(self, selection: Selection, locators: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        locator = _locator(selection)
        if locators is not None:
            wanted = f"{locator.removesuffix('::int8')} = ANY({DIALECT.array(locators.tolist(), 'int8')})"
            selection = selection.where(f"({wanted} OR {locator} IS NULL)" if 0 in locators else wanted)
        terms = [self.readable(*term) for term in selection.terms]
        sql = selection.sql([f"coalesce({locator}, 0)", _hash(selection.compared), *terms])
        if selection.few or (locators is not None and len(locators) <= BATCH):
            # A cursor costs two more round trips, and rules out a parallel scan.
            if records := await self._reader.link.fetch(sql):
                found, hashes, *columns = zip(*records)
                yield Batch(found, hashes, columns)
            return
        async with aclosing(self._reader.stream(sql)) as stream:
            async for rows in stream:
                found, hashes, *columns = zip(*rows)
                yield Batch(found, hashes, columns)

    async def columns(self, selection: Selection) -> AsyncGenerator[list[Sequence[Any]], None]:
        async with aclosing(self._reader.stream(selection.sql([self.readable(*t) for t in selection.terms]))) as stream:
            async for rows in stream:
                yield list(zip(*rows))

    def alike(self, ours: Selection, theirs: Selection, other: Fingerprints) -> bool:
        families = [[_family(term) for term in side.compared] for side in (ours, theirs)]
        return isinstance(other, ServerFingerprints) and families[0] == families[1]

    def readable(self, sql: str, type: str | None) -> str:
        return readable(sql, type, padded=self._padded)
