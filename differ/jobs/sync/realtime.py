"""The `realtime` job type."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from differ.jobs.contract import Context, Resources
from differ.jobs.sync.job import SyncJob

if TYPE_CHECKING:
    from differ.detection.differencer import Differencer
    from importer.report import Journal, Outcome
    from importer.updater import Updater


class RealtimeJob(SyncJob):
    """On each tick, finds the records that changed and imports those."""

    summary: ClassVar[str] = "Finds what changed in the source, as often as every second, and imports it"

    def _new_differencer(self, resources: Resources) -> Differencer:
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

    def _differencer(self, context: Context) -> Differencer:
        # A start, or a change of scope or config, empties the slot, and a new differencer first compares in full.
        return context.slot.get(lambda: self._new_differencer(context))

    def updater(self, resources: Resources) -> Updater:
        return self._new_differencer(resources).updater

    def updater_for_run(self, context: Context) -> Updater:
        return self._differencer(context).updater

    async def cover_scope(self, context: Context, journal: Journal) -> Outcome:
        from differ.jobs.sync.pauses import follows_pause

        run = context.run
        asked = run.trigger == "manual" or bool(run.options.get("full"))
        full = asked or (self.sync.detection.activity_date is not None and await follows_pause(context))
        return await self._differencer(context).tick(context.clock.now(), journal=journal, full=full)
