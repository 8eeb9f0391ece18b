"""The `realtime` job type."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, ClassVar

from differ.jobs.contract import Context, Resources, Result
from differ.jobs.sync.job import SyncJob

if TYPE_CHECKING:
    from differ.detection.differencer import Differencer
    from importer.journal import Journal
    from importer.report import Outcome

_LONGEST_GIVING_WAY = timedelta(minutes=5)


class RealtimeJob(SyncJob):
    """On each tick, finds the records that changed and imports those."""

    summary: ClassVar[str] = "Finds what changed in the source, as often as every second, and imports it"

    def differencer(self, resources: Resources) -> Differencer:
        from differ.detection.differencer import Differencer
        from differ.jobs.sync.memory import StoredMemory

        definition, detection = self.sync
        return Differencer(
            definition,
            resources.databases[definition.source],
            resources.databases[definition.target],
            scope=self.scope,
            memory=StoredMemory(resources),
            compare=detection.compare,
            query=detection.query,
            activity_date=detection.activity_date,
            overlap=detection.overlap,
            full_every=detection.full_every,
        )

    async def run(self, context: Context) -> Result:
        from differ.jobs.sync.running import perform

        return await perform(self, context)

    async def cover_scope(self, context: Context, journal: Journal) -> Outcome:
        from differ.jobs.sync.pauses import follows_pause, patience

        run = context.run
        asked = run.trigger == "manual" or bool(run.options.get("full"))
        full = asked or (self.sync.detection.activity_date is not None and await follows_pause(context))
        return await self.differencer_for_run(context).tick(
            context.clock.now(), journal=journal, full=full, patience=patience(context)
        )

    def may_give_way(self, context: Context) -> bool:
        since = self.differencer_for_run(context).blocked_since
        return (
            context.run.trigger == "schedule"
            and since is not None
            and context.clock.now() - since < _LONGEST_GIVING_WAY
        )
