"""Reads a target's rows as stored forms, and hashes them on the server if it can, or else here."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from importer.databases.columns import Values, chosen
from importer.databases.generic.backend import Backend
from importer.databases.generic.forms import as_forms
from importer.databases.generic.link import TargetLink
from importer.databases.integers import NO_NUMBERS, Mask, Numbers, among
from importer.databases.local_scanner import hash_by_text
from importer.databases.scanner import BUCKETS, MOST_LISTED, NEIGHBOURS, Batch, Scan, Scanner
from importer.databases.selection import Expression, Selection

_WRAP = 1 << 64
_FEW_RECORDS = 2_000
"""Up to this many records, listing a changed table's hashes is as quick as narrowing them down first."""


def batches(
    backend: Backend, selection: Selection, key_hashes: Numbers | None = None, *, lock: bool = False
) -> Iterator[Batch]:
    """The selected rows, or those of them with these key hashes. With `lock`, those that could be locked."""
    parts = [exprs for exprs in (selection.key, selection.hashed) if exprs]
    if backend.sums_hashes:
        parts = [(Expression(backend.hash_of(exprs), "hash"),) for exprs in parts]
        if key_hashes is not None and 0 < len(key_hashes) <= MOST_LISTED:
            listed = [[str(n % _WRAP)] for n in key_hashes.tolist()]
            selection = selection.where(backend.among([parts[0][0].sql], listed))
    wanted = list(dict.fromkeys(chain(*parts, selection.columns)))
    for page in _pages(backend, selection, wanted, lock):
        read = dict(zip(wanted, page))
        found = [_hashes(backend, [read[expr] for expr in some]) for some in parts]
        zeros = np.zeros(len(page[0]), np.int64)
        keys, hashes = found[0] if selection.key else zeros, found[-1] if selection.hashed else zeros
        if key_hashes is not None:
            keep = among(keys, key_hashes)
            keys, hashes, read = keys[keep], hashes[keep], {e: chosen(read[e], keep) for e in selection.columns}
        yield Batch(keys, hashes, [as_forms(expr.type, read[expr]) for expr in selection.columns])


def _pages(backend: Backend, rows: Selection, exprs: Sequence[Expression], lock: bool) -> Iterator[Sequence[Values]]:
    """Some of the rows at a time, by column."""
    if packed := backend.packed(rows, exprs, lock=lock):
        yield from [packed] if len(packed[0]) else []
        return
    named = [f"{backend.printed(expr)} AS c{n}" for n, expr in enumerate(exprs)]
    backend.connection.start(backend.locking(rows, named) if lock else rows.sql(named))
    yield from (list(zip(*some)) for some in iter(backend.connection.fetch, []))


def _hashes(backend: Backend, columns: Sequence[Values]) -> Numbers:
    if backend.sums_hashes:
        return pl.Series(columns[0], dtype=pl.UInt64).reinterpret(signed=True).to_numpy()
    return hash_by_text(columns)


class GenericScanner(Scanner):
    """No engine here shows cheaply and surely that nobody has written to a table, so every scan hashes every row."""

    def __init__(self, link: TargetLink) -> None:
        self._link = link
        self._backend = link.backend

    async def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        for batch in await self._link.call(lambda: list(batches(self._backend, selection, key_hashes))):
            yield batch

    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: Numbers | None = None
    ) -> list[Scan | None]:
        def scan(n: int, rows: Selection) -> Scan | None:
            buckets = np.ones(BUCKETS, np.bool_)
            if expected is not None and self._backend.sums_hashes:
                if (written is None or not written[n]) and self._has_total(rows, int(expected[n].sum())):
                    return None
                if size > _FEW_RECORDS:
                    rows, buckets = self._in_changed_buckets(rows, expected[n], size)
            found = list(batches(self._backend, replace(rows, columns=()))) if buckets.any() else []
            keys, hashes = (np.concatenate([NO_NUMBERS, *(batch[part] for batch in found)]) for part in (0, 1))
            return Scan(buckets, keys, hashes)

        return await self._link.call(lambda: [scan(n, rows) for n, rows in enumerate(selections)])

    def _has_total(self, rows: Selection, expected: int) -> bool:
        if rows.alone and not rows.conditions:
            rows = replace(rows, tables=rows.alone)
        [(total,)] = self._backend.fetch(rows.sql([f"SUM({self._backend.hash_of(rows.hashed)})"]))
        return (int(total or 0) - expected) % _WRAP == 0

    def _in_changed_buckets(self, rows: Selection, expected: Numbers, size: int) -> tuple[Selection, Mask]:
        """The rows in the buckets whose sums are not as expected, and those buckets."""
        # More buckets make the sums slower, and fewer make the list that follows longer.
        count = 1 << min(14, size.bit_length() * 3 // 4)
        bucket = f"(({self._backend.hash_of(rows.key)} >> {NEIGHBOURS}) & {count - 1})"
        sums = np.zeros(count, np.uint64)
        query = rows.sql([f"{bucket} AS differ_bucket", f"SUM({self._backend.hash_of(rows.hashed)})"])
        for number, total in self._backend.fetch(f"{query} GROUP BY differ_bucket"):
            sums[number] = int(total) % _WRAP
        changed = sums.view(np.int64) != expected.reshape(-1, count).sum(axis=0)
        if changed.any() and not changed.all():
            rows = rows.where(self._backend.among([bucket], [[str(n)] for n in np.flatnonzero(changed)]))
        return rows, np.tile(changed, BUCKETS // count)
