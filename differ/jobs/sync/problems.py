"""Puts a run's held and rejected records in the history and the logs, leaving out what an earlier run has said."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import sqlalchemy as sa

from differ.jobs.contract import Context
from differ.jobs.sync.log import SyncLog
from differ.state import open_problems, records
from differ.state.bulk import batches
from differ.state.schema import to_json
from importer.report import Entry


def _digest(entry: Entry) -> int:
    # A hold's reason counts the term's other rows, so it can change while the held change stays the same.
    told = entry._replace(reason=None) if entry.action == "held" else entry
    return int.from_bytes(blake2b(to_json(told).encode(), digest_size=8).digest(), signed=True)


class ProblemWriter:
    """These come again on every run until they end. Each is stored once, and every run that meets it lists it."""

    def __init__(self, context: Context, table_id: str, log: SyncLog) -> None:
        self._context = context
        self._run = context.run
        self._table_id = table_id
        self._log = log
        self._open: set[int] = set()

    async def prepare(self) -> None:
        """Read what was open after the last run. It can be done while the importer works."""
        if self._run.is_whole:
            self._open = await self._context.state.read(open_problems.digests, self._run.job)

    async def write(self, entries: Iterable[Entry]) -> bool:
        """Take all of the run's entries, and say whether any problem has begun or ended."""
        state, ended, news = self._context.state, set(self._open), False
        for batch in batches(entries):
            by_digest = {_digest(entry): entry for entry in batch}
            ended.difference_update(by_digest)
            if begun := {digest: entry for digest, entry in by_digest.items() if digest not in self._open}:
                news = True
                await self._log.entries(list(begun.values()))
                await state.write(self._store, list(begun), list(begun.values()))
        if ended:
            await state.write(open_problems.end, self._run.job, self._context.clock.now(), ended)
        return news or bool(ended)

    def _store(self, db: sa.Connection, digests: Sequence[int], entries: Sequence[Entry]) -> None:
        records.add(db, self._run.id, entries, self._table_id)
        if self._run.is_whole:
            open_problems.begin(db, self._run.job, self._context.clock.now(), zip(digests, records.encode(entries)))
