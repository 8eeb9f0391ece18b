"""Reads the candidates from both sides, into parts that can be compared one at a time."""

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from importer.candidates import Candidates, fingerprint
from importer.concurrency import together
from importer.databases.columns import NO_NUMBERS, among, hash_rows
from importer.definition import Scope
from importer.read.records import ROWS_A_PART, Records, SourceRecords, none_skipped
from importer.read.source import SourceReader, Wanted
from importer.read.target import TargetReader
from importer.spool import Spool


class Part(NamedTuple):
    """The same whole records on both sides."""

    source: Records
    target: Records
    scanned: bool
    """Whether scans of the source see these records. They do not see one that has moved to another campus."""

    @property
    def rows(self) -> int:
        return sum(map(len, (*self.source, *self.target)))


class _Planned(NamedTuple):
    records: SourceRecords
    number: int
    gone: pl.DataFrame | None
    """The keys of records that the source does not have, which are compared along with it."""


class Sides:
    """What one run has read."""

    def __init__(self, source: SourceReader, target: TargetReader, scope: Scope, candidates: Candidates) -> None:
        self._source = source
        self._target = target
        self._scope = scope
        self.candidates = candidates
        wanted = Wanted(scope, candidates.sources, candidates.source_keys, candidates.conditions)
        self._scanned = SourceRecords(source, wanted, candidates.unchanged, hashed=candidates.hashed)
        self._readings = [self._scanned]
        self._planned: list[_Planned] = []
        self._targets: Spool[Records] = Spool()
        self.gone = pl.DataFrame()
        """The keys that were asked for, and that the source does not have."""
        self.target_was_empty = False
        self.target_keys = NO_NUMBERS
        """The key hashes of the target records that were read, if the candidates are to be hashed."""

    @property
    def found(self) -> int:
        """How many of the candidates that were named by their source key hashes the source has."""
        return len(self._scanned.converted_keys)

    @property
    def size(self) -> int:
        return sum(len(records.converted_keys) for records in self._readings) + len(self.gone)

    @property
    def messages(self) -> list[str]:
        return self._scanned.messages

    async def read(self, snapshot: AsyncExitStack) -> None:
        """Read everything, and let go of the source as soon as can be."""
        candidates = self.candidates
        _, asked = await together(self._scanned.read_top(), self._target.keys(candidates.targets))
        self.target_was_empty = candidates.targets is None and asked.is_empty()
        if candidates.keys is not None:
            asked = pl.concat([asked, candidates.keys])
        self.gone = _lacking(asked, self._scanned).unique(maintain_order=True) if len(asked) else asked
        if not self._absence_is_known():
            await self._look_for_the_rest()
        self._plan()

        async def finish_source() -> None:
            for records in self._readings:
                await records.read_children()
            await snapshot.aclose()

        await together(finish_source(), self._read_target())

    def _absence_is_known(self) -> bool:
        """A record is gone only if the import's own query, with no campus or date filter, lacks it.

        No fingerprint is trusted with that where it would remove a row.
        """
        bound, candidates = self._source.bound, self.candidates
        if not candidates.full or self._scope.campuses or bound.detection_query:
            return False
        return candidates.sources is None or not any(at.removes for at in bound.levels if at.mark or not at.parent)

    async def _look_for_the_rest(self) -> None:
        keys, absent = self.gone, self.candidates.absent
        if absent is not None:
            keys = pl.concat([keys, _lacking(absent, self._scanned)])
        if len(keys):
            wanted = await self._source.find(keys, Scope(terms=self._scope.terms))
            found = SourceRecords(self._source, wanted, {}, hashed=False)
            await found.read_top()
            self._readings.append(found)
            self.gone = _lacking(self.gone, found)

    def _plan(self) -> None:
        """Missing records go with the last of the others, so that a small run writes with one statement a table."""
        gone = list(self.gone.iter_slices(ROWS_A_PART // len(self._source.bound.levels)))
        last = max(self._scanned.parts - 1, 0)
        numbers = range(max(self._scanned.parts, last + len(gone)))
        self._planned = [_Planned(self._scanned, n, keys) for n, keys in zip_longest(numbers, [None] * last + gone)]
        self._planned += [_Planned(found, n, None) for found in self._readings[1:] for n in range(found.parts)]

    async def _read_target(self) -> None:
        bound = self._source.bound
        met = [NO_NUMBERS]
        for place, (records, number, gone) in enumerate(self._planned):
            keys = records.keys(number)
            keys = keys if gone is None else pl.concat([keys, gone.with_columns(**none_skipped(bound))])
            found = await self._target.records(keys, hashed=self.candidates.hashed)
            self._targets.add(found, sum(map(len, found)), place)
            met += [found[0]["target_key"].to_numpy()] if self.candidates.hashed else []
        self.target_keys = np.concatenate(met)

    def parts(self) -> Iterator[Part]:
        """Each part, once."""
        for place, (records, number, _) in enumerate(self._planned):
            [target] = self._targets.take(place)
            yield Part(records.take(number), target, records is self._scanned)

    def orphans(self) -> Sequence[pl.DataFrame]:
        """The fingerprints of source rows that belong to no record. A scan sees them, so they are cached too."""
        if not self._scanned.orphans:
            return []
        hashes = [
            pl.concat(frames).rename({"source_hash": fingerprint("source", number)})
            for number, frames in self._scanned.orphans.items()
        ]
        return [pl.concat(hashes, how="diagonal").group_by("source_key").sum()]


def _lacking(keys: pl.DataFrame, records: SourceRecords) -> pl.DataFrame:
    return keys.filter(~among(hash_rows(keys).to_numpy(), records.converted_keys))
