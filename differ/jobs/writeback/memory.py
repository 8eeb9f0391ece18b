"""Keeps a table's edits in the state database, so that jobs, servers and restarts share them."""

from collections.abc import Collection, Sequence

import sqlalchemy as sa

from differ.jobs import steps
from differ.jobs.contract import Context, Resources
from differ.state import local_edits, records
from differ.state.records import Record
from importer.errors import ReadAgainError
from importer.writeback.edits import Edit


class StoredEdits:
    def __init__(self, resources: Resources, table_id: str) -> None:
        self._resources, self._table_id = resources, table_id

    async def load(self, keys: Collection[str] | None = None) -> list[Edit]:
        return await self._resources.state.read(local_edits.load, self._table_id, keys)

    async def replace(
        self, changes: Sequence[tuple[Edit | None, Edit | None]], outcomes: Sequence[Record] = ()
    ) -> None:
        """Store changed edits, and add `outcomes` to the run's history. The run must still be this server's."""
        context = self._resources
        assert isinstance(context, Context)

        def store(db: sa.Connection) -> None:
            if changes and not local_edits.replace(db, self._table_id, changes, context.clock.now()):
                raise ReadAgainError("another write-back job has taken up the same edit")
            records.add(db, context.run.id, outcomes, self._table_id)

        if changes or outcomes:
            await steps.while_ours(context, store)
