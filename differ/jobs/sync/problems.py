"""Puts a run's held and rejected records in the history and the logs, leaving out what an earlier run has said."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import sqlalchemy as sa

from differ.jobs.contract import Context
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.log import SyncLog
from differ.state import open_problems, records
from differ.state.bulk import batches
from differ.state.keys import qualified
from differ.state.schema import to_json
from importer.report import Entry


def _digest(entry: Entry, import_name: str | None) -> int:
    # A hold's reason counts the term's other rows, so it can change while the held change stays the same.
    reason = None if entry.action == "held" else entry.reason
    told = qualified(import_name, entry.key), entry.action, list(map(tuple, entry.fields)), reason
    return int.from_bytes(blake2b(to_json(told).encode(), digest_size=8).digest(), signed=True)


class ProblemWriter:
    """A held or rejected record recurs on every run. It is stored once, and listed for each run that meets it."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._run = context.run
        self._open: set[int] = set()
        self._met: set[int] = set()

    async def prepare(self) -> None:
        """Read what was open after the last run. It can be done while the importer works."""
        if self._run.is_whole:
            self._open = await self._context.state.read(open_problems.digests, self._run.job)

    async def write(self, part: SyncJob, log: SyncLog, entries: Iterable[Entry]) -> bool:
        """Take an import's entries, and say whether any problem has begun."""
        news, name = False, part.name_in_job
        for batch in batches(entries):
            by_digest = {_digest(entry, name): entry for entry in batch}
            self._met.update(by_digest.keys() & self._open)
            if begun := {digest: entry for digest, entry in by_digest.items() if digest not in self._open}:
                news = True
                await log.entries(list(begun.values()))
                await self._context.state.write(self._store, part, list(begun), list(begun.values()))
        return news

    async def end_the_rest(self) -> bool:
        """Once every import has had its turn. Says whether any problem has ended."""
        if ended := self._open - self._met:
            await self._context.state.write(open_problems.end, self._run.job, self._context.clock.now(), ended)
        return bool(ended)

    def _store(self, db: sa.Connection, part: SyncJob, digests: Sequence[int], entries: Sequence[Entry]) -> None:
        records.add(db, self._run.id, entries, part.table_id(self._context), part.name_in_job)
        if self._run.is_whole:
            rows = zip(digests, records.encode(entries))
            open_problems.begin(db, self._run.job, self._context.clock.now(), rows, part.name_in_job)
