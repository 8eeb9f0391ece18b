"""The importer's memory, kept in the state database so that jobs, servers and restarts share it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b

from differ.jobs.contract import Resources
from differ.state import earlier, holds
from differ.state.bulk import batches
from importer.memory import Hold, Memory


def subject_of(table: str) -> str:
    """A short name for a target's server, database and table, since every stored row carries it."""
    return blake2b(table.encode(), digest_size=8).hexdigest()


class StoredMemory(Memory):
    """Reads a table's holds again only when somebody has changed them."""

    def __init__(self, resources: Resources) -> None:
        self._state = resources.state
        self._clock = resources.clock
        self._read: dict[str, tuple[str, dict[str, Hold]]] = {}

    async def holds(self, table: str) -> Mapping[str, Hold]:
        subject = subject_of(table)
        version = await self._state.read(holds.version, subject)
        if version is None:
            return {}
        if table not in self._read or self._read[table][0] != version:
            self._read[table] = version, await self._state.read(holds.of_subject, subject)
        return self._read[table][1]

    async def update_holds(self, table: str, held: Sequence[Hold], ended: Collection[str]) -> None:
        if not held and not ended:
            return
        known = await self.holds(table)
        subject, now = subject_of(table), self._clock.now()
        for batch in batches(hold for hold in held if not _same(hold, known.get(hold.key))):
            await self._state.write(holds.update, subject, batch, (), now)
        for keys in batches(key for key in ended if key in known):
            await self._state.write(holds.update, subject, (), keys, now)

    async def earlier(self, table: str, keys: Collection[str]) -> Mapping[str, str]:
        found: dict[str, str] = {}
        # PostgreSQL can hold no NUL, and a key with one was never written.
        for batch in batches(key for key in keys if "\0" not in key):
            found |= await self._state.read(earlier.of_keys, subject_of(table), batch)
        return found

    async def update_earlier(self, table: str, values: Mapping[str, str], as_of: datetime) -> None:
        for batch in batches(values.items()):
            await self._state.write(earlier.update, subject_of(table), dict(batch), as_of)


def _same(hold: Hold, known: Hold | None) -> bool:
    return known is not None and hold._replace(fields=()) == known._replace(fields=())
