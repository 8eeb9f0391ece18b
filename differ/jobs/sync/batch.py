"""The `batch` job type."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from differ.jobs.contract import Context, Resources
from differ.jobs.sync.job import SyncJob

if TYPE_CHECKING:
    from importer.report import Journal, Outcome
    from importer.updater import Updater


class BatchJob(SyncJob):
    """Compares every imported field of every record in scope, and writes what differs."""

    summary: ClassVar[str] = "Imports every record of some terms and campuses"

    def updater(self, resources: Resources) -> Updater:
        from differ.jobs.sync.memory import StoredMemory
        from importer.updater import Updater

        definition = self.sync.definition
        source, target = resources.databases[definition.source], resources.databases[definition.target]
        return Updater(definition, source, target, scope=self.scope, memory=StoredMemory(resources))

    async def cover_scope(self, context: Context, journal: Journal) -> Outcome:
        return await self.updater_for_run(context).run(journal=journal)
