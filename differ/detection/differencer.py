"""Watches one import from tick to tick."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from differ.detection.activity import Activity
from importer.databases.contract import Database
from importer.definition import Import, Scope
from importer.ledger import Ledger
from importer.memory import Memory
from importer.report import Journal, Outcome
from importer.run import Update
from importer.schema.scope import EVERYTHING
from importer.updater import Updater, compare_all, tell_queried

_FINGERPRINTS_LAST = timedelta(days=1)


class Differencer:
    """Keep it between ticks: it holds the fingerprints that make them quick. A new one catches up unaided."""

    def __init__(
        self,
        definition: Import,
        source: Database,
        target: Database,
        *,
        scope: Scope = EVERYTHING,
        memory: Memory | None = None,
        compare: Sequence[str] = (),
        query: str | None = None,
        activity_date: str | None = None,
        overlap: timedelta = timedelta(minutes=10),
        full_every: timedelta = timedelta(minutes=10),
    ) -> None:
        memory = memory or Memory()
        self.updater, self._ticker = (
            Updater(definition, source, target, scope=scope, memory=memory, compare=compare, query=query)
            for _ in range(2)
        )
        self._activity = Activity(activity_date, overlap) if activity_date else None
        self._full_every = full_every
        self._ledger = Ledger()
        self._cleared: datetime | None = None
        self._last_full: datetime | None = None

    async def tick(self, now: datetime, *, journal: Journal | None = None, full: bool = False) -> Outcome:
        """Find what has changed, and have it written."""
        journal, ledger, activity = journal or Journal(), self._ledger, self._activity
        # A tick that fails leaves no time of a last full comparison, so the next one is full.
        last_full, self._last_full = self._last_full, None
        async with self._ticker.visit() as visit:
            if visit.refitted or not self._within(self._cleared, now, _FINGERPRINTS_LAST):
                ledger.clear()
                self._cleared, last_full = now, None
            recent = not full and not ledger.pending.overflowed and self._within(last_full, now, self._full_every)
            recent = recent and activity is not None and activity.latest is not None
            newest = await activity.newest(visit, now, recent=recent) if activity else None
            if activity and recent:
                if journal.wants_queried:
                    await tell_queried(visit, activity.queries(visit, recent=True)[0], journal)
                candidates = await activity.candidates(visit, ledger)
                outcome = await Update(visit, ledger, journal, watching=True).run(candidates)
            else:
                outcome = await compare_all(visit, ledger, journal, watching=True)
        if activity:
            activity.latest = newest
        self._last_full = last_full if recent else now
        return outcome

    @staticmethod
    def _within(then: datetime | None, now: datetime, limit: timedelta) -> bool:
        return then is not None and then <= now < then + limit
