"""The `batch` job type."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from differ.jobs.contract import Context, Resources, Result
from differ.jobs.sync.job import SyncJob

if TYPE_CHECKING:
    from differ.detection.differencer import Differencer
    from importer.journal import Journal
    from importer.report import Finding, Outcome


class BatchJob(SyncJob):
    """Compares every imported field of every record in scope, and writes what differs."""

    summary: ClassVar[str] = "Imports every record of some terms and campuses"

    def differencer(self, resources: Resources) -> Differencer:
        from differ.detection.differencer import Differencer
        from differ.jobs.sync.memory import StoredMemory
        from differ.jobs.sync.positions import StoredPositions

        definition = self.with_variables(resources).definition
        source, target = resources.databases[definition.source], resources.databases[definition.target]
        memory, positions = StoredMemory(resources), StoredPositions(resources.state)
        return Differencer(
            definition,
            source,
            target,
            scope=self.scope,
            memory=memory,
            positions=positions,
            neighbours=self.neighbours(resources),
            other_imports=self.other_imports(resources),
        )

    async def run(self, context: Context) -> Result:
        from differ.jobs.sync.running import perform

        return await perform(self, context)

    async def cover_scope(self, context: Context, journal: Journal) -> Outcome:
        return await self.differencer_for_run(context).batch(journal)

    async def check(self, resources: Resources) -> list[Finding]:
        from differ.jobs.sync.checking import check

        return await check(self, resources)
