"""Gathers the source's rows into parts that each hold whole records, so that a large run needs little memory."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.concurrency import paced
from importer.databases.columns import hash_rows
from importer.databases.frames import extended, renamed, where
from importer.databases.integers import NO_NUMBERS, Numbers, among, distinct, places_among
from importer.databases.scanner import MOST_LISTED, Scanner
from importer.errors import MustJoinError
from importer.read.orphans import ParentedRows, without_parents
from importer.read.source import SourceReader, Wanted
from importer.schema.bound import BoundImport, Level, new
from importer.schema.queries import can_list
from importer.spool import Spool

_VALUES_A_PART = 260_000
_BYTES_A_PART = 24 << 20
"""Of top rows, which matters only if they have long texts."""
_FEW_ROWS = 200
_LEFT_OUT_BY_CAMPUS = 10
"""For each record, so many of other campuses' rows take about as long to read as a join would take to drop them."""

Records = list[pl.DataFrame]
"""Whole records on one side: a frame of rows for each level, in the order of the levels."""


def records_a_part(bound: BoundImport) -> int:
    """How many records go into one part. Memory grows with the values, and each child is taken to have two rows."""
    values = sum(len(level.stored) * (2 if level.parent else 1) for level in bound.levels)
    return -(-_VALUES_A_PART // (values + (len(bound.root.source) if bound.label else 0)))


def skipped(child: Level) -> str:
    """The column of a top row that says that its record's rows of a child were not read."""
    return f"skipped{child.number}"


def none_skipped(bound: BoundImport) -> dict[str, bool]:
    return dict.fromkeys(map(skipped, bound.levels[1:]), False)


def with_skipped(bound: BoundImport, tops: pl.DataFrame, key: str, unchanged: Mapping[int, Numbers]) -> pl.DataFrame:
    """Top rows that say which children are skipped. `unchanged` has, for a child, the values of `key` for that."""
    found = {skipped(at): among(tops[key].to_numpy(), unchanged.get(at.number, NO_NUMBERS)) for at in bound.levels[1:]}
    return tops.hstack([pl.Series(*each) for each in found.items()])


def joined_targets(bound: BoundImport, sides: Sequence[Records]) -> Records:
    """Several readings of the target's records, as one."""
    if len(sides) == 1:
        return sides[0]
    joined = []
    for level in bound.levels:
        frames, start = [], 0
        for side in sides:
            rows = side[level.number]
            frames.append(extended(rows, target_parent=rows["target_parent"] + start) if level.parent else rows)
            start += len(side[level.parent.number]) if level.parent else 0
        joined.append(pl.concat(frames, how="diagonal_relaxed", rechunk=True))
    return joined


class SourceRecords:
    """Reads each table once: first the top one, then the children."""

    def __init__(self, source: SourceReader, wanted: Wanted, unchanged: Mapping[int, Numbers], *, hashed: bool) -> None:
        """`unchanged` has, for a child, the key hashes of the records for which to skip it."""
        self._source = source
        self._root = source.bound.root
        self._wanted = wanted
        self._unchanged = unchanged
        self._unread = list(source.bound.levels[1:])
        self._second: Scanner | None = None
        self._has_top = False
        self._early: Spool[tuple[int, pl.DataFrame]] = Spool()
        """Children's rows that came before the top rows were all there."""
        self._keeping = asyncio.Lock()
        self._hashed = hashed
        self._tops: Spool[pl.DataFrame] = Spool()
        self._keys: Spool[pl.DataFrame] = Spool()
        self._children: Spool[tuple[int, pl.DataFrame]] = Spool()
        self._index = pl.DataFrame(schema={"source_key": pl.Int64, "converted": pl.Int64, "part": pl.Int32})
        self._listable: list[pl.DataFrame] = []
        self._parented = ParentedRows(source.bound.given_names)
        self._given: Counter[int] = Counter()
        """By level, the rows that were read, with a parent or without."""
        self.parts = 0
        self.messages: list[str] = []
        """Warnings for a person, such as about child rows with no parent."""
        self.orphans: dict[int, list[pl.DataFrame]] = {}
        """By level, the hashes of rows whose record the top query does not have, if all records are read."""

    @classmethod
    async def read_whole(cls, source: SourceReader, wanted: Wanted) -> Self:
        """The wanted records with all their children, and with no hashes."""
        records = cls(source, wanted, {}, hashed=False)
        await records.read_top()
        await records.read_children()
        return records

    @property
    def converted_keys(self) -> Numbers:
        """A hash of each record's key as the target would hold it."""
        return self._index["converted"].to_numpy()

    async def open_second(self) -> None:
        """Have a second connection share the reading, where that is quicker."""
        if self._wanted.key_hashes is None or len(self._wanted.key_hashes):
            selections = [query.selection for query in self._source.queries.build()]
            self._second = await self._source.scanner.second(selections, self._wanted.key_hashes)

    async def read_top(self, filled: Callable[[int], None] = lambda part: None) -> None:
        """Read the top rows, and divide them into parts.

        `filled` is called with the number of each part but the last once it is full, and again if duplicate keys then
        move records between parts.
        """
        bound, wanted, index = self._source.bound, self._wanted, [self._index]
        size = 0
        query = self._source.queries_for(wanted)[0]
        async with aclosing(self._source.rows(query, wanted.key_hashes, hashed=self._hashed)) as frames:
            async for read in frames:
                size = size or min(records_a_part(bound), 1 + _BYTES_A_PART * len(read) // int(read.estimated_size()))
                frame = with_skipped(bound, read, "source_key", self._unchanged)
                parts = ((np.arange(len(frame)) + self._tops.rows) // size).astype(np.int32)
                converted = hash_rows(frame[[*map(new, self._root.key)]])
                index.append(pl.DataFrame({"source_key": frame["source_key"], "converted": converted, "part": parts}))
                for part, rows in _split(frame, parts):
                    await paced(len(rows), self._keep_top, rows, part)
                    if part == self.parts:
                        self.parts += 1
                        if part:
                            filled(part - 1)
                self._parented.add(self._root, frame)
                if self._root.children and wanted.key_hashes is not None and len(wanted.key_hashes) <= MOST_LISTED:
                    self._listable.append(frame["source_key", "listable", *bound.given_names])
        self._index = pl.concat(index)
        if self.parts > 1 and self._index["converted"].n_unique() < len(self._index):
            self._bring_together()
            for part in range(self.parts - 1):
                filled(part)
        self._has_top = True

    def _bring_together(self) -> None:
        """Move rows whose converted keys are equal into the same part, so that they are found to be duplicates."""
        self._index = self._index.with_columns(pl.col("part").min().over("converted"))
        apart, self._tops, self._keys, parts = self._tops, Spool(), Spool(), self._index["part"].to_numpy()
        for frame in (frame for part in range(self.parts) for frame in apart.take(part)):
            for part, rows in _split(frame, parts[self._tops.rows :][: len(frame)]):
                self._keep_top(rows, part)

    def _keep_top(self, rows: pl.DataFrame, part: int) -> None:
        self._tops.add(rows, len(rows), part)
        self._keys.add(self._keys_of(rows), len(rows) // 2, part)

    def _keys_of(self, tops: pl.DataFrame) -> pl.DataFrame:
        bound = self._source.bound
        skips = {name: name for name in none_skipped(bound)}
        return renamed(tops, **dict(zip(bound.key_names, map(new, self._root.key))), **skips)

    async def read_children_meanwhile(self) -> None:
        """Beside `read_top`, read on a second connection the children for which the top rows' keys would not help."""
        for level in self._each_unread() if self._second else ():
            wanted = self._wanted_of(level)
            hashes = wanted.key_hashes
            if hashes is None or (level.direct and not can_list(level, len(hashes), wanted.is_scanned)):
                await self._read_child(level, wanted, self._second)

    def _each_unread(self) -> Iterator[Level]:
        """A level that the other connection has begun meanwhile is left out."""
        return (level for level in list(self._unread) if level in self._unread)

    async def read_other_children(self) -> None:
        """After `read_top`, read the children that no second connection has begun."""
        for level in self._each_unread():
            await self._read_child(level, self._with_keys(self._wanted_of(level)))

    async def read_children(self) -> None:
        """Read the children that are left, and count the rows that have no parent."""
        await self.read_other_children()
        await self._place_early()
        vars(self).pop("_parts_by_key", None)  # It is large.
        self.messages = await without_parents(self._source, self._wanted, self._parented, self._given)

    async def _read_child(self, level: Level, wanted: Wanted, scanner: Scanner | None = None) -> None:
        self._unread.remove(level)
        if wanted.key_hashes is None or len(wanted.key_hashes):
            self._parented.begin(level)
            query = self._source.queries_for(wanted)[level.number]
            rows = self._source.rows(query, wanted.key_hashes, hashed=self._hashed, scanner=scanner)
            left_out, a_record = 0, _LEFT_OUT_BY_CAMPUS if wanted.scope.campuses else 1
            with self._source.else_joined():
                async with aclosing(rows) as frames:
                    async for frame in frames:
                        self._given[level.number] += len(frame)
                        left_out += await self._keep_child(level.number, frame)
                        is_wasteful = left_out > a_record * len(self._index) + _FEW_ROWS
                        if level.presumed and wanted.key_hashes is None and is_wasteful:
                            raise MustJoinError(f"most rows of {level.path} belong to no record of this run")

    def _wanted_of(self, child: Level) -> Wanted:
        """The records for which a child is to be read."""
        if (key_hashes := self._wanted.key_hashes) is None:
            return self._wanted
        unchanged = self._unchanged.get(child.number, NO_NUMBERS)
        return self._wanted._replace(key_hashes=key_hashes[~among(key_hashes, unchanged)])

    def _with_keys(self, wanted: Wanted) -> Wanted:
        """Those of some records that the top query has, with their keys if all of those can be listed in a query."""
        if (key_hashes := wanted.key_hashes) is None or not self._listable or not len(key_hashes):
            return wanted
        keys = pl.concat(self._listable)
        keys = where(keys, among(keys["source_key"].to_numpy(), key_hashes))
        found = distinct(keys["source_key"].to_numpy())
        return wanted._replace(key_hashes=found, keys=keys if keys["listable"].all() else None)

    @cached_property
    def _parts_by_key(self) -> tuple[Numbers, Numbers]:
        """The key hashes in order, and the part of each. A last part, -1, is for those that are not found."""
        ordered = self._index.sort("source_key")
        return ordered["source_key"].to_numpy(), np.append(ordered["part"].to_numpy(), -1)

    async def _keep_child(self, number: int, frame: pl.DataFrame) -> int:
        """Keep a child's rows, and say how many are known to have no record."""
        async with self._keeping:
            if not self._has_top:
                await paced(len(frame), self._early.add, (number, frame), len(frame))
                return 0
            await self._place_early()
            return await paced(len(frame), self._place, number, frame)

    async def _place_early(self) -> None:
        early, self._early = self._early, Spool()
        for number, frame in early:
            await paced(len(frame), self._place, number, frame)

    def _place(self, number: int, frame: pl.DataFrame) -> int:
        """Put each of a child's rows in its record's part, and say how many have no record."""
        known, parts = self._parts_by_key
        for part, rows in _split(frame, found := parts[places_among(frame["source_key"].to_numpy(), known)]):
            if part >= 0:
                self._children.add((number, rows), len(rows), part)
                self._parented.add(self._source.bound.levels[number], rows)
                continue
            self._parented.strays[number].append(rows["source_key"].to_numpy())
            if self._hashed and self._wanted.key_hashes is None:
                self.orphans.setdefault(number, []).append(rows.select("source_key", "source_hash"))
        return int(np.count_nonzero(found < 0))

    def _top(self, frames: list[pl.DataFrame]) -> pl.DataFrame:
        if frames:
            return pl.concat(frames, rechunk=True)
        return self._source.no_rows(self._root).with_columns(**none_skipped(self._source.bound))

    def keys(self, part: int, more: pl.DataFrame | None = None) -> pl.DataFrame:
        """The converted keys of a part's records and any `more`, and which of their children are skipped."""
        frames = list(self._keys.part(part)) or [self._keys_of(self._top([]))]
        frames += [] if more is None else [extended(more, **none_skipped(self._source.bound))]
        return pl.concat(frames, rechunk=True)

    def rows_of(self, child: Level) -> Iterator[pl.DataFrame]:
        """A child's rows in all parts."""
        yield self._source.no_rows(child)
        for part in range(self.parts):
            yield from (frame for number, frame in self._children.part(part) if number == child.number)

    def rows_in(self, part: int) -> int:
        """How many top rows a part has."""
        return int((self._index["part"] == part).sum())

    def take(self, part: int) -> Records:
        """One part's rows. Each part can be taken once."""
        records, found = [self._top(self._tops.take(part))], self._children.take(part)
        for level in self._source.bound.levels[1:]:
            frames = [frame for number, frame in found if number == level.number]
            records.append(pl.concat(frames, rechunk=True) if frames else self._source.no_rows(level))
        return records


def _split(frame: pl.DataFrame, parts: NDArray[np.signedinteger]) -> Iterator[tuple[int, pl.DataFrame]]:
    in_order = bool((parts[1:] >= parts[:-1]).all())
    sizes, start = np.bincount(parts + 1), 0
    # NumPy sorts the narrowest integers several times as quickly.
    ordered = frame if in_order else frame[np.argsort(parts.astype(np.min_scalar_type(-len(sizes))), kind="stable")]
    for part in np.flatnonzero(sizes):
        yield int(part) - 1, ordered.slice(start, int(sizes[part]))
        start += int(sizes[part])
