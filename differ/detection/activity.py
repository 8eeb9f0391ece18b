"""Narrows a tick to the rows whose activity date is recent."""

import re
from datetime import datetime, time, timedelta

import numpy as np

from importer.context import SyncContext
from importer.databases import values
from importer.databases.fingerprints import distinct
from importer.ledger import SOURCE, Ledger
from importer.narrowing import Candidates
from importer.schema.bind import unknown
from importer.schema.queries import Query

_SORTS_BY_TIME = re.compile(r"\d{4}-\d\d-\d\d")


class Activity:
    """Follows the source's own stamps, so that no clock or time zone has to agree with ours."""

    def __init__(self, column: str, overlap: timedelta) -> None:
        self._column = column
        self._overlap = overlap
        self.latest: datetime | None = None
        """The newest stamp that a finished tick has seen."""

    @property
    def _since(self) -> datetime:
        assert self.latest
        since = self.latest - self._overlap
        # A stamp at midnight may be a bare date, which a late commit from the day before would fall behind.
        return datetime.combine(since, time(), since.tzinfo) if self.latest.time() == time() else since

    def queries(self, visit: SyncContext, *, recent: bool) -> list[Query]:
        """The surveyed queries, for recent rows only or for all."""
        queries = visit.source.light(self._since if recent else None)
        if not queries.has(self._column):
            columns = visit.layout.light[1] if visit.layout.light else visit.layout.root.source
            raise unknown("activity_date: the query has no column", self._column, columns)
        stamp = queries.term(self._column).sql
        return queries.build(visit.source.dialect.since(stamp, self._since)) if recent else queries.build()

    async def newest(self, visit: SyncContext, now: datetime, *, recent: bool) -> datetime | None:
        """The newest stamp that is not in the future: one typed as 2099 must not hide every change before it."""
        selection = self.queries(visit, recent=recent)[0].selection
        stamp = visit.source.light().term(self._column).sql
        past = f"NOT {visit.source.dialect.since(stamp, values.in_utc(now))}"
        [(found,)] = await visit.source.reader.fetch(selection.where(past).sql([f"MAX({stamp})"]))
        if isinstance(found, str | int) and not _SORTS_BY_TIME.match(str(found)):
            return None  # the source could not tell which rows are recent, so every tick compares them all
        try:
            moment = values.moment(found)
        except ValueError:
            return self.latest if recent else None
        return moment if moment.year > 1900 else None

    async def candidates(self, visit: SyncContext, ledger: Ledger) -> Candidates:
        """The recent records that are not settled as they are, and all that are pending."""
        source, pending = visit.source, ledger.pending
        survey = await source.fingerprints.survey([q.selection for q in self.queries(visit, recent=True)], None, 0)
        assert survey
        changed, fingerprints, _ = ledger.compare(SOURCE, survey, complete=False)
        narrow = source.queries.has(self._column) and not pending.sources
        return Candidates(
            distinct(changed, np.fromiter(pending.sources, np.int64)),
            keys=set(pending.targets),
            source_keys={**pending.sources, **source.fingerprints.keys(changed)},
            conditions=[source.dialect.since(source.queries.term(self._column).sql, self._since)] if narrow else (),
            surveyed=dict(zip(changed.tolist(), fingerprints.tolist())) if visit.layout.light else None,
            covered=len(distinct(survey.locators)) - len(changed),
        )
