"""The importer's memory, kept in the state database so that jobs, servers and restarts share it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from weakref import WeakKeyDictionary

from differ.jobs.contract import Resources
from differ.state import changesets, commits, guard_counts, problems
from differ.state.bulk import batches
from differ.state.database import State
from importer.memory import Commit, History, Memory
from importer.problems import Group, Problem, Problems, Update

_READ: WeakKeyDictionary[State, dict[str, tuple[str, Problems]]] = WeakKeyDictionary()
"""Each table's problems with their version. A process's jobs, previews and pages share them."""


def table_id(address: str) -> str:
    """A short name for a target's server, database and table, since every stored row carries it."""
    return blake2b(address.encode(), digest_size=8).hexdigest()


class StoredMemory(Memory):
    """Reads a table's problems again only when somebody has changed them."""

    def __init__(self, resources: Resources) -> None:
        self._state = resources.state
        self._clock = resources.clock
        self._read = _READ.setdefault(resources.state, {})

    def now(self) -> datetime:
        return self._clock.now()

    async def problems(self, table: str) -> Problems:
        version = await self._state.read(problems.version, table_id(table))
        if version is None:
            return Problems()
        if table not in self._read or self._read[table][0] != version:
            self._read[table] = version, await self._state.read(problems.of_table, table_id(table))
        return self._read[table][1]

    async def reviews(self, table: str, keys: Collection[str] | None = None) -> Sequence[Problem]:
        _, found = await self._state.read(problems.listed, problems.Listing(table_id(table)), "review", keys=keys)
        return [each.problem for each in found]

    async def update_problems(self, table: str, update: Update) -> None:
        for part in (*(Update(ended=some) for some in batches(update.ended)), *map(Update, batches(update.opened))):
            await self._state.write(problems.update, table_id(table), part, self.now())

    async def counted(self, table: str, since: datetime) -> Counter[Group]:
        return await self._state.read(guard_counts.since, table_id(table), since)

    async def store(self, table: str, commit: Commit) -> None:
        await self._state.write(commits.store, table_id(table), commit, self.now())

    async def unconfirmed(self, table: str) -> Mapping[str, str | None]:
        return await self._state.read(commits.unconfirmed, table_id(table))

    async def confirm(self, table: str, commit_id: str, *, committed: bool) -> None:
        await self._state.write(commits.confirm, table_id(table), commit_id, committed=committed)

    async def history(self, table: str) -> History:
        last = None
        while page := await self._state.read(changesets.before, table_id(table), last):
            last = page[-1][0]
            for changeset_id, commit_id in page:
                if plain := await self._state.read(changesets.plain, changeset_id):
                    yield commit_id, plain

    async def baseline_commits(self, table: str) -> Sequence[str]:
        return await self._state.read(commits.baseline_commits, table_id(table))

    async def baselines(self, table: str, commit_ids: Sequence[str]) -> Sequence[bytes]:
        return await self._state.read(commits.baseline_files, table_id(table), commit_ids)
