"""The importer's memory, kept in the state database so that jobs, servers and restarts share it."""

from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b

from differ.jobs.contract import Resources
from differ.state import commits, holds
from differ.state.bulk import batches
from importer.memory import Commit, Hold, Memory


def table_id(address: str) -> str:
    """A short name for a target's server, database and table, since every stored row carries it."""
    return blake2b(address.encode(), digest_size=8).hexdigest()


class StoredMemory(Memory):
    """Reads a table's holds again only when somebody has changed them."""

    def __init__(self, resources: Resources) -> None:
        self._state = resources.state
        self._clock = resources.clock
        self._read: dict[str, tuple[str, dict[str, Hold]]] = {}

    async def holds(self, table: str) -> Mapping[str, Hold]:
        version = await self._state.read(holds.version, table_id(table))
        if version is None:
            return {}
        if table not in self._read or self._read[table][0] != version:
            self._read[table] = version, await self._state.read(holds.of_table, table_id(table))
        return self._read[table][1]

    async def update_holds(self, table: str, held: Sequence[Hold], ended: Collection[str]) -> None:
        if not held and not ended:
            return
        known, now = await self.holds(table), self._clock.now()
        for batch in batches(hold for hold in held if not _same(hold, known.get(hold.key))):
            await self._state.write(holds.update, table_id(table), batch, (), now)
        for keys in batches(key for key in ended if key in known):
            await self._state.write(holds.update, table_id(table), (), keys, now)

    async def store(self, table: str, commit: Commit) -> None:
        await self._state.write(commits.store, table_id(table), commit)

    async def unconfirmed(self, table: str) -> Mapping[str, str | None]:
        return await self._state.read(commits.unconfirmed, table_id(table))

    async def confirm(self, table: str, commit_id: str, *, committed: bool) -> None:
        await self._state.write(commits.confirm, table_id(table), commit_id, committed=committed)

    async def baseline_commits(self, table: str) -> Sequence[str]:
        return await self._state.read(commits.baseline_commits, table_id(table))

    async def baselines(self, table: str, commit_ids: Sequence[str]) -> Sequence[bytes]:
        return await self._state.read(commits.baseline_files, table_id(table), commit_ids)


def _same(hold: Hold, known: Hold | None) -> bool:
    return known is not None and hold._replace(fields=()) == known._replace(fields=())
