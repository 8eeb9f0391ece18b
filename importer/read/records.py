"""Gathers the source's rows into parts that each hold whole records, so that a large run needs little memory."""

from collections.abc import Iterator, Mapping
from contextlib import aclosing
from functools import cached_property

import numpy as np
import polars as pl

from importer.concurrency import paced
from importer.databases.columns import NO_NUMBERS, Numbers, among, hash_rows
from importer.databases.scanner import MOST_LISTED
from importer.read.orphans import ParentedRows, without_parents
from importer.read.source import SourceReader, Wanted
from importer.schema.bound import Level, new
from importer.spool import Spool

ROWS_A_PART = 40_000
"""Each part holds this many top rows, divided by the number of tables."""

Records = list[pl.DataFrame]
"""Whole records on one side: a frame of rows for each level, in the order of the levels."""


def skipped(branch: Level) -> str:
    """The column of a top row that says that a child's rows, and those below them, were not read."""
    return f"skipped{branch.number}"


class SourceRecords:
    """Reads each table once: first the top one, then the children."""

    def __init__(self, source: SourceReader, wanted: Wanted, unchanged: Mapping[int, Numbers], *, hashed: bool) -> None:
        """`unchanged` has, for a child of the top table, the key hashes of the records for which to skip it."""
        self._source = source
        self._root = source.bound.root
        self._wanted = wanted
        self._unchanged = unchanged
        self._hashed = hashed
        self._spool: Spool[tuple[int, pl.DataFrame]] = Spool()
        self._index = pl.DataFrame(schema={"source_key": pl.Int64, "converted": pl.Int64, "part": pl.Int32})
        self._listable: list[pl.DataFrame] = []
        self._keys: Spool[pl.DataFrame] = Spool()
        self._parented = ParentedRows()
        self.parts = 0
        self.messages: list[str] = []
        """What a person should know of the reading."""
        self.orphans: dict[int, list[pl.DataFrame]] = {}
        """By level, the hashes of rows whose record the top query does not have."""

    @property
    def converted_keys(self) -> Numbers:
        """A hash of each record's key as the target would hold it."""
        return self._index["converted"].to_numpy()

    async def read_top(self) -> None:
        size, index = ROWS_A_PART // len(self._source.bound.levels), [self._index]
        top: Spool[pl.DataFrame] = Spool()
        query = self._source.queries_for(self._wanted)[0]
        async with aclosing(self._source.rows(query, self._wanted.key_hashes, hashed=self._hashed)) as frames:
            async for frame in frames:
                part = ((pl.int_range(pl.len()) + top.rows) // size).cast(pl.Int32)
                index.append(
                    frame.select("source_key", converted=hash_rows(frame[[*map(new, self._root.key)]]), part=part)
                )
                top.add(frame, len(frame))
                self._parented.add(self._root, frame)
        self._index = pl.concat(index)
        self.parts = -(-top.rows // size)
        if self.parts > 1 and self._index["converted"].n_unique() < top.rows:
            # Rows that the target would take for one have to be compared together.
            self._index = self._index.with_columns(pl.col("part").min().over("converted"))
        start = 0
        for frame in top:
            self._keep_top(frame, self._index["part"].slice(start, len(frame)))
            start += len(frame)

    def _keep_top(self, frame: pl.DataFrame, parts: pl.Series) -> None:
        bound, key_hashes = self._source.bound, frame["source_key"].to_numpy()
        skips = {skipped(b): among(key_hashes, self._unchanged.get(b.number, NO_NUMBERS)) for b in self._root.children}
        frame = frame.with_columns(**skips)
        if self._wanted.key_hashes is not None and len(self._wanted.key_hashes) <= MOST_LISTED:
            self._listable.append(frame.select("source_key", "listable", *bound.given_names))
        keys = [pl.col(new(position)).alias(name) for position, name in zip(self._root.key, bound.key_names)]
        for part, rows in _split(frame, parts.to_numpy()):
            self._spool.add((0, rows), len(rows), part)
            self._keys.add(rows.select(*keys, *skips), len(rows) // 4, part)

    async def read_children(self) -> None:
        for branch in self._root.children:
            wanted = self._narrowed(self._unchanged.get(branch.number, NO_NUMBERS))
            for query in self._source.queries_for(wanted)[branch.number :][: len(list(branch.walk()))]:
                if wanted.key_hashes is None or len(wanted.key_hashes):
                    self._parented.begin(query.level)
                async with aclosing(self._source.rows(query, wanted.key_hashes, hashed=self._hashed)) as frames:
                    async for frame in frames:
                        await paced(len(frame), self._keep_child, query.level.number, frame)
        self.messages = await without_parents(self._source, self._wanted, self._parented.counts())

    def _narrowed(self, unchanged: Numbers) -> Wanted:
        """The records whose children are to be read. Their keys are known by now, unless some have no top row."""
        if self._wanted.key_hashes is None:
            return self._wanted
        key_hashes = self._wanted.key_hashes[~among(self._wanted.key_hashes, unchanged)]
        if not self._listable:
            return self._wanted._replace(key_hashes=key_hashes)
        keys = pl.concat(self._listable).filter(pl.col("source_key").is_in(pl.Series(key_hashes).implode()))
        orphans = keys["source_key"].n_unique() < len(key_hashes) and any(level.direct for level in self._root.children)
        return self._wanted._replace(
            key_hashes=key_hashes, keys=keys if keys["listable"].all() and not orphans else None
        )

    @cached_property
    def _parts_by_key(self) -> tuple[Numbers, Numbers]:
        ordered = self._index.sort("source_key")
        return ordered["source_key"].to_numpy(), ordered["part"].to_numpy()

    def _keep_child(self, number: int, frame: pl.DataFrame) -> None:
        (known, parts), key_hashes = self._parts_by_key, frame["source_key"].to_numpy()
        found = np.full(len(frame), -1)
        if len(known):
            at = np.searchsorted(known, key_hashes).clip(max=len(known) - 1)
            found = np.where(known[at] == key_hashes, parts[at], found)
        for part, rows in _split(frame, found):
            if part >= 0:
                self._spool.add((number, rows), len(rows), part)
                self._parented.add(self._source.bound.levels[number], rows)
            elif self._hashed:
                self.orphans.setdefault(number, []).append(rows.select("source_key", "source_hash"))

    def keys(self, part: int) -> list[pl.DataFrame]:
        """The converted keys of a part's records, and which of their children are skipped."""
        return self._keys.take(part)

    def take(self, part: int) -> Records:
        """One part's rows. Each part can be taken once."""
        found = self._spool.take(part)
        records = []
        for level in self._source.bound.levels:
            frames = [frame for number, frame in found if number == level.number]
            skips = {} if level.parent else dict.fromkeys(map(skipped, level.children), False)
            records.append(
                pl.concat(frames, rechunk=True) if frames else self._source.no_rows(level).with_columns(**skips)
            )
        return records


def _split(frame: pl.DataFrame, numbers: Numbers) -> Iterator[tuple[int, pl.DataFrame]]:
    if numbers.min() == numbers.max():
        yield int(numbers[0]), frame
    else:
        for part in np.flatnonzero(np.bincount(numbers + 1)) - 1:
            yield int(part), frame.filter(numbers == part)
