"""Listens to the importer during a run: stores its changesets and events, and keeps the rest until it has committed."""

from collections.abc import Mapping, Sequence

from differ.jobs.changes.events import events_of
from differ.jobs.contract import Context
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.labelling import Labelling
from differ.jobs.sync.log import Lines, SyncLog
from differ.state import changesets, outbox
from differ.state.bulk import batches
from importer.changeset import Changeset
from importer.concurrency import paced
from importer.databases.frames import as_json
from importer.journal import Journal
from importer.labels import Labels
from importer.report import Entry

_Encoded = tuple[changesets.Encoded, list[Lines]]


class RunJournal(Journal):
    """No change that it stores counts until the commit is confirmed, so a run that rolls back claims none."""

    def __init__(self, context: Context, part: SyncJob, log: SyncLog) -> None:
        self.wants_queried = log.wants_queried
        self.wants_loaded = any("inserted" in trigger.when for trigger in part.on_change)
        self.has_news = self.has_committed = False
        self.committing_counts: Mapping[str, int] | None = None
        """Set once it is too late to stop."""
        self._context = context
        self._part = part
        self._log = log
        self._triggers = part.on_change
        self.set_aside: list[Entry] = []
        """The entries of the records that were held or rejected, in order."""
        self._expected: tuple[Changeset, _Encoded] | None = None

    def begin(self) -> None:
        self.has_news, self.set_aside = False, []
        self._log.forget()

    async def record(self, entries: Sequence[Entry]) -> None:
        self.set_aside += entries

    async def store(self, commit_id: str, changes: Changeset) -> None:
        repeated = changes.records["record"].filter(changes.records["repeated"])
        if len(repeated) and self._context.run.requested_by is not None:
            await self._store(commit_id, changes.only(repeated), is_news=False)
        if len(news := changes.without(repeated)):
            self.has_news = True
            await self._store(commit_id, news, is_news=True)
            for entries in batches(await paced(len(news), news.entries) if self._triggers else ()):
                if events := events_of(self._context.run, self._triggers, entries):
                    await self._context.state.write(outbox.add, events, commit_id)

    async def expect(self, changes: Changeset) -> None:
        self._expected = changes, await paced(len(changes), self._encode, changes, True)

    def _encode(self, changes: Changeset, is_news: bool) -> _Encoded:
        return changesets.encode(changes.plain(as_json), changes.counts()), self._log.lines(changes) if is_news else []

    async def _store(self, commit_id: str, changes: Changeset, *, is_news: bool) -> None:
        if self._expected and is_news and self._expected[0].says_the_same(changes):
            (encoded, lines), self._expected = self._expected[1], None
        else:
            encoded, lines = await paced(len(changes), self._encode, changes, is_news)
        self._log.prepare(lines)
        context, table_id, name = self._context, self._part.table_id(self._context), self._part.name_in_job
        await context.state.write(
            changesets.add, commit_id, context.run.id, table_id, encoded, is_news=is_news, import_name=name
        )

    async def labelled(self, found: Labels, gone: Sequence[str]) -> None:
        context, part = self._context, self._part
        await part.keep(context, lambda: Labelling(part.import_id(context)), "labels").keep(context, found, gone)

    def committing(self, counts: Mapping[str, int]) -> None:
        self.committing_counts = counts

    async def committed(self) -> None:
        self.has_committed = True
        await self._log.write_prepared()

    def queried(self, keys: Sequence[str]) -> None:
        self._log.queried(keys)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._context.progress(stage, done, total)
