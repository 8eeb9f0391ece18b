"""Listens to the importer during a run, and keeps what it hears until the target has committed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import starmap
from tempfile import TemporaryFile
from typing import IO

import orjson

from differ.jobs.changes.events import ChangeEvents
from differ.jobs.contract import Context
from differ.jobs.sync.log import SyncLog
from differ.state.schema import to_json
from importer.report import Entry, FieldChange, Journal

BATCH = 10_000
"""The most entries that wait in memory, and that are stored in one transaction."""


class RunJournal(Journal):
    """Nothing reaches the history or the logs from here, so a run that rolls back claims no change."""

    def __init__(self, context: Context, log: SyncLog, events: ChangeEvents, cleanup: ExitStack) -> None:
        self.wants_queried = log.wants_queried
        self.wants_loaded = events.wants_loaded
        self.has_committed = False
        self._context = context
        self._log = log
        self._events = events
        self._cleanup = cleanup
        self._waiting: list[Entry] = []
        self._overflow: IO[str] | None = None

    async def record(self, entries: Sequence[Entry]) -> None:
        await self._events.record(entries)
        self._waiting += entries
        while len(self._waiting) > BATCH:
            if self._overflow is None:
                self._overflow = self._cleanup.enter_context(TemporaryFile("w+", encoding="utf-8"))  # noqa: SIM115
            print(to_json(self._waiting[:BATCH]), file=self._overflow)
            del self._waiting[:BATCH]

    async def committed(self) -> None:
        self.has_committed = True
        await self._events.committed()

    def queried(self, keys: Sequence[str]) -> None:
        self._log.queried(keys)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._context.progress(stage, done, total)

    def batches(self) -> Iterator[list[Entry]]:
        """All that was recorded, in order."""
        if self._overflow:
            self._overflow.seek(0)
            for line in self._overflow:
                yield [
                    Entry(key, action, list(starmap(FieldChange, fields)), reason)
                    for key, action, fields, reason in orjson.loads(line)
                ]
        if self._waiting:
            yield self._waiting
