"""Listens to the importer during a run, and keeps what it hears until the target has committed."""

from collections.abc import Iterator, Sequence
from itertools import chain

from differ.jobs.changes.events import ChangeEvents
from differ.jobs.contract import Context
from differ.jobs.sync.log import SyncLog
from importer.report import Entry, Journal
from importer.spool import Spool


class RunJournal(Journal):
    """Nothing reaches the history or the logs from here, so a run that rolls back claims no change."""

    def __init__(self, context: Context, log: SyncLog, events: ChangeEvents) -> None:
        self.wants_queried = log.wants_queried
        self.wants_loaded = events.wants_loaded
        self.has_committed = False
        self._context = context
        self._log = log
        self._events = events
        self._waiting: Spool[list[Entry]] = Spool()

    async def record(self, entries: Sequence[Entry]) -> None:
        await self._events.record(entries)
        self._waiting.add(list(entries), len(entries))

    async def committed(self) -> None:
        self.has_committed = True
        await self._events.committed()

    def queried(self, keys: Sequence[str]) -> None:
        self._log.queried(keys)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._context.progress(stage, done, total)

    def entries(self) -> Iterator[Entry]:
        """All that was recorded, in order."""
        return chain.from_iterable(self._waiting)
