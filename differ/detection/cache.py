"""The fingerprints of the records that are known to need no write. It is a cache: losing it costs one slower run.

An entry pairs the fingerprints of the very values that were compared, on each side and in each table, and is valid
only while both sides still show them. So narrowing can err only towards too many candidates.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from importer.databases.integers import NO_NUMBERS, Mask, Numbers, among, sort_order
from importer.databases.scanner import BUCKETS, Scan, bucket_of, bucket_sums

SOURCE, TARGET = 0, 1
Places = NDArray[np.intp]

AT_ONCE = 100_000
"""Keeps NumPy's temporary arrays small beside the cache itself."""


def _on_both_sides(stored: NDArray[Any]) -> NDArray[Any]:
    return stored if len(stored) == 2 else np.broadcast_to(stored, (2, *stored.shape[1:]))


class FingerprintCache:
    """Arrays have an axis for the side, then one for the table if they hold fingerprints, and one for the entry.

    A fingerprint of zero means that there are no such rows. The first table is the top one. While every entry is the
    same on both sides, as it is for a plain copy of a table, only one side is stored.
    """

    def __init__(self, tables: int) -> None:
        self._key_hashes = np.empty((1, 0), np.int64)
        self._fingerprints = np.empty((1, tables, 0), np.int64)
        self._buckets = np.empty((1, 0), np.uint16)
        self._used = 0
        self.sums = np.zeros((2, tables, BUCKETS), np.int64)
        self.entries = 0
        self.sources = 0
        """How many entries have a top row in the source."""
        self.missing = 0
        """How many have one in the target only."""

    @property
    def key_hashes(self) -> Numbers:
        return _on_both_sides(self._key_hashes)

    @property
    def fingerprints(self) -> Numbers:
        return _on_both_sides(self._fingerprints)

    def has_top(self, side: int, places: Places) -> Mask:
        found: Mask = self.fingerprints[side, 0, places] != 0
        return found

    def on_side(self, side: int, places: Places) -> Places:
        """The entries, among these, that have rows on a side."""
        return places.compress(self.fingerprints[side].take(places, axis=1).any(axis=0))

    def source_only(self) -> Places:
        """The entries that have a top row in the source and none in the target."""
        tops = self.fingerprints[:, 0, : self._used]
        return np.flatnonzero((tops[SOURCE] != 0) & (tops[TARGET] == 0))

    def with_rows(self, table: int) -> Mask:
        """Which entries have rows in a table on both sides."""
        ours, theirs = self.fingerprints[:, table, : self._used]
        found: Mask = (ours != 0) & (theirs != 0)
        return found

    def _in_buckets(self, side: int, buckets: Mask) -> Places:
        return np.flatnonzero(buckets.take(_on_both_sides(self._buckets)[side, : self._used]))

    def find(self, side: int, key_hashes: Numbers) -> Places:
        """The entries that have one of these key hashes on a side."""
        if not len(key_hashes) or not self.entries:
            return np.empty(0, np.intp)
        buckets = np.zeros(BUCKETS, np.bool_)
        buckets[bucket_of(key_hashes)] = True
        places = self._in_buckets(side, buckets)
        return self.on_side(side, places[among(self.key_hashes[side, places], key_hashes)])

    def changed(self, side: int, table: int, scan: Scan, only: Numbers | None = None) -> tuple[Numbers, Numbers]:
        """The key hashes whose fingerprint in one table is not the cached one, and the fingerprint that each has now.

        A scan has all the rows of its buckets or, if it was of `only` some records, all of theirs.
        """
        if only is not None:
            return self._changed(side, table, scan.key_hashes, scan.hashes, self.find(side, only))
        buckets = scan.buckets & (bucket_sums(scan.key_hashes, scan.hashes) != self.sums[side, table])
        of_rows, found = bucket_of(scan.key_hashes), [(NO_NUMBERS, NO_NUMBERS)]
        numbers = np.flatnonzero(buckets)
        for some in np.array_split(
            numbers, 1 + max(self.entries, len(of_rows)) * len(numbers) // BUCKETS // (2 * AT_ONCE)
        ):
            chosen = np.zeros(BUCKETS, np.bool_)
            chosen[some] = True
            rows = np.flatnonzero(chosen.take(of_rows))
            found.append(
                self._changed(side, table, scan.key_hashes[rows], scan.hashes[rows], self._in_buckets(side, chosen))
            )
        return np.concatenate([keys for keys, _ in found]), np.concatenate([sums for _, sums in found])

    def _changed(
        self, side: int, table: int, keys: Numbers, hashes: Numbers, places: Places
    ) -> tuple[Numbers, Numbers]:
        """Each key's rows are summed with its cached fingerprint taken off, which leaves zero where nothing changed."""
        cached = self.fingerprints[side, table, places]
        places, cached = places[cached != 0], cached[cached != 0]
        keys = np.concatenate([keys, self.key_hashes[side, places]])
        if not len(keys):
            return NO_NUMBERS, NO_NUMBERS
        order = sort_order(keys)
        keys = keys[order]
        starts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
        now = np.add.reduceat(np.concatenate([hashes, np.zeros_like(cached)])[order], starts)
        differs = now != np.add.reduceat(np.concatenate([np.zeros_like(hashes), cached])[order], starts)
        return keys[starts[differs]], now[differs]

    def drop(self, places: Places) -> None:
        """Forget some entries."""
        chosen = np.zeros(self._used, np.bool_)
        chosen[places] = True
        places = np.flatnonzero(chosen)
        for start in range(0, len(places), AT_ONCE):
            self._account(places[start : start + AT_ONCE], -1)
        self._fingerprints[:, :, places] = 0

    def add(self, key_hashes: Numbers, fingerprints: Numbers) -> None:
        """Add entries. This may move the others, so that places found earlier mean nothing."""
        count = key_hashes.shape[1]
        if len(self._key_hashes) == 1 and all(np.array_equal(*given) for given in (key_hashes, fingerprints)):
            key_hashes, fingerprints = key_hashes[:1], fingerprints[:1]
        elif len(self._key_hashes) == 1:
            self._move(2, self._key_hashes.shape[1])
        self.reserve(count)
        for start in range(0, count, AT_ONCE):
            some = slice(start, min(count, start + AT_ONCE))
            places = slice(self._used, self._used + some.stop - start)
            self._key_hashes[:, places] = key_hashes[:, some]
            self._fingerprints[:, :, places] = fingerprints[:, :, some]
            self._buckets[:, places] = bucket_of(key_hashes[:, some])
            self._used = places.stop
            self._account(places, 1)

    def _account(self, places: Places | slice, sign: int) -> None:
        fingerprints, buckets = self.fingerprints[:, :, places], _on_both_sides(self._buckets)[:, places]
        for side, table in np.ndindex(fingerprints.shape[:2]):
            (np.add if sign > 0 else np.subtract).at(self.sums[side, table], buckets[side], fingerprints[side, table])
        in_source, in_target = fingerprints[:, 0] != 0
        self.entries += sign * int(np.count_nonzero(fingerprints.any(axis=(0, 1))))
        self.sources += sign * int(np.count_nonzero(in_source))
        self.missing += sign * int(np.count_nonzero(in_target & ~in_source))

    def reserve(self, count: int) -> None:
        """Make room for more entries, where dropped ones were if that is enough."""
        sides, room = self._key_hashes.shape
        if self._used + count > room:
            grows = self.entries + count > room - self.entries // 50
            self._move(sides, (self.entries + count) * 9 // 8 + 1000 if grows else room)

    def _move(self, sides: int, room: int) -> None:
        """Move the entries to the start of arrays of this size."""
        live = self._fingerprints[:, :, : self._used].any(axis=(0, 1))
        for name in ("_key_hashes", "_fingerprints", "_buckets"):
            before = getattr(self, name)
            shape = (sides, *before.shape[1:-1], room)
            after = before if shape == before.shape else np.empty(shape, before.dtype)
            for row in np.ndindex(shape[:-1]):
                after[row][: self.entries] = _on_both_sides(before)[row][: self._used][live]
            setattr(self, name, after)
        self._used = self.entries
