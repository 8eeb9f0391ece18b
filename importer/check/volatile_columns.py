"""Reads some of the source's records again, to find the columns that differ on every read, as `now()` does."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import pairwise

import polars as pl

from importer.context import SyncContext
from importer.databases import STAGED
from importer.databases.integers import NO_NUMBERS
from importer.read.records import Records, SourceRecords
from importer.read.source import Wanted
from importer.report import Finding
from importer.schema.bound import BoundImport, new
from importer.wording import plural

_SAMPLE = 1000
_READINGS = 3
"""Somebody may well edit a record between two readings, but hardly the same field of it again before the third."""
_CLOCK = re.compile(r"\bnow\b|current_time|localtime|sysdate|systimestamp|get(utc)?date|unix_?(epoch|time)", re.I)
_CHANCE = re.compile("random", re.IGNORECASE)

Reading = dict[str, dict[int, int]]
"""For each field, by name: a hash of its values in each record, by that record's key hash."""


def _shows_the_time(rows: pl.DataFrame) -> bool:
    """Whether a value is about the present moment in some time zone, as it is where a view hides a clock."""
    texts = pl.Series(rows.select("^new[0-9]+$").row(0) if len(rows) else [], dtype=pl.String)
    moments = texts.str.slice(0, 19).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, time_zone="UTC").drop_nulls()
    ages = ((datetime.now(UTC) - moment).total_seconds() for moment in moments)
    # Zones differ from UTC by quarters of an hour, and the two clocks may be two minutes apart.
    return any(abs(age) < 15 * 3600 and (age + 120) % 900 < 240 for age in ages)


class Rereading:
    """Compares up to three readings of a sample of records, for a check."""

    def __init__(self) -> None:
        self._keys = NO_NUMBERS
        self._readings: list[Reading] = []
        self._bound: BoundImport | None = None
        self._is_worthwhile = self._reads_the_clock = False

    def begin(self, context: SyncContext, records: Records) -> None:
        """Take the first reading from some whole records."""
        self._bound, self._keys = context.bound, records[0]["source_key"].unique().head(_SAMPLE).to_numpy()
        self._readings = [self._reading(context.bound, [records])]
        queries = " ".join(level.mapping.query for level in context.bound.levels)
        self._reads_the_clock = bool(_CLOCK.search(queries)) or any(map(_shows_the_time, records))
        # Files and APIs have no views to hide such a function in, and are costly to fetch again.
        is_staged = context.connector.source.url.scheme in STAGED
        self._is_worthwhile = not is_staged or self._reads_the_clock or bool(_CHANCE.search(queries))

    async def is_due(self) -> bool:
        """Whether another reading could tell more. If so, this waits until a clock that counts seconds has moved."""
        in_doubt = len(self._readings) == 1 or (len(self._readings) < _READINGS and any(self.findings()))
        if due := self._is_worthwhile and in_doubt:
            await asyncio.sleep(1 if self._reads_the_clock else 0)
        return due

    async def read(self, context: SyncContext) -> None:
        """Call this in a new snapshot, since `now()` may not advance within one."""
        source = await SourceRecords.read_whole(context.source, Wanted(context.scope, self._keys))
        self._readings.append(self._reading(context.bound, [source.take(part) for part in range(source.parts)]))

    def _reading(self, bound: BoundImport, parts: list[Records]) -> Reading:
        reading: Reading = defaultdict(dict)
        for level, rows in (pair for records in parts for pair in zip(bound.levels, records)):
            rows = rows.filter(pl.col("source_key").is_in(pl.Series(self._keys).implode()))
            sums = rows.group_by("source_key").agg(pl.col(new(position)).hash().sum() for position in level.imported)
            for position, field in enumerate(level.fields):
                reading[field.name].update(zip(sums["source_key"], sums[new(position)]))
        return reading

    def findings(self) -> Iterator[Finding]:
        if not self._bound or len(self._readings) < 2:
            return
        root = self._bound.root
        found = {key for reading in self._readings[1:] for key in reading[root.fields[0].name]}
        if len(found) < len(self._keys) / 2:
            key = ", ".join(column.name for column in root.columns(root.key))
            harm = "so every run would take each record for a new one; use columns that last"
            yield Finding("error", "key", f"the key ({key}) differs from one read of the source to the next, {harm}")
            return
        for level, field in ((at, each) for at in self._bound.levels for each in at.fields):
            if count := self._changed_every_time(field.name):
                is_id = field.column.name in level.table.primary_key
                harm = "replace their primary key" if is_id else "write them again"
                yield Finding(
                    "error" if is_id else "warning",
                    field.name,
                    f"it differs from one read of the source to the next in {count:,} of "
                    f"{plural(len(self._keys), 'record')} tried, as now() or a random value does, so every run would "
                    f"{harm}; take it out of the query, and put it under {level.named('on_insert')}"
                    + ("" if is_id else f" or {level.named('on_write')}"),
                )

    def _changed_every_time(self, name: str) -> int:
        values = [reading[name] for reading in self._readings]
        in_all = set(values[0]).intersection(*values[1:])
        return sum(all(earlier[key] != later[key] for earlier, later in pairwise(values)) for key in in_all)
