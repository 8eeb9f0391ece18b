"""Puts a run's entries in the history and the logs, leaving out what an earlier run has already said."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import sqlalchemy as sa

from differ.jobs.contract import Context
from differ.jobs.sync.log import SyncLog
from differ.state import changes, records, standing
from differ.state.bulk import batches
from differ.state.schema import to_json
from importer.report import Entry

SET_ASIDE = frozenset({"rejected", "held"})
"""These come again on every run until they end, and every such run lists them."""
NOTICES = frozenset({"missing", "protected", "unmatched", "altered"})
"""These come again whenever the record is compared, and need no action."""


def _digest(entry: Entry) -> int:
    # A hold's reason counts the term's other rows, so it can change while the held change stays the same.
    told = entry._replace(reason=None) if entry.action == "held" else entry
    return int.from_bytes(blake2b(to_json(told).encode(), digest_size=8).digest(), signed=True)


class Filing:
    """The filing of one run."""

    def __init__(self, context: Context, subject: str, log: SyncLog) -> None:
        self._context = context
        self._run = context.run
        self._subject = subject
        self._log = log
        self._covers_scope = context.run.is_whole
        self._stood: set[int] = set()
        self._ended: set[int] = set()

    async def prepare(self) -> None:
        """Read what stood after the last run. It can be done while the importer works."""
        if self._covers_scope:
            self._stood = await self._context.state.read(standing.digests, self._run.job)
            self._ended = set(self._stood)

    async def file(self, entries: Iterable[Entry]) -> bool:
        """File all the entries, and say whether there was any news."""
        state, done, news = self._context.state, 0, False
        for batch in batches(entries):
            self._context.progress("recording", done, None)
            news |= await self._file_batch(batch)
            done += len(batch)
        if self._ended:
            await state.write(standing.end, self._run.job, self._context.clock.now(), self._ended)
        return news or bool(self._ended)

    async def _file_batch(self, batch: Sequence[Entry]) -> bool:
        entries, begun = self._without_standing(batch)
        entries, repeated = await self._without_repeated_notices(entries)
        if self._run.requested_by is None:
            repeated = []
        if entries:
            await self._log.entries(entries)
        if entries or repeated:
            await self._context.state.write(self._store, entries, begun, repeated)
        return bool(entries)

    def _without_standing(self, batch: Sequence[Entry]) -> tuple[Sequence[Entry], dict[int, Entry]]:
        """The entries but for those that stood already, and those of them that begin to stand."""
        if not self._covers_scope:
            return batch, {}
        entries, begun = [], {}
        for entry in batch:
            if entry.action in SET_ASIDE:
                if (digest := _digest(entry)) in self._stood:
                    self._ended.discard(digest)
                    continue
                begun[digest] = entry
            entries.append(entry)
        return entries, begun

    async def _without_repeated_notices(self, entries: Sequence[Entry]) -> tuple[Sequence[Entry], list[Entry]]:
        """The entries that are news, and the notices that are already the last word in their record's history."""
        notices = [entry for entry in entries if entry.action in NOTICES]
        if not notices:
            return entries, []
        # A notice that comes with other news of its record is kept with it, to be part of the last word.
        others = {entry.key for entry in entries if entry.action not in NOTICES}
        said = await self._context.state.read(changes.latest, self._subject, {entry.key for entry in notices} - others)
        others |= {entry.key for entry, row in zip(notices, records.encode(notices)) if row not in said}
        return [entry for entry in entries if entry.key in others], [e for e in notices if e.key not in others]

    def _store(self, db: sa.Connection, new: Sequence[Entry], begun: dict[int, Entry], repeated: list[Entry]) -> None:
        records.add(db, self._run.id, new, self._subject)
        # With no subject, these are listed for the person who asked for the run, but stay out of the history.
        records.add(db, self._run.id, repeated)
        if begun:
            standing.begin(db, self._run.job, self._context.clock.now(), zip(begun, records.encode(begun.values())))
