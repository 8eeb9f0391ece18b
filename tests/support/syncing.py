"""Runs the importer and the differencer in the test's own process."""

from datetime import UTC, datetime

import pytest

from differ.detection.differencer import Differencer
from importer import Import, Journal, Memory, Scope, Updater, connect


class Notes(Journal):
    def __init__(self):
        self.entries = []
        self.stored = []
        self.is_committed = False

    def begin(self):
        self.entries, self.stored = [], []

    async def store(self, commit_id, changes):
        self.stored.append(changes.plain())
        await super().store(commit_id, changes)

    async def record(self, entries):
        self.entries += entries

    async def committed(self):
        self.is_committed = True

    def keys(self, action):
        return sorted(entry.key for entry in self.entries if entry.action == action)

    def reasons(self, action="rejected"):
        return {entry.key: entry.reason for entry in self.entries if entry.action == action}


class Sync:
    """A source and a target. Runs give their counts that are not zero, and leave their entries in `notes`."""

    def __init__(self, source, target):
        self.source, self.target = source, target
        self.databases = [connect(source.url, name="sis"), target.adapter("scheduling")]
        self.memory = Memory()

    def tables(self, source, target=None, name="section"):
        self.source.run(f"create table {name} ({source})")
        self.target.run(f"create table {name} ({target or source})")

    def define(self, **keys):
        self.definition = Import(**{"table": "section", "query": "select * from section", "key": ["id"], **keys})
        self.watch()

    def updater(self, **scope):
        return Updater(self.definition, *self.databases, scope=Scope(**scope), memory=self.memory)

    def watch(self, terms=None, campuses=None, **options):
        scope = Scope(terms=terms, campuses=campuses)
        self.differencer = Differencer(self.definition, *self.databases, scope=scope, memory=self.memory, **options)

    def _counts(self, outcome):
        self.outcome = outcome
        return {name: count for name in outcome.counts.__slots__ if (count := getattr(outcome.counts, name))}

    async def run(self, keys=None, dry_run=False, **scope):
        self.notes = Notes()
        return self._counts(await self.updater(**scope).run(journal=self.notes, keys=keys, dry_run=dry_run))

    async def tick(self, now=None, full=False):
        self.notes = Notes()
        return self._counts(await self.differencer.tick(now or datetime.now(UTC), journal=self.notes, full=full))

    async def holds(self):
        return await self.memory.holds(await self.updater().table_id())

    async def approve(self, holds, **scope):
        self.notes = Notes()
        digests = {key: hold.digest for key, hold in holds.items()}
        return self._counts(await self.updater(**scope).approve(digests, journal=self.notes))

    async def problems(self):
        return await self.memory.problems(await self.updater().table_id())

    async def decline(self, holds):
        self.notes = Notes()
        digests = {key: hold.digest for key, hold in holds.items()}
        return self._counts(await self.updater().decline(digests, journal=self.notes))

    async def undo(self, history, **options):
        async def newest_first():
            for plain in reversed(history.stored):
                yield plain

        self.notes = Notes()
        return self._counts(await self.updater().undo(newest_first, "it was undone", journal=self.notes, **options))

    def rows(self, columns="*", table="section"):
        return sorted(
            self.target.rows(f"select {columns} from {table}"), key=lambda row: [(str(type(v)), v) for v in row]
        )

    def assert_equal(self, columns="*", table="section"):
        assert self.rows(columns, table) == sorted(
            self.source.rows(f"select {columns} from {table}"), key=lambda row: [(str(type(v)), v) for v in row]
        )

    async def close(self):
        for database in self.databases:
            await database.close()


@pytest.fixture
async def sync(source, target):
    """Each source with each target."""
    pair = Sync(source, target)
    yield pair
    await pair.close()


@pytest.fixture
async def pg_sync(new_database):
    pair = Sync(new_database("postgresql"), new_database("postgresql"))
    yield pair
    await pair.close()


@pytest.fixture
async def between(new_database):
    """Makes a pair from the engines of its source and its target."""
    made = []
    yield lambda *engines: made.append(Sync(*map(new_database, engines))) or made[-1]
    for pair in made:
        await pair.close()
