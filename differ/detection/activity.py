"""Narrows a tick to the rows whose activity date is recent."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta

import numpy as np

from differ.detection.cache import SOURCE
from differ.detection.narrowing import DetectionState, Narrowed
from importer.context import SyncContext
from importer.databases import values
from importer.databases.dialect import Dialect
from importer.databases.integers import NO_NUMBERS, distinct
from importer.databases.selection import Expression
from importer.schema.columns import unknown
from importer.schema.queries import Query

_SORTS_BY_TIME = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBERS = ("int2", "int4", "int8", "numeric", "float4", "float8")
_TEXTS = ("text", "varchar", "bpchar")


def _since_or_unknown(dialect: Dialect, stamp: Expression, moment: datetime) -> str:
    """A condition: the stamp is no earlier than the moment, or cannot be compared with it."""
    since = dialect.since(stamp.sql, moment)
    return f"({since} OR {stamp.sql} NOT LIKE '____-__-__%')" if stamp.type in _TEXTS else since


class Activity:
    """Goes by the source's own timestamps, so that no clock or time zone has to agree with ours."""

    def __init__(self, column: str, overlap: timedelta) -> None:
        self._column = column
        self._overlap = overlap
        self.latest: datetime | None = None
        """The newest stamp that a finished tick has seen."""
        self._rows = 0
        """How many rows `newest` has last looked at."""

    @property
    def _since(self) -> datetime:
        assert self.latest
        since = self.latest - self._overlap
        # A stamp at midnight may be a bare date, which a late commit from the day before would fall behind.
        return datetime.combine(since, time(), since.tzinfo) if self.latest.time() == time() else since

    def queries(self, context: SyncContext, *, recent: bool) -> list[Query]:
        """The queries to scan, for recent rows only or for all."""
        queries = context.source.detection_queries(self._since if recent else None)
        if not queries.has(self._column):
            raise unknown("activity_date: the query has no column", self._column, queries.columns)
        stamp = queries.expr(self._column)
        return (
            queries.build(_since_or_unknown(context.source.dialect, stamp, self._since)) if recent else queries.build()
        )

    async def newest(self, context: SyncContext, now: datetime, *, recent: bool) -> datetime | None:
        """The newest stamp that is not in the future: one typed as 2099 must not hide every change before it."""
        selection = self.queries(context, recent=recent)[0].selection
        stamp = context.source.detection_queries().expr(self._column)
        if stamp.type in _NUMBERS:
            return None  # no date can be compared with it, so every tick compares all rows
        # Stamps are in UTC or in the source's zone. The earlier of the two clocks can only make a tick look at more.
        present = min(values.in_utc(now), values.on_clock(now, context.connector.zones[0]))
        past = f"NOT {_since_or_unknown(context.source.dialect, stamp, present)}"
        # The Oracle adapter selects a zoned column again by its name, so it needs one.
        newest = f"MAX({stamp.sql}) {context.source.dialect.name('NEWEST')}"
        count = f"COUNT(*) {context.source.dialect.name('COUNTED')}"
        [(found, self._rows)] = await context.source.reader.fetch(selection.where(past).sql([newest, count]))
        if isinstance(found, str | int) and not _SORTS_BY_TIME.match(str(found)):
            return None  # the source could not tell which rows are recent, so every tick compares them all
        try:
            return values.moment(found)
        except ValueError:
            return self.latest if recent else None

    async def narrow(self, context: SyncContext, known: DetectionState) -> Narrowed:
        """The candidates: the recent records whose fingerprints are not the cached ones, and all pending records."""
        source = context.source
        known.marker = None
        selections = [query.selection for query in self.queries(context, recent=True)]
        with source.else_joined():
            scans = await source.scanner.scan(selections, None, 0, np.full(len(selections), int(self._rows)))
        assert scans[0]
        recent = distinct(scans[0].key_hashes)
        changes = known.changes(SOURCE, scans, only=recent)
        narrowed = known.narrow(changes, [(NO_NUMBERS, NO_NUMBERS)] * len(scans), full=False)
        changed = distinct(*(keys for keys, _ in changes))
        conditions = []
        if source.queries.has(self._column):
            conditions = [_since_or_unknown(source.dialect, source.queries.expr(self._column), self._since)]
        return known.with_keys(
            replace(narrowed, covered=len(recent) - len(changed)), source.scanner, changes, conditions
        )
