"""Reads the candidates from both sides, into parts that can be compared one at a time."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, aclosing
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

from importer.candidates import Candidates, fingerprint
from importer.concurrency import paced, together
from importer.databases.columns import hash_rows
from importer.databases.integers import Numbers, among
from importer.definition import Scope
from importer.read.moves import in_other_terms
from importer.read.records import Records, SourceRecords, records_a_part
from importer.read.related import other_parents
from importer.read.source import SourceReader, Wanted
from importer.read.target import TargetReader
from importer.read.target_parts import TargetParts


class Part(NamedTuple):
    """The same whole records on both sides."""

    source: Records
    target: Records
    scanned: bool
    """Whether scans of the source see these records. They do not see one that has moved to another campus."""

    @property
    def rows(self) -> int:
        return sum(map(len, (*self.source, *self.target)))


class Sides:
    """What one run has read."""

    def __init__(self, source: SourceReader, target: TargetReader, scope: Scope, candidates: Candidates) -> None:
        self.left_to_others: list[str] = []
        """A sentence about each other import that has records which this one's source lacks."""
        self._source = source
        self._target = target
        self._scope = scope
        self.candidates = candidates
        wanted = Wanted(
            scope,
            candidates.sources,
            candidates.source_keys,
            candidates.conditions,
            candidates.full,
            candidates.joining,
        )
        self._scanned = SourceRecords(source, wanted, candidates.unchanged, hashed=candidates.hashed)
        self._readings = [self._scanned]
        self._places: dict[tuple[SourceRecords, int], int] = {}
        """For each part, its place among the `_targets`. One that is planned twice has the later place."""
        self._targets = TargetParts(target, source.bound, candidates)
        self.gone = pl.DataFrame()
        """The keys that were asked for, and that the source does not have."""
        self.target_was_empty = False

    @property
    def target_keys(self) -> Numbers:
        """The key hashes of the target records in all the `parts` given, if the candidates are to be hashed."""
        return self._targets.met(list(self._places.values()))

    @property
    def found(self) -> int:
        """How many of the candidates that were named by their source key hashes the source has."""
        return len(self._scanned.converted_keys)

    @property
    def size(self) -> int:
        return sum(len(records.converted_keys) for records in self._readings) + len(self.gone)

    @property
    def messages(self) -> list[str]:
        return [*self._scanned.messages, *self.left_to_others]

    async def read(self, snapshot: AsyncExitStack) -> None:
        """Read the source, and release it as early as possible. The target's rows are read meanwhile, or later."""
        await together(self._read_source(snapshot), self._targets.read())

    async def _read_source(self, snapshot: AsyncExitStack) -> None:
        async def on_first_connection() -> None:
            await self._read_tops()
            await self._scanned.read_other_children()

        await self._scanned.open_second()
        await together(on_first_connection(), self._scanned.read_children_meanwhile())
        for records in self._readings:
            await records.read_children()
        if self._source.bound.movable and not (self.candidates.is_empty or self.candidates.sources is None):
            await self._read_other_parents()
        await snapshot.aclose()
        self._targets.stop()

    async def _read_tops(self) -> None:
        """Read the top rows of all the candidates that the source has, and plan the parts."""
        candidates, scanned = self.candidates, self._scanned
        _, asked = await together(scanned.read_top(partial(self._plan, scanned)), self._target.keys(candidates.targets))
        self.target_was_empty = candidates.targets is None and asked.is_empty()
        if candidates.keys is not None:
            asked = pl.concat([asked, candidates.keys])
        self.gone = _lacking(asked, self._scanned).unique(maintain_order=True) if len(asked) else asked
        if not self._absence_is_known():
            await self._look_for_the_rest()
        await self._look_elsewhere()
        self._plan_the_rest()

    async def _read_other_parents(self) -> None:
        """Read the other parent of each child that moves, since a move is seen only if both are compared.

        Those parents may have other children that move, so this repeats until no more are found.
        """
        source, names, readings, gone = self._source, self._source.bound.key_names, list(self._readings), self.gone
        known = gone
        while True:
            keys = pl.concat([gone, *(each.keys(n)[names] for each in readings for n in range(each.parts))])
            known = pl.concat([known, keys])
            others = await other_parents(source, self._target, self._scope, readings, keys, full=self.candidates.full)
            if (others := others.join(known, on=names, how="anti")).is_empty():
                return
            known, earlier, count, self.gone = pl.concat([known, others]), self.gone, len(self._readings), others
            await self._read_too(await source.find(others, Scope(terms=self._scope.terms)))
            await self._look_elsewhere()
            readings, gone, self.gone = self._readings[count:], self.gone, pl.concat([earlier, self.gone])
            for found in readings:
                await found.read_children()
                for number in range(max(found.parts, 1)):
                    self._plan(found, number, gone if found is readings[0] and not number else None)

    def _absence_is_known(self) -> bool:
        """Whether the records that were not read are surely gone, so that the source need not be asked for their keys.

        A record is gone only if the import's own query, with no campus or date filter, lacks it. Fingerprints are never
        trusted to show that where it would remove a row.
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
            await self._read_too(await self._source.find(keys, Scope(terms=self._scope.terms)))

    async def _look_elsewhere(self) -> None:
        """Take out of `gone` the records that have moved to another term, and those that another import has."""
        if moved := await in_other_terms(self._source, self._target, self._scope, self.gone):
            await self._read_too(moved)
        if self._source.leave_to_others:
            self.gone, left = await self._source.leave_to_others(self.gone)
            self.left_to_others += left

    async def _read_too(self, wanted: Wanted) -> None:
        found = SourceRecords(self._source, wanted, {}, hashed=False)
        await found.read_top()
        self._readings.append(found)
        self.gone = _lacking(self.gone, found)

    def _plan(self, records: SourceRecords, number: int, gone: pl.DataFrame | None = None) -> None:
        """`gone` has the keys of records that the source does not have, which are compared in this part."""
        self._places[records, number] = self._targets.ask(partial(records.keys, number, gone))

    def _plan_the_rest(self) -> None:
        """Plan the remaining parts.

        Missing records join the last one, so that a small run has one statement a table.
        """
        gone = list(self.gone.iter_slices(records_a_part(self._source.bound)))
        last = max(self._scanned.parts - 1, 0)
        for number, keys in zip_longest(range(last, max(self._scanned.parts, last + len(gone))), gone):
            self._plan(self._scanned, number, keys)
        for found in self._readings[1:]:
            for number in range(found.parts):
                self._plan(found, number)

    @property
    def part_count(self) -> int:
        return len(self._places)

    async def parts(self) -> AsyncGenerator[Part, None]:
        """Each part, once."""
        planned = iter(self._places)
        async with aclosing(self._targets.each(list(self._places.values()))) as targets:
            async for target in targets:
                records, number = next(planned)
                yield Part(await paced(records.rows_in(number), records.take, number), target, records is self._scanned)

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
