"""Reads a target's rows as stored forms, and hashes them on the server if it can, or else here."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from importer.databases.columns import NO_NUMBERS, Mask, Numbers, among
from importer.databases.contract import Row
from importer.databases.generic.backend import Backend
from importer.databases.generic.forms import as_forms
from importer.databases.generic.link import TargetLink
from importer.databases.local_scanner import hash_by_text
from importer.databases.scanner import BUCKETS, MOST_LISTED, NEIGHBOURS, Batch, Scan, Scanner
from importer.databases.selection import Selection

_WRAP = 1 << 64
_FEW_RECORDS = 2_000
"""Up to this many records, listing a changed table's hashes is as quick as narrowing them down first."""


def batches(
    backend: Backend, selection: Selection, key_hashes: Numbers | None = None, *, lock: bool = False
) -> Iterator[Batch]:
    """The selected rows, or those of them with these key hashes. With `lock`, those that could be locked."""
    parts = [exprs for exprs in (selection.key, selection.hashed) if exprs]
    if backend.sums_hashes:
        hashed = [[backend.hash_of(exprs)] for exprs in parts]
        if key_hashes is not None and 0 < len(key_hashes) <= MOST_LISTED:
            selection = selection.where(backend.among(hashed[0], [[str(n % _WRAP)] for n in key_hashes.tolist()]))
    else:
        hashed = [list(map(backend.printed, exprs)) for exprs in parts]
    printed = list(map(backend.printed, selection.columns))
    wanted = list(dict.fromkeys([*(sql for some in hashed for sql in some), *printed]))
    named = [f"{sql} AS c{n}" for n, sql in enumerate(wanted)]
    backend.connection.start(backend.locking(selection, named) if lock else selection.sql(named))
    for rows in iter(backend.connection.fetch, []):
        read = dict(zip(wanted, zip(*rows)))
        found = [_hashes(backend, [read[sql] for sql in some]) for some in hashed]
        zeros = np.zeros(len(rows), np.int64)
        keys, hashes = found[0] if selection.key else zeros, found[-1] if selection.hashed else zeros
        if key_hashes is not None:
            keep = among(keys, key_hashes)
            keys, hashes, read = keys[keep], hashes[keep], {sql: tuple(compress(read[sql], keep)) for sql in printed}
        yield Batch(keys, hashes, [as_forms(expr.type, read[sql]) for expr, sql in zip(selection.columns, printed)])


def _hashes(backend: Backend, columns: Sequence[Row]) -> Numbers:
    if backend.sums_hashes:
        return np.array(columns[0], np.uint64).view(np.int64)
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
