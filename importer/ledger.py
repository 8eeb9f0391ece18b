"""The fingerprints of the records that are known to need no write. It is a cache: losing it costs one slower run.

An entry pairs the fingerprints of the very values that were compared, one for each side, and stands only while both
sides still show them. So narrowing can err only towards too many candidates.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from importer.databases.contract import Row
from importer.databases.fingerprints import (
    BUCKETS,
    NONE,
    Mask,
    Numbers,
    Survey,
    among,
    bucket_of,
    bucket_sums,
    distinct,
)
from importer.databases.target import WriteMarker

SOURCE, TARGET = 0, 1
Places = NDArray[np.intp]

_ADDED_AT_ONCE = 50_000
"""Keeps NumPy's temporary arrays small beside the ledger itself."""


@dataclass
class Pending:
    """The records that the last run could not settle, which are candidates whether or not they change."""

    sources: dict[int, Row] = field(default_factory=dict)
    """Their keys as the source has them, by locator."""
    targets: set[Row] = field(default_factory=set)
    overflowed: bool = False
    """They were too many to list, so only a survey of both sides finds them again."""


class Ledger:
    """A fingerprint of zero means that the side has no such record."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._locators = np.empty((2, 0), np.int64)
        self._fingerprints = np.empty((2, 0), np.int64)
        self._buckets = np.empty((2, 0), np.uint16)
        self._used = 0
        self.sums = np.zeros((2, BUCKETS), np.int64)
        self.counts = np.zeros(2, np.int64)
        self.pending = Pending()
        self.absent: set[Row] = set()
        """The keys of settled missing records, where one could return in a campus that no survey covers."""
        self.refused: Mapping[int, str] = {}
        """Why the target refused a record, by its fingerprint in the source."""
        self.witness: WriteMarker | None = None
        """Taken by the last run after which every target record in scope was settled or pending."""
        self.entries = 0

    @property
    def missing(self) -> int:
        """How many entries are in the target only."""
        return self.entries - int(self.counts[SOURCE])

    def _places(self, side: int, buckets: Mask) -> Places:
        places = np.flatnonzero(buckets.take(self._buckets[side, : self._used]))
        return places.compress(self._fingerprints[side, places] != 0)

    def find(self, side: int, locators: Numbers) -> Places:
        """The entries that have one of these locators on a side."""
        if not len(locators) or not self.entries:
            return np.empty(0, np.intp)
        buckets = np.zeros(BUCKETS, np.bool_)
        buckets[bucket_of(locators)] = True
        places = self._places(side, buckets)
        return places[among(self._locators[side, places], np.sort(locators))]

    def locators(self, side: int, places: Places) -> Numbers:
        """A side's locators for those of the entries that have one."""
        found: Numbers = self._locators[side, places[self._fingerprints[side, places] != 0]]
        return found

    def fingerprints(self, side: int, places: Places) -> dict[int, int]:
        """The same, each with its fingerprint."""
        places = places[self._fingerprints[side, places] != 0]
        return dict(zip(self._locators[side, places].tolist(), self._fingerprints[side, places].tolist()))

    def compare(self, side: int, survey: Survey, *, complete: bool) -> tuple[Numbers, Numbers, Places]:
        """The locators and fingerprints that no entry vouches for, and the entries that no longer stand.

        A `complete` survey has all the rows of its buckets, so an entry that it lacks is gone.
        """
        locators, hashes = survey.locators, survey.hashes
        if complete and self.entries:
            buckets = survey.buckets & (bucket_sums(locators, hashes) != self.sums[side])
            keep = buckets.take(bucket_of(locators))
            locators, hashes, places = locators[keep], hashes[keep], self._places(side, buckets)
        else:
            places = self.find(side, locators)
        if not len(locators):
            return NONE, NONE, places
        order = np.argsort(locators)
        locators = locators[order]
        starts = np.flatnonzero(np.concatenate(([True], locators[1:] != locators[:-1])))
        locators, fingerprints = locators[starts], np.add.reduceat(hashes[order], starts)
        at = np.searchsorted(locators, self._locators[side, places]).clip(max=len(locators) - 1)
        stands = (locators[at] == self._locators[side, places]) & (fingerprints[at] == self._fingerprints[side, places])
        new = np.ones(len(locators), np.bool_)
        new[at[stands]] = False
        return locators[new], fingerprints[new], places[~stands]

    def drop(self, places: Places) -> None:
        """Forget some entries."""
        if not len(places):
            return
        places = distinct(places)
        self._account(places, -1)
        self._fingerprints[:, places] = 0

    def add(self, locators: Numbers, fingerprints: Numbers) -> None:
        """Add entries, given as arrays of two rows: the source's and the target's."""
        count = locators.shape[1]
        if self._used + count > self._locators.shape[1]:
            self._make_room(count)
        for start in range(0, count, _ADDED_AT_ONCE):
            some = slice(start, min(count, start + _ADDED_AT_ONCE))
            places = slice(self._used, self._used + some.stop - start)
            self._locators[:, places], self._fingerprints[:, places] = locators[:, some], fingerprints[:, some]
            self._buckets[:, places] = bucket_of(locators[:, some])
            self._used = places.stop
            self._account(places, 1)

    def _account(self, places: Places | slice, sign: int) -> None:
        fingerprints = self._fingerprints[:, places]
        for side in (SOURCE, TARGET):
            (np.add if sign > 0 else np.subtract).at(self.sums[side], self._buckets[side, places], fingerprints[side])
        self.counts += sign * np.count_nonzero(fingerprints, axis=1)
        self.entries += sign * int(np.count_nonzero(fingerprints.any(axis=0)))

    def _make_room(self, count: int) -> None:
        live = self._fingerprints[:, : self._used].any(axis=0)
        size = (self.entries + count) * 9 // 8 + 1000
        for name in ("_locators", "_fingerprints", "_buckets"):
            old = getattr(self, name)
            new = np.empty((2, size), old.dtype)
            for side in (SOURCE, TARGET):
                new[side, : self.entries] = old[side, : self._used][live]
            setattr(self, name, new)
        self._used = self.entries
